/* The pool's queue for jobs from outside, and for jobs that no deque can hold. */
#ifndef ROUSE_SCHED_INJECTOR_H
#define ROUSE_SCHED_INJECTOR_H

#include "runtime/sched/job_queue.h"
#include "trace/record/state.h"

typedef struct injector {
    alignas(64) job_queue queue;
    _Atomic uint32_t isolated; /* how many of its jobs are */
} injector;

/* Queues the job and wakes a worker if need be. `id` is the job's, for the trace. The time is
 * self->now. The caller is a worker of the pool, or has pinned it. */
void pool_inject(rouse_pool *pool, rec_thread *self, job *item, uint64_t id);

job *injector_take(rouse_pool *pool);
bool injector_has_isolated(rouse_pool *pool, uint32_t isolation);
job *injector_take_isolated(rouse_pool *pool, uint32_t isolation);

#endif
