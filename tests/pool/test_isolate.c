#include "tests/support/harness.h"

#include "runtime/sched/counters.h"

#include <pthread.h>
#include <sched.h>

static pthread_mutex_t mutex = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
static int guarded;

static int spawn_pauses(rouse_scope *scope, void *more) {
    for (int i = more ? 3 : 0; i > 0; i--)
        CHECK(rouse_scope_spawn(scope, spawn_pauses, NULL) == 0);
    return sched_yield();
}

static int fan_out(void *depth) {
    if (!depth)
        return rouse_scope_run(NULL, spawn_pauses, "more");
    return rouse_join(fan_out, (char *)depth - 1, fan_out, (char *)depth - 1);
}

static int join_under_the_lock(UNUSED rouse_scope *scope, UNUSED void *arg) {
    CHECK(pthread_mutex_lock(&mutex) == 0);
    CHECK(rouse_isolate(fan_out, (void *)2) == 0);
    guarded++;
    return pthread_mutex_unlock(&mutex);
}

static int spawn_lockers(rouse_scope *scope, UNUSED void *arg) {
    for (int i = 0; i < 3; i++)
        CHECK(rouse_scope_spawn(scope, join_under_the_lock, NULL) == 0);
    return 0;
}

TEST(a_job_may_hold_a_lock_across_a_join) {
    rouse_pool *pool = pool_of(6);
    for (int round = 0; round < 50; round++)
        assert_int_equal(rouse_scope_run_in_place(pool, spawn_lockers, NULL), 0);
    assert_int_equal(guarded, 150);
    rouse_pool_destroy(pool);
}

/* One worker waits in an isolated join, whose half B holds the other at the gate. */
typedef struct standoff {
    gate closed;
    atomic_int waiter;
    atomic_int unrelated_runs;
} standoff;

static int await_b(void *arg) {
    standoff *test = arg;
    test->waiter = rouse_worker_index();
    AWAIT(test->closed.arrived);
    return 0;
}

static int join_with_gate(void *test) {
    return rouse_join(await_b, test, wait_at_gate, &((standoff *)test)->closed);
}

static int isolate_join(void *test) {
    return rouse_isolate(join_with_gate, test);
}

TEST(an_isolated_waiter_sleeps_uncounted_and_takes_nothing) {
    rouse_pool *pool = pool_of(2);
    standoff test = {0};
    assert_int_equal(rouse_spawn(pool, isolate_join, &test), 0);
    AWAIT(test.closed.arrived);
    const worker *waiter = &pool->workers[1 - test.closed.index];
    AWAIT(waiter->is_blocked == WORKER_BLOCKED_APART);
    assert_int_equal(rouse_spawn(pool, count_run, &test.unrelated_runs), 0);
    assert_int_equal(rouse_task_spawn(pool, NULL, count_run, &test.unrelated_runs), 0);
    assert_int_equal(rouse_spawn_broadcast(pool, count_share, &test.unrelated_runs, NULL), 0);
    AWAIT(waiter->is_blocked == WORKER_BLOCKED_APART);
    assert_int_equal(test.unrelated_runs, 0);
    assert_int_equal(counters_sleeping(pool->counters), 0);
    assert_int_equal(counters_searching(pool->counters), 0);
    test.closed.open = true;
    rouse_pool_destroy(pool);
    assert_int_equal(test.unrelated_runs, 4);
}

static int no_share(UNUSED rouse_scope *scope, UNUSED void *arg, UNUSED unsigned index,
                    UNUSED unsigned threads) {
    return 1;
}

static int broadcast_in_scope(rouse_scope *scope, UNUSED void *arg) {
    return rouse_scope_spawn_broadcast(scope, no_share, NULL);
}

static int broadcast_to_both(void *other) {
    atomic_int runs = 0;
    CHECK(rouse_broadcast(other, count_share, &runs, NULL) == 0 && runs == 1);
    CHECK(rouse_scope_run(NULL, broadcast_in_scope, NULL) == -EDEADLK);
    return rouse_broadcast(rouse_pool_current(), count_share, &runs, NULL);
}

TEST(a_blocking_broadcast_to_its_own_pool_is_refused) {
    rouse_pool *other = pool_of(1);
    assert_error(rouse_isolate(broadcast_to_both, other), -EDEADLK, "rouse_spawn_broadcast");
    rouse_pool_destroy(other);
}

static atomic_int stray_runs;

static int count_stray(UNUSED rouse_scope *scope, UNUSED void *arg) {
    return count_run(&stray_runs);
}

static int spawn_stray(void *scope) {
    return rouse_scope_spawn(scope, count_stray, NULL);
}

static int spawn_from_elsewhere(rouse_scope *scope, void *other) {
    return rouse_install(other, spawn_stray, scope) | rouse_isolate(spawn_stray, scope);
}

static int open_scope(void *other) {
    return rouse_scope_run(NULL, spawn_from_elsewhere, other);
}

static int isolate_scope(void *other) {
    return rouse_isolate(open_scope, other);
}

TEST(an_isolated_scope_runs_jobs_that_came_from_outside_the_isolation) {
    rouse_pool *pool = pool_of(1), *other = pool_of(1);
    for (int round = 1; round <= 100; round++) {
        assert_int_equal(rouse_install(pool, isolate_scope, other), 0);
        assert_int_equal(stray_runs, 2 * round);
    }
    rouse_pool_destroy(pool);
    rouse_pool_destroy(other);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_job_may_hold_a_lock_across_a_join),
        cmocka_unit_test(an_isolated_waiter_sleeps_uncounted_and_takes_nothing),
        cmocka_unit_test(a_blocking_broadcast_to_its_own_pool_is_refused),
        cmocka_unit_test(an_isolated_scope_runs_jobs_that_came_from_outside_the_isolation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
