/* A task. Other threads touch only `flags`, and what a flag hands over to them. */
#ifndef ROUSE_TASK_TASK_H
#define ROUSE_TASK_TASK_H

#include "runtime/sched/pool.h"

#include <rouse/task.h>

enum {
    TASK_STARTED = 1, /* `worker` is valid */
    TASK_CANCELLED = 2,
    TASK_NOTICE = 4,    /* `cancel_notice` is on its way, and keeps the task and its pool alive */
    TASK_JOINING = 8,   /* `joiner` is valid */
    TASK_FINISHED = 16, /* `result` is valid */
    TASK_RELEASED = 32, /* nobody holds the handle */
};

struct rouse_task {
    job job; /* in a queue while the task is new or ready */
    fiber fiber;
    latch *waiting; /* while it is suspended */
    rec_object *trace;
    last_error *error; /* on its stack */
    uint64_t id;
    uint32_t name;
    _Atomic uint32_t flags;
    bool cancellable; /* the current wait is */
    bool returned;
    bool stays; /* whoever takes it next starts it */
    bool no_spin;
    unsigned generation;
    worker *worker;
    char *stack;
    list_link link; /* among its worker's tasks */

    outcome result;
    latch *joiner;
    void (*finished)(void *owner, outcome *result);
    void *owner;
    /* The handle may outlive the pool, so these are copies. */
    rouse_pool *pool;
    const thread_context *pool_owner;
    uint32_t pool_id;
    void (*on_panic)(void *hook_arg, const char *message);
    void *hook_arg;
    latch cancel_notice;
};

static inline bool task_is_cancelled(const rouse_task *task) {
    return task->flags & TASK_CANCELLED || task->pool->closing;
}

/* On its worker, for a task that is waiting. */
static inline void task_make_ready(worker *self, rouse_task *task, uint64_t since) {
    task->waiting = NULL;
    task->trace->since = since;
    task->trace->state = OBJECT_TASK_READY;
    job_list_push(&self->ready, &task->job);
}

/* The runner of a task's job: gives it a stack if it is new, and runs it until it suspends. */
void task_run(job *item, worker *self, trace_source source);

/* These are on the task's worker. The first follows its return, and the second its cancel notice.
 */
void task_finish(rouse_task *task);
void task_notice_arrived(rouse_task *task);

/* Gives -EDEADLK if the caller is a job, and the unfinished task can run only on its worker. */
int task_check_job_may_wait(const rouse_task *task);

/* Frees the tasks that a worker kept for reuse. */
void task_free_spares(worker *self);

#endif
