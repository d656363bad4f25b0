/* A count of permits with a fair queue: the semaphore, and the heart of the mutex.
 *
 * A waiting job blocks its worker, and with it the tasks there. If it queued behind one of them, or
 * one of them were handed the permit, neither could ever go on. So jobs queue first, and a woken
 * task is only promised a permit, which a job may still take until the task runs. */
#ifndef ROUSE_TASK_PERMITS_H
#define ROUSE_TASK_PERMITS_H

#include "runtime/task/waiter.h"

typedef struct permits {
    lock guard;
    size_t available;
    size_t promised; /* tasks that have been woken and have not run yet */
    list_link jobs;
    list_link others;
} permits;

void permits_init(permits *self, size_t available);
/* The trace gives the address of `self` as what is awaited. */
int permits_take(permits *self, trace_wait kind, rouse_deadline deadline);
int permits_add(permits *self, size_t count);

#endif
