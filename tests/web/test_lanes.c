/* Turning events into lanes, from orderly histories and from noise. */
#include "tests/support/harness.h"
#include "web/server/export.h"
#include "web/server/lists.h"
#include "web/server/timeline.h"

#include <stdlib.h>
#include <string.h>

#define END 100000
#define CALLER TRACE_NO_WORKER

static capture *cap;
static cap_thread *thread; /* the one that gets the events */
static lanes *all;

static int set_up(UNUSED void **state) {
    cap = capture_create();
    cap->process = (cap_process){.started_at = 1, .now = END};
    *CAPTURE_ADD(cap, pools, 1) = (cap_pool){.id = 1, .threads = 2};
    return 0;
}

static int tear_down(UNUSED void **state) {
    lanes_free(all);
    all = NULL;
    capture_free(cap);
    return 0;
}

static void begin_thread(uint16_t worker) {
    thread = CAPTURE_ADD(cap, threads, 1);
    *thread = (cap_thread){.serial = cap->threads.count,
                           .tid = (uint32_t)cap->threads.count,
                           .pool = worker != CALLER,
                           .worker = worker,
                           .first_event = cap->events.count,
                           .first_frame = (uint32_t)cap->frames.count};
}

static void add(trace_event event) {
    *CAPTURE_ADD(cap, events, 1) = event;
    thread->event_count++;
}
#define AT(when, name, ...) add((trace_event){.time = when, .kind = EVENT_##name, __VA_ARGS__})

static void add_frame(int64_t since, uint64_t function) {
    *CAPTURE_ADD(cap, frames, 1) = (cap_frame){.since = since, .function = function};
    thread->frame_count++;
}

static const lane *build(void) {
    all = lanes_build(cap, END);
    return all->items;
}

static void assert_slice(const slice *of, int64_t start, int64_t end, uint64_t function,
                         unsigned flags) {
    uint32_t count;
    assert_int_equal(of->start, start);
    assert_int_equal(of->end, end);
    assert_int_equal(slice_meaning(cap, of, &count).a, function);
    assert_int_equal(of->flags & (SLICE_CUT | SLICE_OPEN), flags);
}

static void assert_states(const lane *of, const char *expected) {
    char text[512] = "", *end = text;
    CAP_EACH(each, of->stretches)
        end += sprintf(end, "%ld %s, ", (long)each->start, lane_state_name(each->state));
    end[-2] = '\0';
    assert_string_equal(text, expected);
}

TEST(a_worker_that_joins_sleeps_inside_its_job) {
    begin_thread(0);
    AT(10, job_begin, .a = 1);
    AT(20, wait_begin, .e = WAIT_JOIN);
    AT(30, sleepy);
    AT(40, blocked, .e = SIGHT_NOTHING);
    AT(50, awake);
    AT(70, jobs, .a = 2, .b = 60, .c = 9);
    AT(80, wait_end, .e = WAIT_JOIN);
    AT(90, wait_begin, .e = WAIT_MUTEX);
    const lane *of = build();
    assert_states(of, "10 running, 20 searching, 30 sleepy, 40 blocked, 50 searching, 60 running, "
                      "70 searching, 80 running, 90 waiting, 100000 unknown");
    assert_slice(of->jobs[0].items, 10, END, 1, SLICE_OPEN);
    assert_slice(of->jobs[2].items, 60, 70, 2, 0);
}

TEST(what_began_before_the_events_or_is_not_yet_among_them_is_shown) {
    begin_thread(0);
    add_frame(5, 1);
    add_frame(90, 4);
    AT(20, mark);
    AT(30, job_end, .a = 3);
    AT(40, job_end, .a = 2);
    const lane *of = build();
    assert_slice(of->jobs[0].items, 5, END, 1, SLICE_OPEN);
    assert_slice(of->jobs[1].items, 20, 40, 2, SLICE_CUT);
    assert_slice(of->jobs[2].items, 20, 30, 3, SLICE_CUT);
    assert_slice(of->jobs[1].items + 1, 90, END, 4, SLICE_OPEN);
}

TEST(nothing_is_paired_across_a_gap) {
    begin_thread(0);
    AT(10, job_begin, .a = 1);
    AT(60, mark);
    AT(70, job_end, .a = 2);
    *CAPTURE_ADD(cap, gaps, 1) = (cap_gap){.from = 20, .to = 50, .thread = CAP_ALL_THREADS};
    const lane *of = build();
    assert_states(of, "10 running, 20 unknown, 60 running, 70 searching, 100000 unknown");
    assert_slice(of->jobs[0].items, 10, 20, 1, SLICE_OPEN);
    assert_slice(of->jobs[0].items + 1, 60, 70, 2, SLICE_CUT);
}

TEST(a_trace_without_jobs_does_not_claim_that_workers_search) {
    cap->process.origin = ORIGIN_LTTNG;
    begin_thread(0);
    AT(10, awake);
    AT(20, sleepy);
    assert_states(build(), "10 awake, 20 sleepy, 100000 unknown");
}

TEST(spans_of_different_tasks_may_interleave) {
    begin_thread(0);
    AT(10, span_begin, .a = 1);
    AT(10, span_begin, .a = 2);
    AT(30, span_end, .a = 1);
    AT(40, span_end, .a = 2);
    const lane *of = build();
    assert_slice(of->spans[0].items, 10, 30, 0, 0);
    assert_slice(of->spans[1].items, 10, 40, 0, 0);
}

TEST(arrows_lead_from_each_cause_to_its_effect) {
    begin_thread(0);
    AT(10, blocked);
    AT(40, awake);
    AT(45, job_begin, .b = 6, .e = JOB_SHARE);
    AT(46, job_end);
    AT(50, job_begin, .b = 7, .e = JOB_SHARE);
    AT(55, latch_set, .a = 7, .c = 3);
    AT(56, job_end);
    begin_thread(1);
    AT(10, blocked);
    begin_thread(CALLER);
    AT(20, broadcast_push, .a = 7, .c = 1, .d = 0);
    AT(21, broadcast_push, .a = 7, .c = 1, .d = 1);
    AT(22, notify_worker_latch_is_set, .c = 1, .d = 0, .e = 1);
    AT(23, notify_worker_latch_is_set, .c = 1, .d = 1, .e = 1);
    AT(47, notify_worker_latch_is_set, .c = 1, .d = 0, .e = 0);
    AT(48, notify_worker_latch_is_set, .c = 9, .d = 0, .e = 1);
    AT(60, wait_end, .a = 7);
    const lane *of = build();
    const arrow from_caller[] = {{20, 50, 0, ARROW_PUSH},
                                 {22, 40, 0, ARROW_WAKE},
                                 {23, END, 1, ARROW_UNANSWERED},
                                 {47, 47, 0, ARROW_NOOP}};
    assert_int_equal(of[2].arrows.count, 4);
    assert_memory_equal(of[2].arrows.items, from_caller, sizeof from_caller);
    assert_int_equal(of[0].arrows.count, 1);
    assert_memory_equal(of[0].arrows.items, (&(arrow){55, 60, 2, ARROW_LATCH}), sizeof(arrow));
}

TEST(a_wake_that_finds_nothing_to_do_is_still_answered) {
    begin_thread(0);
    AT(10, blocked);
    AT(40, awake);
    AT(40, sleepy);
    AT(41, blocked);
    begin_thread(CALLER);
    AT(22, notify_worker_latch_is_set, .c = 1, .d = 0, .e = 1);
    assert_memory_equal(build()[1].arrows.items, (&(arrow){22, 40, 0, ARROW_WAKE}), sizeof(arrow));
}

static uint64_t below(unsigned *seed, unsigned limit) {
    return (uint64_t)rand_r(seed) % limit;
}

/* What a damaged file could hold and still pass validation. */
static void add_noise(unsigned seed) {
    for (uint16_t worker = 0; worker < 3; worker++) {
        begin_thread(worker < 2 ? worker : CALLER);
        for (uint64_t i = below(&seed, 4); i > 0; i--)
            add_frame((int64_t)below(&seed, END), i);
        for (uint64_t time = 1 + below(&seed, 999); time < END; time += below(&seed, 3) * 60)
            add((trace_event){.time = time,
                              .kind = (uint8_t)(1 + below(&seed, EVENT_KINDS - 1)),
                              .a = below(&seed, 3) - 1,
                              .b = below(&seed, 2) ? below(&seed, END) : -below(&seed, 3),
                              .c = (uint32_t)below(&seed, 4),
                              .d = (uint16_t)below(&seed, 3),
                              .e = (uint8_t)(below(&seed, 9) - 1)});
        int64_t from = (int64_t)below(&seed, END);
        *CAPTURE_ADD(cap, gaps, 1) = (cap_gap){from, from + 900, 0, (uint32_t)below(&seed, 3), 0};
    }
}

static void assert_in_order(const slice_row *row) {
    int64_t time = 0;
    CAP_EACH(each, *row) {
        assert_true(each->start >= time && each->end >= each->start);
        time = each->end;
    }
}

static void assert_totals_match_a_scan(const lane *of, unsigned seed) {
    totals_cursor cursor = {0};
    for (int64_t time = 0; time < 2 * END; time += (int64_t)below(&seed, END / 4)) {
        state_totals expected = {0}, totals = lane_totals_at(of, &cursor, time);
        for (const stretch *each = of->stretches.items; each->start < time; each++) {
            if (each + 1 == of->stretches.items + of->stretches.count)
                break;
            assert_true(each[1].start > each->start);
            if (each->state < LANE_MIXED)
                expected.ns[each->state] +=
                    (each[1].start < time ? each[1].start : time) - each->start;
        }
        assert_memory_equal(&totals, &expected, sizeof totals);
    }
}

static void assert_valid_json(char *text) {
    cJSON *parsed = cJSON_Parse(text);
    assert_non_null(parsed);
    cJSON_Delete(parsed);
    free(text);
}

static void assert_report(cJSON *json) {
    assert_valid_json(cJSON_PrintUnformatted(json));
    cJSON_Delete(json);
}

TEST(noise_gives_orderly_lanes_and_valid_replies) {
    for (unsigned seed = 1; seed <= 25; seed++) {
        add_noise(seed);
        for (const lane *of = build(); of < all->items + all->count; of++) {
            for (unsigned row = 0; row < LANE_JOB_ROWS; row++)
                assert_in_order(&of->jobs[row]);
            assert_in_order(&of->spans[0]);
            assert_in_order(&of->parks);
            assert_totals_match_a_scan(of, seed);
        }
        assert_report(
            timeline_json(all, &(timeline_query){.to = END / seed, .width = seed * seed}));
        assert_report(events_json(
            cap, &(event_query){.to = END, .thread = -1, .search = "0x", .limit = 100}));
        char *text;
        size_t size;
        FILE *out = open_memstream(&text, &size);
        assert_int_equal(export_write(cap, out), 0);
        assert_int_equal(fclose(out), 0);
        assert_valid_json(text);
        tear_down(NULL);
        set_up(NULL);
    }
}

TEST(an_export_to_a_full_disk_says_so) {
    add_noise(1);
    FILE *full = fopen("/dev/full", "we");
    assert_int_equal(export_write(cap, full), -ENOSPC);
    (void)fclose(full);
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(a_worker_that_joins_sleeps_inside_its_job),
        CASE(what_began_before_the_events_or_is_not_yet_among_them_is_shown),
        CASE(nothing_is_paired_across_a_gap),
        CASE(a_trace_without_jobs_does_not_claim_that_workers_search),
        CASE(spans_of_different_tasks_may_interleave),
        CASE(arrows_lead_from_each_cause_to_its_effect),
        CASE(a_wake_that_finds_nothing_to_do_is_still_answered),
        CASE(noise_gives_orderly_lanes_and_valid_replies),
        CASE(an_export_to_a_full_disk_says_so)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
