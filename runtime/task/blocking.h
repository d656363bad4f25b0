/* A pool's threads for blocking calls. */
#ifndef ROUSE_TASK_BLOCKING_H
#define ROUSE_TASK_BLOCKING_H

#include <rouse/base.h>

/* How long an idle thread stays. Only tests change it. */
extern __attribute__((visibility("hidden"))) _Atomic rouse_time blocking_keep_alive;

/* Like rouse_blocking, but if fn never starts it gives the reason, such as -ETIMEDOUT. `started`
 * may be NULL. */
int blocking_run(rouse_fn fn, void *arg, rouse_deadline deadline, bool *started);

/* Joins them. Call it once the pool's tasks and jobs are over, and never for an inherited pool. */
void blocking_shutdown(rouse_pool *owner);

#endif
