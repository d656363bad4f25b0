#include "runtime/task/permits.h"

#include "runtime/sched/thread.h"

#define PROMISED 1 /* a waiter's result; 0 means that the permit is already its own */

void permits_init(permits *self, size_t available) {
    *self = (permits){.available = available};
    list_init(&self->jobs);
    list_init(&self->others);
}

int permits_take(permits *self, trace_wait kind, rouse_deadline deadline) {
    bool is_job = this_thread.job_worker != NULL;
    bool has_waited = false;
    lock_acquire(&self->guard);
    while (self->available <= (is_job || has_waited ? 0 : self->promised)) {
        waiter place;
        waiter_init(&place, kind, (uintptr_t)self, NULL);
        /* A task that lost its promise keeps its turn, by going before the first member. */
        list_append(is_job       ? &self->jobs
                    : has_waited ? self->others.next
                                 : &self->others,
                    &place.link);
        int status = waiter_wait(&place, &self->guard, deadline);
        if (status != PROMISED)
            return status;
        lock_acquire(&self->guard);
        self->promised--;
        has_waited = true;
    }
    self->available--;
    lock_release(&self->guard);
    return 0;
}

int permits_add(permits *self, size_t count) {
    wake_list woken = {0};
    lock_acquire(&self->guard);
    if (count > SIZE_MAX - self->available) {
        lock_release(&self->guard);
        return error_fixed(-EOVERFLOW, "a semaphore cannot hold more than SIZE_MAX permits");
    }
    self->available += count;
    for (; self->available && !list_is_empty(&self->jobs); self->available--)
        wake_list_claim(&woken, waiter_at(self->jobs.next), 0);
    while (self->available > self->promised && !list_is_empty(&self->others)) {
        waiter *first = waiter_at(self->others.next);
        bool is_task = first->latch.task != NULL;
        wake_list_claim(&woken, first, is_task ? PROMISED : 0);
        if (is_task)
            self->promised++;
        else
            self->available--;
    }
    lock_release(&self->guard);
    if (woken.first)
        wake_list_wake(&woken);
    return 0;
}
