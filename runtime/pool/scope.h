/* A scope, for the broadcasts and loops that run in one. */
#ifndef ROUSE_POOL_SCOPE_H
#define ROUSE_POOL_SCOPE_H

#include "runtime/sched/pool.h"

#include <rouse/scope.h>

struct rouse_scope {
    tally jobs; /* the body, the jobs, the broadcasts, and workers' credit */
    alignas(64) rouse_pool *pool;
    job_fifo *fifos; /* NULL in a LIFO scope */
    uint32_t isolation;
    atomic_bool cancelled;
    lock failure_guard;
    outcome failure;
};

/* Gives -EINVAL for NULL and -ECANCELED for a cancelled scope, with a message. */
int scope_check(const rouse_scope *scope);
void scope_fail(rouse_scope *scope, outcome result);

#endif
