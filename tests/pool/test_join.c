#include "tests/support/harness.h"

#include <stdio.h>
#include <sys/syscall.h>

static int fib(void *arg) {
    long *n = arg, a = *n - 1, b = *n - 2;
    int status = *n < 2 ? 0 : rouse_join(fib, &a, fib, &b);
    *n = *n < 2 ? *n : a + b;
    return status;
}

static int check_fib(UNUSED void *arg) {
    long n = 20;
    CHECK(fib(&n) == 0 && n == 6765);
    return 0;
}

TEST(works_from_a_thread_a_job_and_a_task) {
    check_fib(NULL);
    for (unsigned threads = 1; threads <= 8; threads *= 2) {
        rouse_pool *pool = pool_of(threads);
        assert_int_equal(rouse_install(pool, check_fib, NULL), 0);
        assert_int_equal(rouse_block_on(pool, check_fib, NULL), 0);
        rouse_pool_destroy(pool);
    }
}

static int note_pool(void *pool) {
    *(rouse_pool **)pool = rouse_pool_current();
    return 0;
}

static int pool_of_join(void *result) {
    return rouse_join(note_pool, result, do_nothing, NULL);
}

TEST(stays_in_a_jobs_pool_and_leaves_a_tasks) {
    rouse_pool *pool = pool_of(1), *used;
    assert_int_equal(rouse_install(pool, pool_of_join, &used), 0);
    assert_ptr_equal(used, pool);
    assert_int_equal(rouse_block_on(pool, pool_of_join, &used), 0);
    assert_ptr_equal(used, rouse_pool_global());
    rouse_pool_destroy(pool);
}

static int await_count(void *counter) {
    AWAIT(*(atomic_int *)counter > 0);
    return 0;
}

/* Beyond a depth of two, the B that A waits for is private. */
static int block_on_b(void *depth) {
    atomic_int runs = 0;
    if (depth)
        return rouse_join(block_on_b, (char *)depth - 1, do_nothing, NULL);
    return rouse_join(await_count, &runs, count_run, &runs);
}

static int block_at_every_depth(rouse_pool *pool, size_t rounds) {
    for (size_t round = 0; round < rounds; round++) {
        if (round % 16 == 0)
            await_all_parked(pool);
        CHECK(rouse_install(pool, block_on_b, (void *)(round % 7)) == 0);
    }
    return rouse_pool_destroy(pool);
}

TEST(b_is_stolen_and_finishes_while_a_is_blocked_on_it) {
    assert_int_equal(block_at_every_depth(pool_of(2), 300), 0);
    assert_int_equal(block_at_every_depth(POOL(.threads = 5, .disable_spinning = true), 300), 0);
}

static int give_status(void *status) {
    int value = *(int *)status;
    return value == ROUSE_EPANIC ? rouse_panic("panic at %p", status) : value;
}

typedef struct pair {
    int a, b;
    bool stolen;
    atomic_int b_runs;
} pair;

static int half_a(void *arg) {
    pair *halves = arg;
    if (halves->stolen)
        await_count(&halves->b_runs);
    return give_status(&halves->a);
}

static int half_b(void *arg) {
    pair *halves = arg;
    halves->b_runs++;
    return give_status(&halves->b);
}

static int join_pair(void *halves) {
    return rouse_join(half_a, halves, half_b, halves);
}

TEST(a_comes_before_b_and_a_panic_before_both) {
    static const struct {
        int a, b;
        bool b_wins;
    } cases[] = {{0, 0, 0},
                 {3, 0, 0},
                 {0, -EIO, 1},
                 {3, 4, 0},
                 {3, ROUSE_EPANIC, 1},
                 {ROUSE_EPANIC, 4, 0},
                 {ROUSE_EPANIC, ROUSE_EPANIC, 0}};
    for (unsigned threads = 1; threads <= 2; threads++) {
        rouse_pool *pool = pool_of(threads);
        for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
            pair halves = {cases[i].a, cases[i].b, threads == 2, 0};
            int *winner = cases[i].b_wins ? &halves.b : &halves.a;
            char message[64];
            snprintf(message, sizeof message, "panic at %p", (void *)winner);
            assert_int_equal(rouse_install(pool, join_pair, &halves), *winner);
            assert_int_equal(halves.b_runs, 1);
            if (*winner == ROUSE_EPANIC)
                assert_string_equal(rouse_last_error(), message);
        }
        rouse_pool_destroy(pool);
    }
}

static int nest_deeply(void *depth) {
    return depth ? rouse_join(nest_deeply, (char *)depth - 1, do_nothing, NULL) : 0;
}

TEST(deep_nesting_grows_the_deque) {
    rouse_pool *pool = pool_of(2);
    assert_int_equal(rouse_install(pool, nest_deeply, (void *)5000), 0);
    rouse_pool_destroy(pool);
}

/* Last, since the filter stays. */
TEST(b_is_stolen_when_membarrier_is_refused_after_or_before_the_pool_is_made) {
    rouse_pool *early = pool_of(2);
    if (!refuse_syscall(SYS_membarrier)) {
        rouse_pool_destroy(early);
        skip();
    }
    assert_int_equal(block_at_every_depth(early, 100), 0);
    assert_int_equal(block_at_every_depth(pool_of(3), 100), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(works_from_a_thread_a_job_and_a_task),
        cmocka_unit_test(stays_in_a_jobs_pool_and_leaves_a_tasks),
        cmocka_unit_test(b_is_stolen_and_finishes_while_a_is_blocked_on_it),
        cmocka_unit_test(a_comes_before_b_and_a_panic_before_both),
        cmocka_unit_test(deep_nesting_grows_the_deque),
        cmocka_unit_test(b_is_stolen_when_membarrier_is_refused_after_or_before_the_pool_is_made),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
