/* What the recorder holds under load, and what that costs in memory. */
#include "tests/diagnose/examine.h"
#include "trace/read/source.h"
#include "trace/record/recorder.h"
#include "trace/record/region.h"

#include <pthread.h>
#include <rouse/web.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

/* A sanitizer makes threads and tasks far dearer, and holds freed memory back. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define SANITIZED true
#else
#define SANITIZED false
#endif

static atomic_int runs;

static size_t recorder_bytes(void) {
    size_t bytes = 0;
    for (unsigned id = 0; id < TABLES; id++)
        bytes +=
            (size_t)region_used(id == TABLE_RINGS ? TABLE_THREADS : id) * region->tables[id].stride;
    return bytes;
}

static long resident_kib(void) {
    char line[128];
    FILE *file = fopen("/proc/self/statm", "re");
    CHECK(file && fgets(line, sizeof line, file));
    fclose(file);
    return strtol(strchr(line, ' '), NULL, 10) * 4;
}

static int spawn_tasks(void *count) {
    rouse_task *batch[100];
    for (size_t done = 0; done < *(size_t *)count; done += 100) {
        for (int i = 0; i < 100; i++)
            CHECK(rouse_task_spawn(NULL, &batch[i], do_nothing, NULL) == 0);
        for (int i = 0; i < 100; i++)
            CHECK(rouse_task_join(batch[i], ROUSE_FOREVER, NULL) == 0);
    }
    return 0;
}

/* Subscribes to the server's stream, and stops reading after the first byte. */
static int connect_and_stall(rouse_web **web) {
    static const char request[] = "GET /api/v1/stream HTTP/1.1\r\nHost: localhost\r\n\r\n";
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    char listen[64], first;
    snprintf(address.sun_path, sizeof address.sun_path, "/tmp/rouse-bounds.%d", getpid());
    snprintf(listen, sizeof listen, "unix:%.40s", address.sun_path);
    rouse_web_config config = ROUSE_WEB_CONFIG_INIT;
    config.listen = listen;
    CHECK(rouse_web_start(web, &config) == 0);
    int client = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    CHECK(connect(client, (struct sockaddr *)&address, sizeof address) == 0);
    CHECK(write(client, request, sizeof request - 1) > 0 && read(client, &first, 1) == 1);
    return client;
}

/* A leak of even 4 bytes a task would pass the allowance, which is for the server's caches. */
static void assert_flat(rouse_pool *pool, long allowance_kib) {
    size_t count = SANITIZED ? 1000 : 10000000, warm_up = count / 10;
    CHECK(rouse_block_on(pool, spawn_tasks, &warm_up) == 0);
    size_t bytes = recorder_bytes();
    long resident = resident_kib();
    CHECK(rouse_block_on(pool, spawn_tasks, &count) == 0);
    assert_int_equal(recorder_bytes(), bytes);
    assert_true(SANITIZED || resident_kib() - resident < allowance_kib);
}

TEST(memory_stays_flat_over_ten_million_tasks_with_no_client_or_a_stalled_one) {
    rouse_pool *pool = pool_of(1);
    rouse_web *web;
    assert_flat(pool, 4096);
    int client = connect_and_stall(&web);
    assert_flat(pool, 32768);
    close(client);
    rouse_web_stop(web);
    assert_true(sizeof(rec_slot) + region->tables[TABLE_RINGS].stride < 2 << 20);
    rouse_pool_destroy(pool);
}

static void *broadcast_once(void *pool) {
    CHECK(rouse_broadcast(pool, count_share, &runs, NULL) == 0);
    return NULL;
}

/* THREADS=100000 is the full size. */
TEST(short_lived_callers_reuse_their_slots_and_workers_keep_recording) {
    rouse_pool *pool = pool_of(2);
    long total = getenv("THREADS") ? strtol(getenv("THREADS"), NULL, 10) : SANITIZED ? 400 : 4000;
    for (long started = 0; started < total; started += 8) {
        pthread_t threads[8];
        for (int i = 0; i < 8; i++)
            CHECK(pthread_create(&threads[i], NULL, broadcast_once, pool) == 0);
        for (int i = 0; i < 8; i++)
            pthread_join(threads[i], NULL);
    }
    assert_true(region_used(TABLE_THREADS) < 32);
    rouse_time before = rouse_now() - ROUSE_US(100);
    broadcast_once(pool);
    capture *cap = capture_self((source_request){.parts = PARTS_ALL, .events_from = before});
    const cap_broadcast *latest = &cap->broadcasts.items[cap->broadcasts.count - 1];
    assert_int_equal(cap->process.lost_threads, 0);
    assert_int_equal(latest->share_count, 2);
    assert_true(capture_worker(cap, latest->pool, 1)->event_count > 0);
    capture_free(cap);
    rouse_pool_destroy(pool);
}

static pthread_barrier_t all_present;

static void *mark_and_linger(void *unused) {
    rouse_mark("present", 0);
    pthread_barrier_wait(&all_present);
    pthread_barrier_wait(&all_present);
    return unused;
}

TEST(too_many_callers_are_counted_and_leave_room_for_256_workers) {
    enum {
        CALLERS = RECORD_MAX_THREADS / 4 + 10
    };
    pthread_t threads[CALLERS];
    pthread_barrier_init(&all_present, NULL, CALLERS + 1);
    for (int i = 0; i < CALLERS; i++)
        CHECK(pthread_create(&threads[i], NULL, mark_and_linger, NULL) == 0);
    pthread_barrier_wait(&all_present);
    rouse_pool *pool = pool_of(256);
    broadcast_once(pool);
    capture *cap = capture_self((source_request){.parts = PARTS_ALL});
    assert_int_equal(cap->process.unseen_threads, 11);
    assert_int_equal(cap->broadcasts.items[cap->broadcasts.count - 1].share_count, 256);
    capture_free(cap);
    pthread_barrier_wait(&all_present);
    for (int i = 0; i < CALLERS; i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(region->unseen_threads, 0);
    rouse_pool_destroy(pool);
}

TEST(a_hundred_thousand_records_are_all_seen) {
    enum {
        COUNT = 120000
    };
    static rec_object *records[COUNT];
    for (uint64_t i = 0; i < COUNT; i++)
        *(records[i] = record_object_open(record_self())) =
            (rec_object){.id = i + 1, .state = OBJECT_TASK_WAITING};
    capture *cap = capture_self((source_request){.parts = PART_TASKS});
    assert_int_equal(cap->tasks.count, COUNT);
    capture_free(cap);
    for (size_t i = 0; i < COUNT; i++)
        record_object_close(record_self(), records[i]);
    cap = capture_self((source_request){.parts = PART_TASKS});
    assert_int_equal(cap->tasks.count, 0);
    capture_free(cap);
}

static int churn(void *unused) {
    while (!rouse_task_cancelled()) {
        rouse_task *child;
        if (rouse_task_spawn(NULL, &child, do_nothing, unused) == 0)
            rouse_task_detach(child);
        rouse_task_yield();
    }
    return 0;
}

TEST(state_is_read_during_task_churn_with_a_worker_wedged) {
    rouse_pool *pool = pool_of(2);
    gate closed = {0};
    hold_worker(pool, &closed);
    CHECK(rouse_task_spawn(pool, NULL, churn, NULL) == 0);
    for (int i = 0; i < 30; i++) {
        capture *cap =
            capture_self((source_request){.parts = PART_TASKS | PART_EVENTS, .max_events = 2000});
        const cap_thread *wedged =
            capture_worker(cap, cap->pools.items[cap->pools.count - 1].id, (unsigned)closed.index);
        assert_int_equal(wedged->frame_count, 1);
        assert_int_equal(cap->frames.items[wedged->first_frame].function, (uintptr_t)wait_at_gate);
        assert_true(cap->events.count <= 2000);
        capture_free(cap);
    }
    closed.open = true;
    rouse_pool_destroy(pool);
}

static atomic_bool enough;

static void *count_in_marks(void *unused) {
    for (int64_t value = 0; !enough; value++)
        rouse_mark("counter", value);
    return unused;
}

/* The writer laps its ring all the time, even in the middle of a copy. */
TEST(successive_captures_give_each_event_once_or_count_it_in_a_gap) {
    pthread_t writer;
    source *self;
    read_error error;
    capture *cap = capture_self((source_request){.parts = PARTS_STATE}), *earlier;
    uint64_t next = 0, read = 0, newest = 0;
    CAP_EACH(thread, cap->threads)
        newest = thread->serial > newest ? thread->serial : newest;
    CHECK(source_open_self(&self, &error) == 0);
    CHECK(pthread_create(&writer, NULL, count_in_marks, NULL) == 0);
    for (int round = 0; round < 100 || read < 50000; round++) {
        earlier = cap;
        CHECK(source_capture(self, &(source_request){.parts = PART_EVENTS, .after = earlier}, &cap,
                             &error) == 0);
        capture_free(earlier);
        CAP_EACH(gap, cap->gaps)
            next += cap->threads.items[gap->thread].serial > newest ? gap->events : 0;
        CAP_EACH(thread, cap->threads)
            for (size_t i = 0; thread->serial > newest && i < thread->event_count; i++, read++)
                assert_int_equal(cap->events.items[thread->first_event + i].b, next++);
    }
    enough = true;
    pthread_join(writer, NULL);
    capture_free(cap);
    source_close(self);
}

TEST(names_are_interned_cut_whole_and_bounded) {
    char name[128];
    memset(name, 'a', 62);
    memcpy(name + 62, "é and more", sizeof "é and more");
    assert_int_equal(strlen(record_name_text(record_name(name))), 62);
    rouse_span_begin("load");
    rouse_span_end("load");
    uint32_t load = record_name("load");
    for (int i = 0; i < RECORD_MAX_NAMES; i++) {
        snprintf(name, sizeof name, "name %d", i);
        record_name(name);
    }
    assert_int_equal(record_name("one too many"), 0);
    assert_int_equal(record_name("load"), load);
    capture *cap = capture_self((source_request){.parts = PART_EVENTS});
    unsigned spans = 0;
    CAP_EACH(event, cap->events)
        spans +=
            event->kind == EVENT_span_begin && strcmp(capture_name(cap, event->c), "load") == 0;
    assert_int_equal(spans, 1);
    assert_true(cap->process.lost_names > 0);
    capture_free(cap);
    assert_error(rouse_set_slow_threshold(10), -EINVAL, "nanoseconds");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(memory_stays_flat_over_ten_million_tasks_with_no_client_or_a_stalled_one),
        cmocka_unit_test(short_lived_callers_reuse_their_slots_and_workers_keep_recording),
        cmocka_unit_test(a_hundred_thousand_records_are_all_seen),
        cmocka_unit_test(state_is_read_during_task_churn_with_a_worker_wedged),
        cmocka_unit_test(successive_captures_give_each_event_once_or_count_it_in_a_gap),
        cmocka_unit_test(too_many_callers_are_counted_and_leave_room_for_256_workers),
        cmocka_unit_test(names_are_interned_cut_whole_and_bounded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
