/* Broadcasts: one share of a function for each worker of a pool.
 *
 * Every worker sees broadcasts in the same order. It takes a share once its own deque is empty,
 * at any wait that takes up work, and ahead of stolen or injected jobs. */
#ifndef ROUSE_BROADCAST_H
#define ROUSE_BROADCAST_H

#include <rouse/base.h>

typedef int (*rouse_broadcast_fn)(void *arg, unsigned index, unsigned threads);

/* Waits for every share and returns the lowest worker's failure. `results` is NULL, or one slot
 * for each worker. Inside rouse_isolate, a broadcast to the caller's own pool gives -EDEADLK. */
ROUSE_API int rouse_broadcast(rouse_pool *pool, rouse_broadcast_fn fn, void *arg, int *results);

/* At the deadline, withdraws the shares that have not started and awaits the rest. A withdrawn
 * share's result is ROUSE_ENOTRUN, and the call gives -ETIMEDOUT unless a share failed. */
ROUSE_API int rouse_broadcast_until(rouse_pool *pool, rouse_broadcast_fn fn, void *arg,
                                    int *results, rouse_deadline deadline);

/* Does not wait. `done` is NULL, or called once after the last share, so that arg can be freed.
 * Each share's panic goes to the pool's panic handler. */
ROUSE_API int rouse_spawn_broadcast(rouse_pool *pool, rouse_broadcast_fn fn, void *arg,
                                    void (*done)(void *arg, int status));

#endif
