#include "tests/bench/rouse/cases.h"

#include <dlfcn.h>
#include <stdlib.h>

/* Figures are for rouse as installed, which loads the provider with its first pool. */
static void require_lttng(void) {
    static bool seen;
    seen = seen || getenv("ROUSE_LTTNG") || dlopen("liblttng-ust.so.1", RTLD_LAZY | RTLD_NOLOAD);
    bench_require(seen, "LTTng is not loaded; set ROUSE_LTTNG=0 to measure without it");
}

rouse_pool *start_pool(void) {
    rouse_pool_config config = ROUSE_POOL_CONFIG_INIT;
    config.name = "bench";
    config.threads = bench_threads();
    config.enable_io = bench_option("io", 0);
    config.enable_time = bench_option("time", 0);
    config.use_current_thread = bench_option("current", 0);
    config.disable_spinning = !bench_option("spin", 1);
    config.pin_threads = bench_option("pin", 0);
    rouse_pool *pool;
    must(rouse_pool_create(&pool, &config));
    require_lttng();
    return pool;
}

void run_in_pool(rouse_fn loop) {
    rouse_pool *pool = start_pool();
    must(bench_option("outside", 0) ? loop(pool) : rouse_install(pool, loop, pool));
    must(rouse_pool_destroy(pool));
}

void run_as_task(rouse_fn loop) {
    rouse_pool *pool = start_pool();
    must(rouse_block_on(pool, loop, pool));
    must(rouse_pool_destroy(pool));
}

rouse_task *start_task(rouse_fn fn, void *arg) {
    rouse_task *task;
    must(rouse_task_spawn(NULL, &task, fn, arg));
    return task;
}

void finish_task(rouse_task *task) {
    int status;
    must(rouse_task_join(task, ROUSE_FOREVER, &status));
    must(status);
}

void run_tasks(size_t count, rouse_fn fn, void *arg) {
    rouse_task **tasks = malloc(count * sizeof *tasks);
    bench_require(tasks != NULL, "out of memory");
    for (size_t i = 0; i < count; i++)
        tasks[i] = start_task(fn, arg);
    for (size_t i = 0; i < count; i++)
        finish_task(tasks[i]);
    free(tasks);
}

int count_job(void *unused) {
    (void)unused;
    bench_count();
    return 0;
}

int count_share(void *unused, unsigned index, unsigned threads) {
    (void)index, (void)threads;
    return count_job(unused);
}

int main(int argc, char **argv) {
    static const bench_case *const lists[] = {job_cases,  broadcast_cases, loop_cases,
                                              task_cases, channel_cases,   time_cases,
                                              io_cases,   recorder_cases};
    static bench_case cases[128];
    size_t count = 0;
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++)
        for (const bench_case *each = lists[i]; each->name; each++)
            cases[count++] = *each;
    return bench_main(argc, argv, cases);
}
