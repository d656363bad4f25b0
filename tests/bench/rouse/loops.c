/* Loops, reductions and sorting. */
#include "tests/bench/rouse/cases.h"

static int increment(void *arg, size_t begin, size_t end) {
    uint32_t *numbers = arg;
    for (size_t i = begin; i < end; i++)
        numbers[i]++;
    return 0;
}

static int increment_all(void *pool) {
    uint32_t *numbers = bench_numbers();
    size_t size = bench_size();
    BENCH_LOOP(1) {
        must(rouse_for(pool, 0, size, increment, numbers));
    }
    bench_check_incremented(numbers);
    return 0;
}

static int increment_in_scope(rouse_scope *scope, void *numbers) {
    size_t size = bench_size();
    BENCH_LOOP(1) {
        must(rouse_scope_for(scope, 0, size, increment, numbers));
    }
    bench_check_incremented(numbers);
    return 0;
}

static void scope_for(void) {
    must(rouse_scope_run(start_pool(), increment_in_scope, bench_numbers()));
}

static void for_each(void) {
    run_in_pool(increment_all);
}

typedef struct table {
    uint32_t *results;
    size_t size;
} table;

static int store_uneven(void *arg, size_t begin, size_t end) {
    const table *items = arg;
    for (size_t i = begin; i < end; i++)
        items->results[i] = bench_uneven_item(i, items->size);
    return 0;
}

static int store_all_uneven(void *pool) {
    table items = {bench_numbers(), bench_size()};
    BENCH_LOOP(1) {
        must(rouse_for(pool, 0, items.size, store_uneven, &items));
    }
    bench_require(bench_numbers_sum(items.results) == bench_uneven_sum(), "the results are wrong");
    return 0;
}

static void for_uneven(void) {
    run_in_pool(store_all_uneven);
}

static int add_numbers(void *arg, size_t begin, size_t end, void *accumulator) {
    const uint32_t *numbers = arg;
    uint32_t sum = 0;
    for (size_t i = begin; i < end; i++)
        sum += numbers[i];
    *(uint32_t *)accumulator += sum;
    return 0;
}

static int add_uneven(void *size, size_t begin, size_t end, void *accumulator) {
    for (size_t i = begin; i < end; i++)
        *(uint32_t *)accumulator += bench_uneven_item(i, *(size_t *)size);
    return 0;
}

static void add_sums(void *arg, void *left, const void *right) {
    (void)arg;
    *(uint32_t *)left += *(const uint32_t *)right;
}

static int reduce_to(uint32_t expected, rouse_pool *pool, rouse_fold_fn fold, void *arg) {
    size_t size = bench_size();
    BENCH_LOOP(1) {
        uint32_t sum = 0;
        must(rouse_reduce(pool, 0, size, fold, add_sums, arg, &sum, sizeof sum));
        bench_require(sum == expected, "the sum is wrong");
    }
    return 0;
}

static int sum_numbers(void *pool) {
    uint32_t *numbers = bench_numbers();
    return reduce_to(bench_numbers_sum(numbers), pool, add_numbers, numbers);
}

static void reduce(void) {
    run_in_pool(sum_numbers);
}

static int sum_uneven(void *pool) {
    size_t size = bench_size();
    return reduce_to(bench_uneven_sum(), pool, add_uneven, &size);
}

static void reduce_uneven(void) {
    run_in_pool(sum_uneven);
}

static int sort_inputs(void *pool) {
    size_t size = bench_size(), width = bench_width();
    bench_compare_fn compare = bench_comparator();
    for (void *items; (items = bench_next_unsorted());)
        must(rouse_sort(pool, items, size, width, compare, NULL));
    return 0;
}

static void sort(void) {
    run_in_pool(sort_inputs);
}

const bench_case loop_cases[] = {
    {"for", for_each},
    {"for_uneven", for_uneven},
    {"reduce", reduce},
    {"reduce_uneven", reduce_uneven},
    {"scope_for", scope_for},
    {"sort", sort},
    {NULL, NULL},
};
