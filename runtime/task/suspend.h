/* Suspending and waking tasks. A task's latches change state only on its own worker; other threads
 * post them to that worker's inbox. So waking, timing out and cancelling never race. */
#ifndef ROUSE_TASK_SUSPEND_H
#define ROUSE_TASK_SUSPEND_H

#include "runtime/sched/latch.h"

/* latch_wait and latch_set, for a task's latch. A timeout sets no message. */
int task_wait(latch *wait, int64_t deadline, bool cancellable);
void task_set_latch(latch *wait);

/* From any thread: a latch to set, a task's cancel notice, or the worker's shutdown notice. */
void task_post(struct worker *target, latch *message, trace_reason reason);
void task_read_inbox(struct worker *self);

#endif
