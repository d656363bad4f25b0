/* Jobs: functions that run to completion on any worker of a pool.
 *
 * rouse_join, and a NULL pool in a spawn, scope or loop, mean the current pool in a job, and the
 * global pool in a task or a plain thread. While it waits for work, a plain thread blocks, a task
 * suspends, and a job takes up other work. */
#ifndef ROUSE_JOB_H
#define ROUSE_JOB_H

#include <rouse/base.h>

/* The most that a spawn copies. */
#define ROUSE_MAX_COPY 1024

/* Runs fn in the pool and returns its status. */
ROUSE_API int rouse_install(rouse_pool *pool, rouse_fn fn, void *arg);

/* Runs both, in parallel if a worker is free. Returns a's failure before b's. */
ROUSE_API int rouse_join(rouse_fn a, void *a_arg, rouse_fn b, void *b_arg);

/* Detached jobs. A worker runs its own spawns newest first, or oldest first with _fifo. */
ROUSE_API int rouse_spawn(rouse_pool *pool, rouse_fn fn, void *arg);
ROUSE_API int rouse_spawn_fifo(rouse_pool *pool, rouse_fn fn, void *arg);
/* fn gets a pointer to a copy of the `size` bytes at `arg`, which lasts until it returns. */
ROUSE_API int rouse_spawn_copy(rouse_pool *pool, rouse_fn fn, const void *arg, size_t size);
/* `name` shows in traces. `done`, if not NULL, then gets the status on the same worker; it takes
 * the place of the panic handler, and rouse_last_error has the message. */
ROUSE_API int rouse_spawn_named(rouse_pool *pool, const char *name, rouse_fn fn, void *arg,
                                void (*done)(void *arg, int status));

/* Runs fn so that waits inside it, on any worker, take up only work that fn made. So a job may hold
 * a lock across a join. Outside a job it runs fn as a job of the global pool. */
ROUSE_API int rouse_isolate(rouse_fn fn, void *arg);

/* Let a long job run one other piece of work: any at all, or only a job of its own deque or a
 * broadcast share. They return 1 if something ran and 0 if not; -EPERM outside a job. */
ROUSE_API int rouse_yield_now(void);
ROUSE_API int rouse_yield_local(void);

/* Whether this worker's deque holds jobs. False on a plain thread. */
ROUSE_API bool rouse_has_local_work(void);

#endif
