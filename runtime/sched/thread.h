/* What the calling thread is at this moment. */
#ifndef ROUSE_SCHED_THREAD_H
#define ROUSE_SCHED_THREAD_H

#include "runtime/base/lock.h"

typedef struct thread_context {
    struct worker *job_worker; /* set on a worker's own stack, and so not in a task */
    struct worker *worker;     /* set in jobs and tasks alike */
    struct rouse_task *task;
    int budget; /* checkpoints that the task may pass before it yields; 0 once it is cancelled */
} thread_context;

extern __attribute__((visibility("hidden"),
                      tls_model("initial-exec"))) _Thread_local thread_context this_thread;

#endif
