/* rouse's side of the benchmarks. Each file lists its own cases. */
#ifndef ROUSE_TESTS_BENCH_CASES_H
#define ROUSE_TESTS_BENCH_CASES_H

#include "tests/bench/harness/bench.h"

#include <rouse/rouse.h>

extern const bench_case job_cases[], broadcast_cases[], loop_cases[];

/* A pool made from the options `threads`, `io`, `time`, `current` and `spin`. */
rouse_pool *start_pool(void);

static inline void must(int status) {
    if (status != 0)
        bench_fail(rouse_last_error());
}

/* Runs `loop` on a worker of a new pool, or with outside=1 on this thread. Its argument is the
 * pool. */
void run_in_pool(rouse_fn loop);

int count_job(void *unused);
int count_share(void *unused, unsigned index, unsigned threads);

#endif
