/* Joins, installs, spawns and scopes. */
#include "tests/bench/rouse/cases.h"

typedef int (*join_fn)(rouse_fn a, void *a_arg, rouse_fn b, void *b_arg);

/* Replaces a number of leaves with the number of joins that it took to reach them. */
static inline int descend_with(join_fn join_halves, rouse_fn recurse, size_t *count) {
    if (*count < 2) {
        *count = 0;
        return 0;
    }
    size_t left = *count / 2, right = *count - left;
    int status = join_halves(recurse, &left, recurse, &right);
    *count = left + right + 1;
    return status;
}

static int descend(void *count) {
    return descend_with(rouse_join, descend, count);
}

static int descend_serially(void *count) {
    return descend_with(call_both, descend_serially, count);
}

static int join_trees(void *pool) {
    size_t joins = bench_size();
    bool isolated = bench_option("isolate", 0);
    rouse_fn tree = bench_option("serial", 0) ? descend_serially : descend;
    (void)pool;
    BENCH_LOOP(joins) {
        size_t count = joins + 1;
        must(isolated ? rouse_isolate(tree, &count) : tree(&count));
        bench_require(count == joins, "the tree's size is wrong");
    }
    return 0;
}

static void join(void) {
    run_in_pool(join_trees);
}

static int join_pairs(void *pool) {
    (void)pool;
    BENCH_LOOP(1) {
        must(rouse_join(count_job, NULL, count_job, NULL));
    }
    return 0;
}

static void tiny_joins(void) {
    run_in_pool(join_pairs);
    bench_await_counts(2);
}

static int install_jobs(void *pool) {
    BENCH_LOOP(1) {
        must(rouse_install(pool, count_job, NULL));
    }
    return 0;
}

static void install(void) {
    install_jobs(start_pool());
    bench_await_counts(1);
}

static void install_across(void) {
    rouse_pool *from = start_pool();
    must(rouse_install(from, install_jobs, start_pool()));
    bench_await_counts(1);
}

static void install_after_idle(void) {
    rouse_pool *pool = start_pool();
    while (bench_next_after_idle())
        must(rouse_install(pool, count_job, NULL));
    bench_await_counts(1);
}

static void trickle(void) {
    rouse_pool *pool = start_pool();
    while (bench_next_after_idle())
        must(rouse_spawn(pool, count_job, NULL));
    bench_await_counts(1);
}

static void idle(void) {
    must(rouse_install(start_pool(), count_job, NULL));
    bench_idle();
    bench_await_counts(1);
}

static int count_in_scope(rouse_scope *scope, void *unused) {
    (void)scope;
    return count_job(unused);
}

static int fill_scope(rouse_scope *scope, void *size) {
    for (size_t left = *(size_t *)size; left > 0; left--)
        must(rouse_scope_spawn(scope, count_in_scope, NULL));
    return 0;
}

static int fill_scope_with_copies(rouse_scope *scope, void *size) {
    for (size_t left = *(size_t *)size; left > 0; left--)
        must(rouse_scope_spawn_copy(scope, count_in_scope, (size_t[4]){left}, sizeof(size_t[4])));
    return 0;
}

static int run_scopes(void *pool) {
    static int (*const kinds[2][2])(rouse_pool *, rouse_scope_fn, void *) = {
        {rouse_scope_run, rouse_scope_run_fifo},
        {rouse_scope_run_in_place, rouse_scope_run_in_place_fifo}};
    bool in_place = bench_option("in_place", 0), fifo = bench_option("fifo", 0);
    rouse_scope_fn body = bench_option("copy", 0) ? fill_scope_with_copies : fill_scope;
    size_t size = bench_size();
    BENCH_LOOP(size) {
        must(kinds[in_place][fifo](pool, body, &size));
    }
    return 0;
}

static void scope(void) {
    run_in_pool(run_scopes);
    bench_await_counts(1);
}

static int fill_and_cancel(rouse_scope *scope, void *size) {
    fill_scope(scope, size);
    rouse_scope_cancel(scope);
    return 0;
}

static int cancel_scopes(void *pool) {
    size_t size = bench_size();
    BENCH_LOOP(size) {
        bench_require(rouse_scope_run(pool, fill_and_cancel, &size) == -ECANCELED,
                      "the scope was not cancelled");
    }
    return 0;
}

static void scope_cancel(void) {
    run_in_pool(cancel_scopes);
}

static int do_nothing(void *unused, unsigned index, unsigned threads) {
    (void)unused, (void)index, (void)threads;
    return 0;
}

static void check_status(void *unused, int status) {
    (void)unused;
    must(status);
}

static int spawn_copy(rouse_pool *pool, rouse_fn fn, void *arg) {
    return rouse_spawn_copy(pool, fn, (void *[4]){arg}, sizeof(void *[4]));
}

static int spawn_named(rouse_pool *pool, rouse_fn fn, void *arg) {
    return rouse_spawn_named(pool, "count", fn, arg, check_status);
}

/* A worker waits for its detached jobs with a broadcast, which comes after its own deque. */
static int spawn_jobs(void *pool) {
    int (*spawn)(rouse_pool *, rouse_fn, void *) = bench_option("fifo", 0)    ? rouse_spawn_fifo
                                                   : bench_option("copy", 0)  ? spawn_copy
                                                   : bench_option("named", 0) ? spawn_named
                                                                              : rouse_spawn;
    size_t size = bench_size();
    for (uint64_t batch; (batch = bench_next_batch(size)) > 0; bench_await_counts(1)) {
        for (; batch > 0; batch--) {
            for (size_t i = 0; i < size; i++)
                must(spawn(pool, count_job, NULL));
            if (rouse_pool_current())
                must(rouse_broadcast(pool, do_nothing, NULL, NULL));
        }
    }
    return 0;
}

static void spawn(void) {
    run_in_pool(spawn_jobs);
}

static int spawn_and_yield(void *pool) {
    int (*yield)(void) = bench_option("local", 0) ? rouse_yield_local : rouse_yield_now;
    BENCH_LOOP(1) {
        must(rouse_spawn(pool, count_job, NULL));
        while (rouse_has_local_work())
            yield();
    }
    return 0;
}

static void job_yield(void) {
    run_in_pool(spawn_and_yield);
    bench_await_counts(1);
}

static int ask_about_worker(void *pool) {
    BENCH_LOOP(3) {
        bench_require(rouse_worker_index() == 0 && rouse_pool_threads(pool) == 1 &&
                          !rouse_has_local_work(),
                      "a query's answer is wrong");
    }
    return 0;
}

static void queries(void) {
    run_in_pool(ask_about_worker);
}

static void create(void) {
    BENCH_LOOP(1) {
        rouse_pool *pool = start_pool();
        must(rouse_broadcast(pool, do_nothing, NULL, NULL));
        must(rouse_pool_destroy(pool));
    }
}

const bench_case job_cases[] = {
    {"join", join},
    {"tiny_joins", tiny_joins},
    {"install", install},
    {"install_across", install_across},
    {"install_after_idle", install_after_idle},
    {"trickle", trickle},
    {"idle", idle},
    {"scope", scope},
    {"scope_cancel", scope_cancel},
    {"spawn", spawn},
    {"job_yield", job_yield},
    {"queries", queries},
    {"create", create},
    {NULL, NULL},
};
