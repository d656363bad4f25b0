/* Tasks: straight-line C on a small stack, which suspends whenever it waits.
 *
 * A task never changes thread once it has started. errno and rouse_last_error are its own;
 * thread-locals, the signal mask and the floating-point environment are its worker's.
 *
 * Cancellation is cooperative and sticky: from then on its waits give -ECANCELED. An accepted task
 * always runs, even if it is cancelled first, so that it can release what it owns. */
#ifndef ROUSE_TASK_H
#define ROUSE_TASK_H

#include <rouse/base.h>

typedef struct rouse_task rouse_task;

/* Runs fn as a task and returns its status. */
ROUSE_API int rouse_block_on(rouse_pool *pool, rouse_fn fn, void *arg);

/* A NULL pool is the caller's own. With `task` NULL the task is detached; otherwise join or detach
 * the handle, which may outlive the pool. */
ROUSE_API int rouse_task_spawn(rouse_pool *pool, rouse_task **task, rouse_fn fn, void *arg);
ROUSE_API int rouse_task_spawn_named(rouse_pool *pool, rouse_task **task, const char *name,
                                     rouse_fn fn, void *arg);

/* 0 releases the handle and stores the task's status, if `status` is not NULL. After -ETIMEDOUT or
 * -ECANCELED the handle is still the caller's. */
ROUSE_API int rouse_task_join(rouse_task *task, rouse_deadline deadline, int *status);
/* If the task has already panicked, this calls on_panic itself, even after the pool is gone. */
ROUSE_API void rouse_task_detach(rouse_task *task);

/* Any thread may cancel while the handle is held. */
ROUSE_API void rouse_task_cancel(rouse_task *task);
ROUSE_API bool rouse_task_cancelled(void); /* false outside a task */

/* Lets the worker's other tasks run. On any other thread it is sched_yield. */
ROUSE_API int rouse_task_yield(void);

#endif
