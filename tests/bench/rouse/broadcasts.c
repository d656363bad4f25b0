/* Broadcasts of every kind. */
#include "tests/bench/rouse/cases.h"

static int broadcast_loop(void *pool) {
    BENCH_LOOP(1) {
        must(rouse_broadcast(pool, count_share, NULL, NULL));
    }
    return 0;
}

static void broadcast(void) {
    run_in_pool(broadcast_loop);
    bench_await_counts(bench_threads());
}

static void broadcast_from_task(void) {
    run_as_task(broadcast_loop);
    bench_await_counts(bench_threads());
}

static void broadcast_across(void) {
    rouse_pool *from = start_pool();
    must(rouse_install(from, broadcast_loop, start_pool()));
    bench_await_counts(bench_threads());
}

static void broadcast_after_idle(void) {
    rouse_pool *pool = start_pool();
    while (bench_next_after_idle())
        must(rouse_broadcast(pool, count_share, NULL, NULL));
    bench_await_counts(bench_threads());
}

static void broadcast_until(void) {
    rouse_pool *pool = start_pool();
    BENCH_LOOP(1) {
        must(rouse_broadcast_until(pool, count_share, NULL, NULL, rouse_after(ROUSE_SEC(10))));
    }
    bench_await_counts(bench_threads());
}

static void spawn_broadcast(void) {
    rouse_pool *pool = start_pool();
    size_t size = bench_size();
    unsigned threads = bench_threads();
    BENCH_LOOP(size + 1) {
        for (size_t i = 0; i < size; i++)
            must(rouse_spawn_broadcast(pool, count_share, NULL, NULL));
        must(rouse_broadcast(pool, count_share, NULL, NULL));
    }
    bench_await_counts(threads);
}

static int count_scope_share(rouse_scope *scope, void *unused, unsigned index, unsigned threads) {
    (void)scope;
    return count_share(unused, index, threads);
}

static int fill_scope(rouse_scope *scope, void *size) {
    for (size_t left = *(size_t *)size; left > 0; left--)
        must(rouse_scope_spawn_broadcast(scope, count_scope_share, NULL));
    return 0;
}

static void scope_broadcast(void) {
    rouse_pool *pool = start_pool();
    size_t size = bench_size();
    BENCH_LOOP(size) {
        must(rouse_scope_run(pool, fill_scope, &size));
    }
    bench_await_counts(bench_threads());
}

const bench_case broadcast_cases[] = {
    {"broadcast", broadcast},
    {"broadcast_from_task", broadcast_from_task},
    {"broadcast_across", broadcast_across},
    {"broadcast_after_idle", broadcast_after_idle},
    {"broadcast_until", broadcast_until},
    {"spawn_broadcast", spawn_broadcast},
    {"scope_broadcast", scope_broadcast},
    {NULL, NULL},
};
