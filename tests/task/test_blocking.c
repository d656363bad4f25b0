/* The threads for blocking calls. */
#include "runtime/task/blocking.h"
#include "tests/support/actors.h"

#include <sched.h>
#include <signal.h>

static rouse_pool *pool_with_blocking_threads(unsigned count) {
    rouse_pool_config config = service_config(1);
    config.max_blocking_threads = count;
    return pool_with(config);
}

static int complain(UNUSED void *arg) {
    return rouse_panic("the disk is on fire");
}

ANY_CALLER_TEST(the_status_and_message_come_back) {
    CHECK_FAILS(rouse_blocking(complain, NULL, ROUSE_FOREVER), ROUSE_EPANIC, "on fire");
    CHECK_FAILS(rouse_blocking(NULL, NULL, ROUSE_FOREVER), ROUSE_ENOTRUN, "function");
    return 0;
}

static int note_thread(void *tid) {
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    CHECK(sigismember(&blocked, SIGTERM) && rouse_worker_index() == -1);
    *(pid_t *)tid = gettid();
    return 0;
}

static int call_in_turn(void *first) {
    CHECK_OK(rouse_blocking(note_thread, first, ROUSE_FOREVER));
    for (int i = 0; i < 200; i++) {
        pid_t again;
        CHECK_OK(rouse_blocking(note_thread, &again, ROUSE_FOREVER));
        CHECK_EQ(again, *(pid_t *)first);
    }
    return 0;
}

THREAD_TEST(calls_in_turn_share_one_thread_that_ends_with_the_pool) {
    pid_t tid;
    run_and_destroy(service_pool(CURRENT_THREAD), call_in_turn, &tid);
    AWAIT(tgkill(getpid(), tid, 0) != 0);
    return 0;
}

TASK_TEST(idle_threads_end_and_new_ones_start, pool_with_blocking_threads(1)) {
    rouse_time usual = atomic_exchange(&blocking_keep_alive, ROUSE_US(50));
    for (int i = 0; i < 100; i++) {
        pid_t tid;
        CHECK_OK(rouse_blocking(note_thread, &tid, ROUSE_FOREVER));
        if (i % 10 == 0)
            AWAIT(tgkill(getpid(), tid, 0) != 0);
        else
            usleep((unsigned)i); /* some calls come just as the thread expires */
    }
    blocking_keep_alive = usual;
    return 0;
}

static int block_at_gate(void *closed) {
    return rouse_blocking(wait_at_gate, closed, ROUSE_FOREVER);
}

TASK_TEST(calls_past_the_bound_queue_and_can_be_withdrawn, pool_with_blocking_threads(3)) {
    gate closed = {0};
    rouse_task *callers[6];
    for (int i = 0; i < 6; i++)
        callers[i] = spawned(block_at_gate, &closed);
    while (closed.arrived < 3)
        CHECK_OK(rouse_sleep(ROUSE_MS(1)));
    CHECK_FAILS(rouse_blocking(complain, NULL, rouse_after(ROUSE_MS(5))), ROUSE_ENOTRUN,
                "deadline");
    CHECK_EQ(closed.arrived, 3);

    rouse_task_cancel(callers[0]);
    rouse_task_cancel(callers[5]);
    CHECK_FAILS(joined(callers[5]), ROUSE_ENOTRUN, "cancelled");
    CHECK_EQ(rouse_task_join(callers[0], rouse_after(ROUSE_MS(5)), NULL), -ETIMEDOUT);
    closed.open = true;
    for (int i = 0; i < 5; i++)
        CHECK_OK(joined(callers[i]));
    CHECK_EQ(closed.arrived, 5);
    return 0;
}

THREAD_TEST(a_shutdown_awaits_a_started_call) {
    rouse_pool *pool = service_pool(2);
    gate closed = {0};
    rouse_task *caller;
    CHECK_OK(rouse_task_spawn(pool, &caller, block_at_gate, &closed));
    AWAIT(closed.arrived);
    CHECK_EQ(rouse_pool_shutdown(pool, rouse_after(ROUSE_MS(5))), -ETIMEDOUT);
    closed.open = true;
    CHECK_OK(rouse_pool_destroy(pool));
    return joined(caller);
}

static int count_cpus(UNUSED void *arg) {
    cpu_set_t allowed;
    CHECK_OK(sched_getaffinity(0, sizeof allowed, &allowed));
    return CPU_COUNT(&allowed);
}

static int count_cpus_of_blocking_thread(UNUSED void *arg) {
    CHECK_EQ(count_cpus(NULL), 1);
    return rouse_blocking(count_cpus, NULL, ROUSE_FOREVER);
}

THREAD_TEST(a_pinned_worker_does_not_pin_its_blocking_threads) {
    rouse_pool *pool = POOL(.threads = 1, .pin_threads = true);
    CHECK_EQ(rouse_block_on(pool, count_cpus_of_blocking_thread, NULL), count_cpus(NULL));
    return rouse_pool_destroy(pool);
}

static int block_in_a_new_pool(void) {
    run_and_destroy(service_pool(1), call_in_turn, &(pid_t){0});
    return 0;
}

THREAD_TEST(a_forked_child_has_threads_of_its_own) {
    rouse_pool *pool = service_pool(1);
    CHECK_OK(rouse_block_on(pool, call_in_turn, &(pid_t){0}));
    /* Neither ThreadSanitizer nor qemu supports new threads after a fork among several. */
    if (!UNDER_TSAN && !UNDER_QEMU)
        CHECK_OK(run_in_child(block_in_a_new_pool, NULL, 0));
    return rouse_pool_destroy(pool);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_status_and_message_come_back),
        cmocka_unit_test(calls_in_turn_share_one_thread_that_ends_with_the_pool),
        cmocka_unit_test(idle_threads_end_and_new_ones_start),
        cmocka_unit_test(calls_past_the_bound_queue_and_can_be_withdrawn),
        cmocka_unit_test(a_shutdown_awaits_a_started_call),
        cmocka_unit_test(a_pinned_worker_does_not_pin_its_blocking_threads),
        cmocka_unit_test(a_forked_child_has_threads_of_its_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
