/* Conclusions from evidence that is made up, so that the truth is known exactly. */
#include "tests/support/harness.h"
#include "trace/diagnose/inquiry.h"
#include "trace/duration.h"
#include "trace/read/capture.h"
#include "trace/read/id_map.h"

#include <stdlib.h>
#include <string.h>

#define MS ROUSE_MS(1)
#define HOLDER 0x1000
#define HANDLER 0x2000

/* A thread's life is drawn as runs of computing, sleeping and waiting for a CPU. The totals of one
 * stretch must never blame a state that did not fill most of another. */
TEST(a_cause_is_claimed_only_if_it_truly_dominates) {
    static const finding_cause causes[] = {CAUSE_BUSY_JOB, CAUSE_BLOCKED_JOB, CAUSE_NO_CPU};
    unsigned seed = 1, claims = 0;
    for (int round = 0; round < 20000; round++) {
        int life[100], measured[3] = {0}, delayed[3] = {0}, doing = rand_r(&seed) % 3;
        int base = rand_r(&seed) % 60, from = rand_r(&seed) % 90;
        int to = from + 1 + rand_r(&seed) % (100 - from);
        for (int i = 0; i < 100; i++) {
            life[i] = doing = rand_r(&seed) % 25 ? doing : rand_r(&seed) % 3;
            measured[life[i]] += i >= base;
            delayed[life[i]] += i >= from && i < to;
        }
        cap_usage usage = {base, 100, measured[0], rand_r(&seed) % 2 ? measured[2] : 0,
                           measured[2] + rand_r(&seed) % (measured[1] + 1) * (rand_r(&seed) % 2)};
        finding_cause cause = cause_from_usage(&usage, from, to);
        for (int i = 0; i < 3; i++)
            assert_true(cause != causes[i] || delayed[i] * 2 > to - from);
        claims += cause != CAUSE_UNKNOWN;
    }
    assert_true(claims > 2000);
}

static capture *cap;

static void begin_trace(void) {
    cap = capture_create();
    cap->process.origin = ORIGIN_LTTNG;
    *CAPTURE_ADD(cap, pools, 1) = (cap_pool){.id = 1, .threads = 1};
}

static void begin_thread(uint32_t tid, bool is_worker) {
    *CAPTURE_ADD(cap, threads, 1) = (cap_thread){.serial = tid,
                                                 .first_event = cap->events.count,
                                                 .tid = tid,
                                                 .pool = is_worker,
                                                 .worker = is_worker ? 0 : TRACE_NO_WORKER};
}

#define AT(ms, name, ...)                                                               \
    (*CAPTURE_ADD(cap, events, 1) =                                                     \
         (trace_event){.time = (uint64_t)((ms)*MS), .kind = EVENT_##name, __VA_ARGS__}, \
     cap->threads.items[cap->threads.count - 1].event_count++)

static void add_gap(int from_ms, int to_ms) {
    *CAPTURE_ADD(cap, gaps, 1) = (cap_gap){from_ms * MS, to_ms * MS, 0, CAP_ALL_THREADS, 0};
}

static diagnosis conclude(int now_ms, diagnose_options options) {
    diagnosis result;
    read_error error;
    cap->process.now = now_ms * MS;
    assert_int_equal(capture_derive(cap), 0);
    assert_int_equal(capture_validate(cap, &error), 0);
    assert_int_equal(diagnose(cap, &options, &result), 0);
    return result;
}

static void end_trace(diagnosis *result) {
    diagnosis_free(result);
    capture_free(cap);
}

static void broadcast_at(int ms, uint64_t id, bool was_blocked) {
    AT(ms, broadcast_begin, .a = id, .b = HANDLER, .c = 1, .d = 1);
    AT(ms + 0.001, broadcast_push, .a = id, .c = 1);
    AT(ms + 0.003, notify_worker_latch_is_set, .a = id, .c = 1, .e = was_blocked);
}

static void share_at(int ms, uint64_t id) {
    AT(ms, job_begin, .a = HANDLER, .b = id, .d = SOURCE_BROADCAST, .e = JOB_SHARE);
    AT(ms + 0.5, job_end, .a = HANDLER, .b = id, .e = JOB_SHARE);
    AT(ms + 0.5, broadcast_end, .a = id, .c = 1);
}

static void trace_held_broadcasts(bool saw_job_begin) {
    begin_trace();
    begin_thread(10, false);
    broadcast_at(20, 1, false);
    broadcast_at(320, 2, false);
    begin_thread(11, true);
    if (saw_job_begin)
        AT(10, job_begin, .a = HOLDER, .d = SOURCE_INJECTOR);
    AT(210, job_end, .a = HOLDER);
    share_at(210, 1);
    AT(310, job_begin, .a = HOLDER, .d = SOURCE_INJECTOR);
    AT(350, job_end, .a = HOLDER);
    share_at(350, 2);
}

TEST(events_alone_name_the_job_even_if_it_began_before_the_trace) {
    for (int saw_job_begin = 0; saw_job_begin < 2; saw_job_begin++) {
        trace_held_broadcasts(saw_job_begin);
        diagnosis result = conclude(400, (diagnose_options){0});
        assert_int_equal(result.findings.count, 1);
        const finding *found = result.findings.items;
        assert_int_equal(found->function, HOLDER);
        assert_int_equal(found->cause, CAUSE_UNKNOWN);
        assert_int_equal(found->count, 2);
        assert_int_equal(found->broadcast, 1);
        share_breakdown row;
        diagnose_broadcast(cap, capture_broadcast(cap, 1), &row);
        assert_true(row.critical && row.push_ns > 0 && row.notify_ns > 0);
        assert_int_equal(row.push_ns + row.notify_ns + row.wakeup_ns + row.waiting_ns +
                             row.running_ns,
                         found->to - found->from);
        end_trace(&result);
    }
}

TEST(options_narrow_the_findings) {
    const struct {
        diagnose_options options;
        uint64_t count;
    } cases[] = {
        {{.threshold_ns = 100 * MS}, 1}, {{.since = 300 * MS}, 1}, {{.open_only = true}, 0}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        trace_held_broadcasts(true);
        diagnosis result = conclude(400, cases[i].options);
        assert_int_equal(result.findings.count ? result.findings.items->count : 0, cases[i].count);
        end_trace(&result);
    }
}

TEST(nothing_is_blamed_across_a_gap) {
    trace_held_broadcasts(true);
    add_gap(100, 110);
    diagnosis result = conclude(400, (diagnose_options){.threshold_ns = 100 * MS});
    assert_int_equal(result.findings.count, 1);
    assert_int_equal(result.findings.items->cause, CAUSE_UNKNOWN);
    assert_int_equal(result.findings.items->function, 0);
    assert_int_equal(result.remarks.count, 1);
    end_trace(&result);
}

static void trace_missed_share(void) {
    begin_trace();
    begin_thread(10, false);
    broadcast_at(20, 1, false);
    begin_thread(11, true);
    AT(19, sleepy);
    AT(21, blocked, .e = SIGHT_NOTHING);
    AT(21, park, .a = UINT64_MAX, .d = PARKER_EMPTY);
}

TEST(a_trace_shows_a_lost_wakeup_unless_the_wake_may_be_in_a_gap) {
    for (int lossy = 0; lossy < 2; lossy++) {
        trace_missed_share();
        if (lossy)
            add_gap(50, 60);
        diagnosis result = conclude(400, (diagnose_options){0});
        assert_int_equal(result.findings.count, lossy ? 0 : 2);
        assert_true(lossy || result.findings.items->lost == LOST_LAST_LOOK);
        end_trace(&result);
    }
}

TEST(a_trace_shows_a_lost_wakeup_that_a_timer_ended) {
    trace_missed_share();
    AT(300, park_end, .e = ENDED_TIMEOUT);
    AT(300, awake);
    share_at(300, 1);
    diagnosis result = conclude(400, (diagnose_options){0});
    assert_int_equal(result.findings.items->kind, FINDING_LOST_WAKEUP);
    assert_false(result.findings.items->open);
    end_trace(&result);
}

TEST(a_late_wake_is_for_want_of_a_cpu_only_if_the_unpark_was_sent) {
    for (int unparked = 0; unparked < 2; unparked++) {
        begin_trace();
        begin_thread(10, false);
        broadcast_at(20, 1, true);
        if (unparked)
            AT(20.004, unpark, .c = 1, .e = PARKER_PARKED);
        begin_thread(11, true);
        AT(90, park_end);
        share_at(90, 1);
        diagnosis result = conclude(100, (diagnose_options){0});
        assert_int_equal(result.findings.items->cause, unparked ? CAUSE_NO_CPU : CAUSE_UNKNOWN);
        end_trace(&result);
    }
}

TEST(an_awaited_job_that_runs_on_beside_sleeping_workers_is_reported_in_the_end) {
    for (int seconds = 5; seconds <= 15; seconds += 10) {
        begin_trace();
        cap->pools.items->threads = 2;
        begin_thread(10, false);
        AT(1, wait_begin, .a = 77, .b = INT64_MAX, .e = WAIT_INSTALL);
        begin_thread(11, true);
        AT(2, job_begin, .a = HOLDER, .b = 77, .e = JOB_INSTALL);
        begin_thread(12, true);
        cap->threads.items[2].worker = 1;
        AT(3, blocked, .e = SIGHT_NOTHING);
        diagnosis result = conclude(seconds * 1000, (diagnose_options){0});
        assert_int_equal(result.findings.count, seconds > 10);
        assert_int_equal(result.remarks.count, seconds < 10);
        end_trace(&result);
    }
}

TEST(a_worker_that_falls_silent_outside_any_job_still_starves_its_pool) {
    begin_trace();
    begin_thread(10, false);
    AT(5, inject, .a = HOLDER, .c = 1);
    begin_thread(11, true);
    AT(2, awake);
    diagnosis result = conclude(2000, (diagnose_options){0});
    assert_int_equal(result.findings.count, 1);
    assert_int_equal(result.findings.items->kind, FINDING_STARVED_POOL);
    assert_int_equal(result.findings.items->cause, CAUSE_UNKNOWN);
    end_trace(&result);
}

TEST(a_buried_join_blames_the_job_on_top_of_it_and_no_young_task_above_that) {
    begin_trace();
    begin_thread(10, false);
    AT(10, latch_set, .a = 77, .c = 11, .e = WAIT_JOIN);
    begin_thread(11, true);
    AT(1, job_begin, .a = HANDLER);
    AT(2, wait_begin, .a = 77, .b = INT64_MAX, .e = WAIT_JOIN);
    AT(5, job_begin, .a = HOLDER);
    AT(15, wait_begin, .a = 88, .b = INT64_MAX, .e = WAIT_JOIN);
    AT(398, job_begin, .a = HANDLER, .b = 9, .d = SOURCE_TASK, .e = JOB_TASK);
    diagnosis result = conclude(400, (diagnose_options){0});
    assert_int_equal(result.findings.count, 1);
    assert_int_equal(result.findings.items->kind, FINDING_BURIED_JOIN);
    assert_int_equal(result.findings.items->function, HOLDER);
    assert_int_equal(result.findings.items->task, 0);
    end_trace(&result);
}

TEST(a_past_delay_that_is_put_down_to_sleep_admits_that_it_may_be_a_stop) {
    for (int slept = 0; slept < 2; slept++) {
        begin_trace();
        begin_thread(10, false);
        broadcast_at(20, 1, false);
        begin_thread(11, true);
        AT(10, job_begin, .a = HOLDER);
        AT(210, job_end, .a = HOLDER);
        AT(210, cpu_usage, .a = 200 * MS, .b = slept ? MS : 199 * MS, .d = 1, .e = BOUND_EXACT);
        share_at(210, 1);
        diagnosis result = conclude(400, (diagnose_options){0});
        assert_int_equal(result.findings.items->cause, slept ? CAUSE_BLOCKED_JOB : CAUSE_BUSY_JOB);
        int doubts = 0;
        CAP_EACH(sentence, result.findings.items->evidence)
            doubts += strstr(*sentence, "cannot be ruled out") != NULL;
        assert_int_equal(doubts, slept);
        end_trace(&result);
    }
}

TEST(any_events_at_all_give_a_valid_capture) {
    unsigned seed = 7;
    for (int round = 0; round < 300; round++) {
        begin_trace();
        for (uint32_t tid = 1; tid <= 2; tid++) {
            begin_thread(tid, tid == 1);
            for (int i = 1; i < 400; i++) {
                AT(i * 7, mark, .a = (uint64_t)(rand_r(&seed) % 4 - 1),
                   .b = (uint64_t)(rand_r(&seed) % 4 - 1), .c = (uint32_t)rand_r(&seed) % 3,
                   .d = (uint16_t)(rand_r(&seed) % 2), .e = (uint8_t)(rand_r(&seed) % 8));
                cap->events.items[cap->events.count - 1].kind =
                    1 + rand_r(&seed) % (EVENT_KINDS - 1);
            }
        }
        diagnosis result = conclude(5000, (diagnose_options){0});
        CAP_EACH(found, result.findings)
            assert_true(found->summary && found->advice && found->to >= found->from);
        end_trace(&result);
    }
}

TEST(the_id_map_agrees_with_an_array) {
    id_map map = {0};
    size_t expected[500];
    unsigned seed = 3;
    memset(expected, 0xff, sizeof expected);
    for (size_t step = 0; step < 100000; step++) {
        uint64_t id = (uint64_t)rand_r(&seed) % 500;
        assert_int_equal(id_map_get(&map, id), expected[id]);
        expected[id] = rand_r(&seed) % 2 ? step : ID_NOT_FOUND;
        if (expected[id] == step)
            assert_true(id_map_put(&map, id, step));
        else
            id_map_remove(&map, id);
    }
    id_map_clear(&map);
}

TEST(durations_are_written_and_read_back) {
    const struct {
        int64_t ns;
        const char *text;
    } cases[] = {{0, "0"},
                 {999, "999 ns"},
                 {40000, "40 µs"},
                 {191 * MS, "191 ms"},
                 {2500 * MS, "2.5 s"},
                 {180000 * MS, "3 min"}};
    char buffer[DURATION_SIZE];
    int64_t ns;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_string_equal(duration_text(cases[i].ns, buffer), cases[i].text);
        assert_true(duration_parse(buffer, &ns) && ns == cases[i].ns);
    }
    assert_string_equal(duration_text(999999, buffer), "1 ms");
    assert_true(duration_parse(" 1M30 Sec\r\n", &ns) && ns == 90000 * MS);
    const char *bad[] = {"", "5", "ms", "-1s", "1.2.3s", "1e9s", "99999999999d", "5 parsecs"};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        assert_false(duration_parse(bad[i], &ns));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cause_is_claimed_only_if_it_truly_dominates),
        cmocka_unit_test(events_alone_name_the_job_even_if_it_began_before_the_trace),
        cmocka_unit_test(options_narrow_the_findings),
        cmocka_unit_test(nothing_is_blamed_across_a_gap),
        cmocka_unit_test(a_trace_shows_a_lost_wakeup_unless_the_wake_may_be_in_a_gap),
        cmocka_unit_test(a_trace_shows_a_lost_wakeup_that_a_timer_ended),
        cmocka_unit_test(a_late_wake_is_for_want_of_a_cpu_only_if_the_unpark_was_sent),
        cmocka_unit_test(
            an_awaited_job_that_runs_on_beside_sleeping_workers_is_reported_in_the_end),
        cmocka_unit_test(a_worker_that_falls_silent_outside_any_job_still_starves_its_pool),
        cmocka_unit_test(a_buried_join_blames_the_job_on_top_of_it_and_no_young_task_above_that),
        cmocka_unit_test(a_past_delay_that_is_put_down_to_sleep_admits_that_it_may_be_a_stop),
        cmocka_unit_test(any_events_at_all_give_a_valid_capture),
        cmocka_unit_test(the_id_map_agrees_with_an_array),
        cmocka_unit_test(durations_are_written_and_read_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
