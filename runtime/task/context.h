/* What calls that may wait need to know of their caller. */
#ifndef ROUSE_TASK_CONTEXT_H
#define ROUSE_TASK_CONTEXT_H

#include "runtime/sched/thread.h"

#include <rouse/task.h>

/* Begins every call that may wait. A task that never has to wait yields here now and then, so that
 * it starves nobody. Gives -ECANCELED in a cancelled task, and otherwise 0. Hold no lock. */
static inline int task_checkpoint(void) {
    return this_thread.task && unlikely(--this_thread.budget < 0) ? rouse_task_yield() : 0;
}

/* The running task's id, or 0. */
uint64_t task_current_id(void);

/* Like rouse_task_spawn_named, for groups. When the task has returned, `finished` runs on its
 * worker, perhaps still on its stack, with `owner` and an outcome that it then owns; it must not
 * wait. The handle is stored before the task can start. It serves for rouse_task_cancel until it is
 * detached. */
struct outcome;
int task_spawn_owned(rouse_pool *pool, rouse_task **handle, const char *name, rouse_fn fn,
                     void *arg, void (*finished)(void *owner, struct outcome *result), void *owner);

#endif
