/* Races in the sleep protocol, each forced with a pause point. */
#include "tests/support/harness.h"

#include "runtime/sched/counters.h"

#include <pthread.h>

/* Holds the worker on its way to sleep, broadcasts, and lets it go. Returns whether the share ran.
 */
static bool share_runs_after_race(rouse_point point, bool enable_io) {
    trap_point(point, 0);
    rouse_pool *pool = POOL(.threads = 1, .enable_io = enable_io);
    atomic_int runs = 0;
    await_trapped();
    CHECK(rouse_spawn_broadcast(pool, count_share, &runs, NULL) == 0);
    release_point();
    AWAIT(runs == 1 || (worker_is_parked(pool, 0) && pool->workers->is_blocked));
    bool ran = runs == 1;
    rouse_install(pool, do_nothing, NULL); /* wakes it, so that the pool can be destroyed */
    rouse_pool_destroy(pool);
    return ran;
}

TEST(a_last_look_that_skips_the_broadcast_queue_loses_the_wakeup) {
    rouse_fault_set(ROUSE_FAULT_LAST_LOOK, ROUSE_FAULT_ALL);
    for (int round = 0; round < 50; round++)
        assert_false(share_runs_after_race(ROUSE_POINT_SLEEPY, round % 2));
    rouse_fault_set(ROUSE_FAULT_LAST_LOOK, ROUSE_FAULT_OFF);
}

static const rouse_point way_to_sleep[] = {ROUSE_POINT_SLEEPY, ROUSE_POINT_LAST_LOOK,
                                           ROUSE_POINT_PARK, ROUSE_POINT_SYSCALL};

TEST(the_real_last_look_never_does) {
    for (int round = 0; round < 200; round++)
        assert_true(share_runs_after_race(way_to_sleep[round / 2 % 4], round % 2));
}

TEST(a_job_or_task_posted_at_any_step_of_falling_asleep_runs) {
    for (int round = 0; round < 8; round++) {
        atomic_int runs = 0;
        trap_point(way_to_sleep[round / 2], 0);
        rouse_pool *pool = POOL(.threads = 1, .enable_time = true);
        await_trapped();
        assert_int_equal(round % 2 ? rouse_spawn(pool, count_run, &runs)
                                   : rouse_task_spawn(pool, NULL, count_run, &runs),
                         0);
        release_point();
        AWAIT(runs == 1);
        rouse_pool_destroy(pool);
    }
}

static void *spawn_nothing(void *pool) {
    CHECK(rouse_spawn(pool, do_nothing, NULL) == 0);
    return NULL;
}

TEST(the_counters_recover_when_a_woken_worker_outruns_its_waker) {
    rouse_pool *pool = POOL(.threads = 2, .disable_spinning = true);
    pthread_t waker;
    await_all_parked(pool);
    trap_point(ROUSE_POINT_RECOUNT, 0);
    assert_int_equal(pthread_create(&waker, NULL, spawn_nothing, pool), 0);
    await_trapped();
    driver_unpark(&pool->workers[0].driver, record_self());
    AWAIT(pool->workers[0].finished == 1 && worker_is_parked(pool, 0));
    assert_int_equal(counters_searching(pool->counters), -1);
    assert_int_equal(rouse_install(pool, do_nothing, NULL), 0);
    release_point();
    pthread_join(waker, NULL);
    AWAIT(counters_sleeping(pool->counters) == 2 && counters_searching(pool->counters) == 0);
    rouse_pool_destroy(pool);
}

TEST(the_last_searcher_passes_on_work_that_it_does_not_take) {
    rouse_pool *pool = POOL(.threads = 2, .disable_spinning = true);
    gate closed = {0};
    atomic_int runs = 0;
    await_all_parked(pool);
    trap_point(ROUSE_POINT_STOP_SEARCHING, 0);
    assert_int_equal(rouse_spawn(pool, wait_at_gate, &closed), 0);
    await_trapped();
    assert_int_equal(rouse_spawn(pool, count_run, &runs), 0);
    assert_true(worker_is_parked(pool, 1)); /* the poster relied on the searcher */
    release_point();
    AWAIT(runs == 1);
    closed.open = true;
    rouse_pool_destroy(pool);
}

TEST(a_broadcast_leaves_the_jec_alone) {
    rouse_pool *pool = pool_of(1);
    atomic_int runs = 0;
    await_all_parked(pool);
    uint32_t jec = counters_jec(pool->counters);
    assert_int_equal(rouse_broadcast(pool, count_share, &runs, NULL), 0);
    assert_int_equal(counters_jec(pool->counters), jec);
    await_all_parked(pool);
    assert_int_equal(rouse_install(pool, do_nothing, NULL), 0);
    assert_int_not_equal(counters_jec(pool->counters), jec);
    rouse_pool_destroy(pool);
}

static rouse_pool *waiting_pool, *setting_pool;

static int trap_own_latch(UNUSED void *arg) {
    await_all_parked(waiting_pool);
    trap_point(ROUSE_POINT_LATCH_SET, 0);
    return 0;
}

static int install_and_count(void *runs) {
    CHECK(rouse_install(setting_pool, trap_own_latch, NULL) == 0);
    return count_run(runs);
}

TEST(a_setter_keeps_the_waiters_pool_alive) {
    atomic_int runs = 0, shares = 0;
    waiting_pool = pool_of(1);
    setting_pool = pool_of(1);
    assert_int_equal(rouse_spawn(waiting_pool, install_and_count, &runs), 0);
    await_trapped();
    /* Something else wakes the waiter, which sees its latch set and frees it. */
    assert_int_equal(rouse_spawn_broadcast(waiting_pool, count_share, &shares, NULL), 0);
    AWAIT(runs == 1);
    assert_int_equal(rouse_pool_shutdown(waiting_pool, rouse_after(ROUSE_MS(20))), -ETIMEDOUT);
    release_point();
    assert_int_equal(rouse_pool_destroy(waiting_pool), 0);
    rouse_pool_destroy(setting_pool);
}

static void count_park(void *parks, UNUSED unsigned index) {
    count_run(parks);
}

/* CPU time follows the wakes, so they must not grow with the pool. */
TEST(a_trickle_of_jobs_wakes_one_worker_each_in_a_pool_of_any_size) {
    for (unsigned threads = 4; threads <= 64; threads *= 16) {
        atomic_int unparks = 0, runs = 0;
        rouse_pool *pool =
            POOL(.threads = threads, .on_thread_unpark = count_park, .hook_arg = &unparks);
        await_all_parked(pool);
        unparks = 0;
        for (int job = 1; job <= 20; job++) {
            assert_int_equal(rouse_spawn(pool, count_run, &runs), 0);
            AWAIT(runs == job);
            await_all_parked(pool);
        }
        assert_int_equal(unparks, 20);
        rouse_pool_destroy(pool);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_last_look_that_skips_the_broadcast_queue_loses_the_wakeup),
        cmocka_unit_test(the_real_last_look_never_does),
        cmocka_unit_test(a_job_or_task_posted_at_any_step_of_falling_asleep_runs),
        cmocka_unit_test(the_counters_recover_when_a_woken_worker_outruns_its_waker),
        cmocka_unit_test(the_last_searcher_passes_on_work_that_it_does_not_take),
        cmocka_unit_test(a_broadcast_leaves_the_jec_alone),
        cmocka_unit_test(a_setter_keeps_the_waiters_pool_alive),
        cmocka_unit_test(a_trickle_of_jobs_wakes_one_worker_each_in_a_pool_of_any_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
