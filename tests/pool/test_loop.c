#include "tests/support/harness.h"

#include <stdlib.h>
#include <string.h>

typedef struct coverage {
    size_t base;
    unsigned char *hits;
} coverage;

static int hit(void *arg, size_t begin, size_t end) {
    const coverage *items = arg;
    CHECK(begin < end && rouse_worker_index() >= 0);
    for (size_t i = begin; i < end; i++)
        items->hits[i - items->base]++;
    return 0;
}

static int cover_random_ranges(void *pool) {
    unsigned random = 7;
    for (int round = 0; round < 100; round++) {
        size_t count = (size_t)rand_r(&random) % ((size_t)2 << round % 16);
        coverage items = {round % 2 ? SIZE_MAX - count : (size_t)round, calloc(count + 1, 1)};
        CHECK(rouse_for(pool, items.base, items.base + count, hit, &items) == 0);
        for (size_t i = 0; i <= count; i++)
            CHECK(items.hits[i] == (i < count));
        free(items.hits);
    }
    return 0;
}

TEST(covers_each_item_once_on_workers_only) {
    cover_random_ranges(NULL);
    for (unsigned threads = 1; threads <= 5; threads += 2) {
        rouse_pool *pool = pool_of(threads);
        cover_random_ranges(pool);
        assert_int_equal(rouse_install(pool, cover_random_ranges, NULL), 0);
        assert_int_equal(rouse_block_on(pool, cover_random_ranges, pool), 0);
        rouse_pool_destroy(pool);
    }
}

static int await_the_others(void *arrived, size_t begin, size_t end) {
    CHECK(end == begin + 1);
    count_run(arrived);
    AWAIT(*(atomic_int *)arrived == (int)rouse_pool_threads(rouse_pool_current()));
    return 0;
}

TEST(as_many_long_items_as_workers_all_run_at_once) {
    for (unsigned threads = 2; threads <= 9; threads++) {
        rouse_pool *pool = pool_of(threads);
        atomic_int arrived = 0;
        assert_int_equal(rouse_for(pool, 0, threads, await_the_others, &arrived), 0);
        rouse_pool_destroy(pool);
    }
}

static int fail_at_300_and_700(void *items, size_t begin, size_t end) {
    *(atomic_size_t *)items += end - begin;
    if (begin <= 300 && 300 < end)
        return 300;
    return begin <= 700 && 700 < end ? 700 : 0;
}

static int fail_with_begin(UNUSED void *arg, size_t begin, UNUSED size_t end) {
    return (int)begin;
}

TEST(every_range_runs_and_the_lowest_failure_wins) {
    rouse_pool *pool = pool_of(3);
    for (int round = 0; round < 100; round++) {
        atomic_size_t items = 0;
        assert_int_equal(rouse_for(pool, 0, 1000, fail_at_300_and_700, &items), 300);
        assert_int_equal(items, 1000);
        assert_int_equal(rouse_for(pool, 5, 1000, fail_with_begin, NULL), 5);
    }
    rouse_pool_destroy(pool);
}

static atomic_int ranges;

static int cancel_at_once(void *scope, UNUSED size_t begin, UNUSED size_t end) {
    rouse_scope_cancel(scope);
    return count_run(&ranges);
}

static int loop_over_everything(rouse_scope *scope, UNUSED void *arg) {
    return rouse_scope_for(scope, 0, SIZE_MAX, cancel_at_once, scope);
}

TEST(a_cancelled_loop_starts_no_further_range) {
    for (unsigned threads = 1; threads <= 4; threads += 3) {
        rouse_pool *pool = pool_of(threads);
        ranges = 0;
        assert_int_equal(rouse_scope_run(pool, loop_over_everything, NULL), -ECANCELED);
        assert_in_range(ranges, 1, threads);
        rouse_pool_destroy(pool);
    }
}

/* A sum that depends on the grouping, and an interval that shows the order. */
typedef struct summary {
    double sum;
    size_t begin, end;
} summary;

static int summarise(UNUSED void *arg, size_t begin, size_t end, void *accumulator) {
    summary *total = accumulator;
    CHECK(total->sum == 0 && total->end == 0);
    for (size_t i = begin; i < end; i++)
        total->sum += (i % 3 ? 1e9 : -2e9) / (double)(i + 1);
    *total = (summary){total->sum, begin, end};
    return 0;
}

static void append(UNUSED void *arg, void *left, const void *right) {
    summary *first = left;
    const summary *second = right;
    CHECK(first->end == second->begin);
    first->sum += second->sum;
    first->end = second->end;
}

TEST(a_reduction_is_the_same_to_the_bit_whoever_steals) {
    rouse_pool *pool = pool_of(4);
    for (size_t count = 0; count < 200000; count = count * 7 + 1) {
        summary first = {0};
        gate closed = {0};
        for (int held = 0; held < 3; held++)
            hold_worker(pool, &closed);
        for (int round = 0; round < 20; round++) {
            summary total = {0};
            assert_int_equal(
                rouse_reduce(pool, 0, count, summarise, append, NULL, &total, sizeof total), 0);
            assert_int_equal(total.end - total.begin, count);
            first = round == 0 ? total : first;
            assert_memory_equal(&total, &first, sizeof total);
            closed.open = true; /* only the first round has no thieves */
        }
        assert_int_equal(rouse_broadcast(pool, count_share, &closed.arrived, NULL), 0);
    }
    rouse_pool_destroy(pool);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(covers_each_item_once_on_workers_only),
        cmocka_unit_test(as_many_long_items_as_workers_all_run_at_once),
        cmocka_unit_test(every_range_runs_and_the_lowest_failure_wins),
        cmocka_unit_test(a_cancelled_loop_starts_no_further_range),
        cmocka_unit_test(a_reduction_is_the_same_to_the_bit_whoever_steals),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
