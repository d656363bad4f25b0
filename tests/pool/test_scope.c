#include "tests/support/harness.h"

#include <pthread.h>
#include <string.h>

typedef int (*scope_runner)(rouse_pool *, rouse_scope_fn, void *);
static const scope_runner runners[] = {rouse_scope_run, rouse_scope_run_fifo,
                                       rouse_scope_run_in_place, rouse_scope_run_in_place_fifo};

typedef struct node {
    atomic_int *runs;
    int depth;
} node;

static int visit(rouse_scope *scope, void *arg) {
    node child = *(node *)arg;
    count_run(child.runs);
    for (int i = child.depth-- > 0 ? 3 : 0; i > 0; i--)
        CHECK(rouse_scope_spawn_copy(scope, visit, &child, sizeof child) == 0);
    return 0;
}

static int visit_in_each_kind_of_scope(void *pool) {
    for (int kind = 0; kind < 4; kind++) {
        atomic_int runs = 0;
        CHECK(runners[kind](pool, visit, &(node){&runs, 7}) == 0);
        CHECK(runs == 3280);
    }
    return 0;
}

TEST(waits_for_every_job_whoever_calls_it) {
    rouse_pool *pool = pool_of(3), *other = pool_of(1), *own = POOL(.use_current_thread = true);
    visit_in_each_kind_of_scope(NULL);
    visit_in_each_kind_of_scope(pool);
    visit_in_each_kind_of_scope(own);
    for (int i = 0; i < 2; i++) {
        assert_int_equal(rouse_install(i ? pool : other, visit_in_each_kind_of_scope, pool), 0);
        assert_int_equal(rouse_block_on(i ? pool : other, visit_in_each_kind_of_scope, pool), 0);
    }
    assert_int_equal(rouse_block_on(own, visit_in_each_kind_of_scope, own), 0);
    rouse_pool_destroy(pool);
    rouse_pool_destroy(other);
    rouse_pool_destroy(own);
}

static int note_index(UNUSED rouse_scope *scope, void *index) {
    *(int *)index = rouse_worker_index();
    return 0;
}

static int note_both(rouse_scope *scope, void *indices) {
    return note_index(scope, indices) | rouse_scope_spawn(scope, note_index, (int *)indices + 1);
}

TEST(only_an_in_place_body_runs_on_the_caller) {
    rouse_pool *pool = pool_of(1);
    for (int kind = 0; kind < 4; kind++) {
        int indices[2] = {9, 9};
        assert_int_equal(runners[kind](pool, note_both, indices), 0);
        assert_int_equal(indices[0], kind < 2 ? 0 : -1);
        assert_int_equal(indices[1], 0);
    }
    rouse_pool_destroy(pool);
}

static int count_scoped(UNUSED rouse_scope *scope, void *runs) {
    return count_run(runs);
}

static int flood(rouse_scope *scope, void *runs) {
    for (int i = 0; i < 300000; i++)
        CHECK(rouse_scope_spawn(scope, count_scoped, runs) == 0);
    return 0;
}

TEST(a_flood_runs_each_job_once) {
    for (unsigned threads = 1; threads <= 3; threads += 2) {
        rouse_pool *pool = pool_of(threads);
        for (int kind = 0; kind < 2; kind++) {
            atomic_int runs = 0;
            assert_int_equal(runners[kind](pool, flood, &runs), 0);
            assert_int_equal(runs, 300000);
            await_all_parked(pool); /* which trims the deque */
        }
        rouse_pool_destroy(pool);
    }
}

static int spawn_from_share(rouse_scope *scope, void *runs, unsigned index, unsigned threads) {
    CHECK((int)index == rouse_worker_index() && threads == 4);
    CHECK(rouse_scope_spawn(scope, count_scoped, runs) == 0);
    return index == 2 ? rouse_panic("share 2") : 0;
}

static int broadcast_twice(rouse_scope *scope, void *runs) {
    for (int i = 0; i < 2; i++)
        CHECK(rouse_scope_spawn_broadcast(scope, spawn_from_share, runs) == 0);
    return 0;
}

TEST(waits_for_its_broadcasts_and_gets_their_failure) {
    rouse_pool *pool = pool_of(4);
    for (int kind = 0; kind < 4; kind++) {
        atomic_int runs = 0;
        assert_error(runners[kind](pool, broadcast_twice, &runs), ROUSE_EPANIC, "share 2");
        assert_int_equal(runs, 8);
    }
    rouse_pool_destroy(pool);
}

static atomic_int failures;

static int fail_scoped(UNUSED rouse_scope *scope, void *status) {
    failures++;
    return *(int *)status == ROUSE_EPANIC ? rouse_panic("job broke") : *(int *)status;
}

static int fail_all(rouse_scope *scope, void *statuses) {
    for (int i = 1; i < 3; i++)
        CHECK(rouse_scope_spawn(scope, fail_scoped, (int *)statuses + i) == 0);
    return fail_scoped(scope, statuses);
}

TEST(a_panic_then_the_body_then_the_first_job_decides_the_status) {
    rouse_pool *pool = pool_of(1);
    assert_int_equal(rouse_scope_run_fifo(pool, fail_all, (int[]){0, 2, 3}), 2);
    assert_int_equal(rouse_scope_run_fifo(pool, fail_all, (int[]){1, 2, 3}), 1);
    assert_error(rouse_scope_run_fifo(pool, fail_all, (int[]){1, 2, ROUSE_EPANIC}), ROUSE_EPANIC,
                 "job broke");
    assert_int_equal(failures, 9);
    rouse_pool_destroy(pool);
}

static int cancel_at_third(rouse_scope *scope, void *runs) {
    if (++*(atomic_int *)runs == 3) {
        rouse_scope_cancel(scope);
        CHECK(rouse_scope_cancelled(scope));
        CHECK(rouse_scope_spawn(scope, count_scoped, runs) == -ECANCELED);
    }
    return 0;
}

static int spawn_hundred(rouse_scope *scope, void *runs) {
    for (int i = 0; i < 100; i++)
        CHECK(rouse_scope_spawn(scope, cancel_at_third, runs) == 0);
    return 0;
}

TEST(cancelling_skips_the_jobs_that_have_not_started) {
    rouse_pool *pool = pool_of(1);
    atomic_int runs = 0;
    assert_error(rouse_scope_run(pool, spawn_hundred, &runs), -ECANCELED, "cancelled");
    assert_int_equal(runs, 3);
    rouse_pool_destroy(pool);
}

static gate unrelated;

static int spawn_unrelated_work(UNUSED rouse_scope *scope, void *runs) {
    /* Two, so that the deque is not empty when this job ends. */
    CHECK(rouse_spawn(NULL, do_nothing, NULL) == 0);
    CHECK(rouse_spawn(NULL, wait_at_gate, &unrelated) == 0);
    return count_run(runs);
}

static int spawn_one(rouse_scope *scope, void *runs) {
    return rouse_scope_spawn(scope, spawn_unrelated_work, runs);
}

TEST(does_not_wait_for_what_its_worker_does_next) {
    rouse_pool *pool = pool_of(1);
    atomic_int runs = 0;
    assert_int_equal(rouse_scope_run_in_place(pool, spawn_one, &runs), 0);
    assert_int_equal(runs, 1);
    unrelated.open = true;
    rouse_pool_destroy(pool);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(waits_for_every_job_whoever_calls_it),
        cmocka_unit_test(only_an_in_place_body_runs_on_the_caller),
        cmocka_unit_test(a_flood_runs_each_job_once),
        cmocka_unit_test(waits_for_its_broadcasts_and_gets_their_failure),
        cmocka_unit_test(a_panic_then_the_body_then_the_first_job_decides_the_status),
        cmocka_unit_test(cancelling_skips_the_jobs_that_have_not_started),
        cmocka_unit_test(does_not_wait_for_what_its_worker_does_next),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
