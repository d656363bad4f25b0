/* pthreadpool. The calling thread is one of the pool, and the user chooses the tiles. */
#include "tests/bench/harness/bench.h"

#include <pthreadpool.h>

#define TILES_PER_THREAD 4
#define UNEVEN_TILE 32

static pthreadpool_t start_pool(void) {
    pthreadpool_t pool = pthreadpool_create(bench_threads());
    bench_require(pool != NULL, "cannot create the pool");
    return pool;
}

static void count_item(void *unused, size_t index) {
    (void)unused, (void)index;
    bench_count();
}

/* The nearest thing: an item for each thread, though any thread may take it. */
static void broadcast(void) {
    pthreadpool_t pool = start_pool();
    unsigned threads = bench_threads();
    BENCH_LOOP(1) {
        pthreadpool_parallelize_1d(pool, count_item, NULL, threads, 0);
    }
    bench_await_counts(threads);
}

static void increment(void *arg, size_t begin, size_t count) {
    uint32_t *numbers = arg;
    for (size_t i = begin; i < begin + count; i++)
        numbers[i]++;
}

static void for_each(void) {
    pthreadpool_t pool = start_pool();
    uint32_t *numbers = bench_numbers();
    size_t size = bench_size(), tiles = (size_t)bench_threads() * TILES_PER_THREAD;
    BENCH_LOOP(1) {
        pthreadpool_parallelize_1d_tile_1d(pool, increment, numbers, size,
                                           (size + tiles - 1) / tiles, 0);
    }
    bench_check_incremented(numbers);
}

static size_t uneven_size;

static void store_uneven(void *arg, size_t begin, size_t count) {
    uint32_t *results = arg;
    for (size_t i = begin; i < begin + count; i++)
        results[i] = bench_uneven_item(i, uneven_size);
}

static void for_uneven(void) {
    pthreadpool_t pool = start_pool();
    uint32_t *results = bench_numbers();
    uneven_size = bench_size();
    BENCH_LOOP(1) {
        pthreadpool_parallelize_1d_tile_1d(pool, store_uneven, results, uneven_size, UNEVEN_TILE,
                                           0);
    }
    bench_require(bench_numbers_sum(results) == bench_uneven_sum(), "the results are wrong");
}

int main(int argc, char **argv) {
    static const bench_case cases[] = {
        {"broadcast", broadcast}, {"for", for_each}, {"for_uneven", for_uneven}, {NULL, NULL}};
    return bench_main(argc, argv, cases);
}
