#include "tests/support/harness.h"

#include "runtime/sched/pool.h"

#include <pthread.h>
#include <string.h>

static atomic_int runs;

static int check_copy(void *copy) {
    const unsigned char *bytes = copy;
    CHECK((uintptr_t)copy % alignof(max_align_t) == 0);
    for (int i = 0; i <= bytes[0] * 4 + 3; i++)
        CHECK(bytes[i] == bytes[0]);
    return count_run(&runs);
}

static void *spawn_copies(void *pool) {
    unsigned char bytes[ROUSE_MAX_COPY];
    for (size_t i = 0; i < 256; i++) {
        memset(bytes, (int)i, sizeof bytes);
        CHECK(rouse_spawn_copy(pool, check_copy, bytes, i * 4 + 4) == 0);
    }
    return NULL;
}

TEST(a_copied_argument_outlives_its_spawner) {
    rouse_pool *pool = pool_of(1);
    gate closed = {0};
    pthread_t spawner;
    hold_worker(pool, &closed);
    assert_int_equal(pthread_create(&spawner, NULL, spawn_copies, pool), 0);
    pthread_join(spawner, NULL);
    closed.open = true;
    rouse_pool_destroy(pool);
    assert_int_equal(runs, 256);
}

static int panic_now(UNUSED void *arg) {
    return rouse_panic("100%s broken", "%");
}

static void note_done(void *status_seen, int status) {
    CHECK(strcmp(rouse_last_error(), "100% broken") == 0);
    *(int *)status_seen = status;
}

TEST(done_gets_the_status_in_place_of_the_panic_handler) {
    rouse_pool *pool = pool_of(1);
    int status = 0;
    assert_int_equal(rouse_spawn_named(pool, "resize", panic_now, &status, note_done), 0);
    rouse_pool_destroy(pool);
    assert_int_equal(status, ROUSE_EPANIC);
}

static int fail_now(UNUSED void *arg) {
    return -EIO;
}

static void count_panic(void *panics, const char *message) {
    CHECK(strcmp(message, "100% broken") == 0);
    count_run(panics);
}

TEST(detached_failures_are_counted_and_only_panics_reach_the_handler) {
    atomic_int panics = 0;
    rouse_pool *pool =
        POOL(.use_current_thread = true, .on_panic = count_panic, .hook_arg = &panics);
    rouse_task *task;
    assert_int_equal(rouse_spawn(pool, fail_now, NULL), 0);
    assert_int_equal(rouse_spawn(pool, panic_now, NULL), 0);
    assert_int_equal(rouse_task_spawn(pool, NULL, panic_now, NULL), 0);
    assert_int_equal(rouse_task_spawn(pool, &task, panic_now, NULL), 0);
    assert_int_equal(rouse_install(pool, do_nothing, NULL), 0);
    assert_int_equal(pool->workers->trace->failures, 3);
    rouse_pool_destroy(pool);
    assert_int_equal(panics, 2);
    rouse_task_detach(task);
    assert_int_equal(panics, 3);
}

static int overfill_own_deque(UNUSED void *arg) {
    for (int i = 0; i < 10; i++)
        CHECK(rouse_spawn(NULL, count_run, &runs) == 0);
    return rouse_spawn(NULL, count_run, &runs);
}

TEST(a_backlog_is_visible_and_may_be_bounded) {
    rouse_pool *pool = POOL(.threads = 1, .max_queued = 10);
    gate closed = {0};
    runs = 0;
    hold_worker(pool, &closed);
    uint64_t before = ticks_now(), after_first = 0;
    for (int i = 0; i < 10; i++) {
        assert_int_equal(rouse_spawn(pool, count_run, &runs), 0);
        after_first = i ? after_first : ticks_now();
    }
    assert_error(rouse_spawn(pool, count_run, &runs), -EAGAIN, "max_queued");
    assert_int_equal(pool->trace->injected - pool->trace->taken, 10);
    assert_in_range(pool->trace->first_injected_at, before, after_first);
    closed.open = true;
    assert_error(rouse_install(pool, overfill_own_deque, NULL), -EAGAIN, "max_queued");
    rouse_pool_destroy(pool);
    assert_int_equal(runs, 20);
}

static int produce(void *channel) {
    for (int i = 0; i < 1000; i++)
        CHECK(rouse_channel_send(channel, &i, ROUSE_FOREVER) == 0);
    return 0;
}

static int consume(void *channel) {
    for (int i = 0, message; i < 1000; i++)
        CHECK(rouse_channel_recv(channel, &message, ROUSE_FOREVER) == 0 && message == i);
    return 0;
}

static int produce_and_consume(void *channel) {
    return rouse_join(produce, channel, consume, channel);
}

TEST(a_producer_job_and_a_consumer_job_share_a_one_slot_channel) {
    rouse_pool *pool = pool_of(2);
    rouse_channel *channel;
    assert_int_equal(rouse_channel_create(&channel, sizeof(int), 1), 0);
    assert_int_equal(rouse_install(pool, produce_and_consume, channel), 0);
    rouse_channel_destroy(channel);
    rouse_pool_destroy(pool);
}

#define WAITERS 3000

static int await_all_waiters(UNUSED void *arg) {
    AWAIT(runs == WAITERS);
    return 0;
}

static int wait_with_a_large_frame(void *other) {
    volatile char frame[16 * 1024];
    frame[0] = frame[sizeof frame - 1] = 1;
    runs++;
    return rouse_install(other, await_all_waiters, NULL) + frame[0] - frame[sizeof frame - 1];
}

TEST(any_number_of_waiting_jobs_fit_on_one_worker) {
    rouse_pool *pool = POOL(.threads = 1, .stack_size = (size_t)1 << 20), *other = pool_of(1);
    runs = 0;
    for (int i = 0; i < WAITERS; i++)
        assert_int_equal(rouse_spawn(pool, wait_with_a_large_frame, other), 0);
    assert_int_equal(rouse_pool_destroy(pool), 0);
    assert_int_equal(runs, WAITERS);
    rouse_pool_destroy(other);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_copied_argument_outlives_its_spawner),
        cmocka_unit_test(done_gets_the_status_in_place_of_the_panic_handler),
        cmocka_unit_test(detached_failures_are_counted_and_only_panics_reach_the_handler),
        cmocka_unit_test(a_backlog_is_visible_and_may_be_bounded),
        cmocka_unit_test(a_producer_job_and_a_consumer_job_share_a_one_slot_channel),
        cmocka_unit_test(any_number_of_waiting_jobs_fit_on_one_worker),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
