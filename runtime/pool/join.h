/* Joining the halves of a loop. */
#ifndef ROUSE_POOL_JOIN_H
#define ROUSE_POOL_JOIN_H

#include "runtime/sched/worker.h"

/* rouse_join(fn, a, fn, b) in a job. `b` begins with a pointer to the user's function, which the
 * trace shows in place of fn. */
int join_halves(worker *self, rouse_fn fn, void *a, void *b);

#endif
