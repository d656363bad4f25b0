/* rouse's side of the benchmarks. Each file lists its own cases. */
#ifndef ROUSE_TESTS_BENCH_CASES_H
#define ROUSE_TESTS_BENCH_CASES_H

#include "tests/bench/harness/bench.h"

#include <rouse/rouse.h>

extern const bench_case job_cases[], broadcast_cases[], loop_cases[], task_cases[], channel_cases[],
    time_cases[], io_cases[], recorder_cases[];

/* A pool made from the options `threads`, `io`, `time`, `current`, `spin` and `pin`. */
rouse_pool *start_pool(void);

static inline void must(int status) {
    if (status != 0)
        bench_fail(rouse_last_error());
}

/* Runs `loop` on a worker of a new pool, or with outside=1 on this thread. Its argument is the
 * pool. */
void run_in_pool(rouse_fn loop);

/* The same as a task. */
void run_as_task(rouse_fn loop);
#define TASK_CASE(name, loop) \
    static void name(void) {  \
        run_as_task(loop);    \
    }

rouse_task *start_task(rouse_fn fn, void *arg);
void finish_task(rouse_task *task);
/* Runs `count` tasks, and waits for them all. */
void run_tasks(size_t count, rouse_fn fn, void *arg);

ROUSE_API int call_both(rouse_fn a, void *a_arg, rouse_fn b, void *b_arg);
int count_job(void *unused);
int count_share(void *unused, unsigned index, unsigned threads);

#endif
