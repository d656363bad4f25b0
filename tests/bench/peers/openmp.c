/* OpenMP, built once with gcc for libgomp and once with clang for libomp. The calling thread is one
 * of the team, so its broadcasts and loops compare with those from a worker. */
#include "tests/bench/harness/bench.h"

static size_t descend(size_t leaves) {
    if (leaves < 2)
        return 0;
    size_t left, right = 0;
#pragma omp task shared(right)
    right = descend(leaves - leaves / 2);
    left = descend(leaves / 2);
#pragma omp taskwait
    return left + right + 1;
}

static void join(void) {
    size_t joins = bench_size();
#pragma omp parallel num_threads(bench_threads())
#pragma omp single
    BENCH_LOOP(joins) {
        bench_require(descend(joins + 1) == joins, "the tree's size is wrong");
    }
}

static void broadcast(void) {
    unsigned threads = bench_threads();
    BENCH_LOOP(1) {
#pragma omp parallel num_threads(threads)
        bench_count();
    }
    bench_await_counts(threads);
}

static void scope(void) {
    size_t size = bench_size();
#pragma omp parallel num_threads(bench_threads())
#pragma omp single
    BENCH_LOOP(size) {
#pragma omp taskgroup
        for (size_t i = 0; i < size; i++) {
#pragma omp task
            bench_count();
        }
    }
    bench_await_counts(1);
}

static void for_each(void) {
    uint32_t *numbers = bench_numbers();
    size_t size = bench_size();
    unsigned threads = bench_threads();
    BENCH_LOOP(1) {
#pragma omp parallel for num_threads(threads)
        for (size_t i = 0; i < size; i++)
            numbers[i]++;
    }
    bench_check_incremented(numbers);
}

static void for_uneven(void) {
    uint32_t *results = bench_numbers();
    size_t size = bench_size();
    unsigned threads = bench_threads();
    BENCH_LOOP(1) {
#pragma omp parallel for num_threads(threads) schedule(dynamic, 32)
        for (size_t i = 0; i < size; i++)
            results[i] = bench_uneven_item(i, size);
    }
    bench_require(bench_numbers_sum(results) == bench_uneven_sum(), "the results are wrong");
}

static void reduce(void) {
    const uint32_t *numbers = bench_numbers();
    uint32_t expected = bench_numbers_sum(numbers);
    size_t size = bench_size();
    unsigned threads = bench_threads();
    BENCH_LOOP(1) {
        uint32_t sum = 0;
#pragma omp parallel num_threads(threads) reduction(+ : sum)
        {
            uint32_t own = 0; /* clang does not vectorise a sum into the reduction's variable */
#pragma omp for nowait
            for (size_t i = 0; i < size; i++)
                own += numbers[i];
            sum += own;
        }
        bench_require(sum == expected, "the sum is wrong");
    }
}

static void reduce_uneven(void) {
    uint32_t expected = bench_uneven_sum();
    size_t size = bench_size();
    unsigned threads = bench_threads();
    BENCH_LOOP(1) {
        uint32_t sum = 0;
#pragma omp parallel for num_threads(threads) schedule(dynamic, 32) reduction(+ : sum)
        for (size_t i = 0; i < size; i++)
            sum += bench_uneven_item(i, size);
        bench_require(sum == expected, "the sum is wrong");
    }
}

int main(int argc, char **argv) {
    static const bench_case cases[] = {
        {"join", join},
        {"broadcast", broadcast},
        {"scope", scope},
        {"for", for_each},
        {"for_uneven", for_uneven},
        {"reduce", reduce},
        {"reduce_uneven", reduce_uneven},
        {NULL, NULL},
    };
    return bench_main(argc, argv, cases);
}
