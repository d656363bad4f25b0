/* Running a function in a pool and waiting for it, for calls that are built on that. */
#ifndef ROUSE_POOL_INSTALL_H
#define ROUSE_POOL_INSTALL_H

#include "runtime/sched/pool.h"

/* The caller's worker, if it is in a job of this pool. */
static inline worker *pool_job_worker(const rouse_pool *pool) {
    worker *self = this_thread.job_worker;
    return self && self->pool == pool ? self : NULL;
}

/* rouse_install from outside the pool's jobs. The trace shows `label`, the user's function. */
int install_as(rouse_pool *pool, rouse_fn fn, void *arg, void (*label)(void));

/* Sets the message for a NULL function, and returns ROUSE_ENOTRUN. */
__attribute__((cold)) int refuse_null_function(const char *call);

/* For work that ran on the caller's own stack. */
static inline int finish_inline(int status) {
    return likely(status == 0) ? 0 : outcome_deliver(outcome_capture(status));
}

#endif
