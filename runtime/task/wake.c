/* Ending a task's wait: directly on its own worker, and through the inbox from anywhere else. */
#include "runtime/task/suspend.h"
#include "runtime/task/task.h"
#include "trace/record/steps.h"

static void set_here(worker *self, latch *wait, uint64_t since) {
    /* Only this thread touches the state of a task's latch. */
    atomic_store_explicit(&wait->state, LATCH_SET, memory_order_relaxed);
    if (wait->task->waiting == wait)
        task_make_ready(self, wait->task, since);
}

static void post(worker *target, rec_thread *self, latch *message, trace_reason reason) {
    rouse_pool *pool = target->pool;
    pool_pin(pool);
    message->next = NULL; /* a guess, since a load first would fetch the line twice */
    while (!atomic_compare_exchange_weak(&target->inbox, &message->next, message)) {
    }
    notify_worker_latch_is_set(target, self, reason, 0);
    pool_unpin(pool);
}

void task_post(worker *target, latch *message, trace_reason reason) {
    rec_thread *self = record_self();
    record_clock(self);
    record_waking(self);
    post(target, self, message, reason);
    record_woke(self);
}

__attribute__((noinline)) static void set_from_afar(latch *wait) {
    worker *target = wait->worker;
    rec_thread *self = record_self();
    record_waking(self);
    RECORD_SET(wait->task->trace->over_at, record_clock(self));
    TRACE(self, task_wake, wait->task->id, target->pool->id, target->index);
    if (!fault_is_on(ROUSE_FAULT_TASK_WAKE, target->index))
        post(target, self, wait, REASON_TASK);
    record_woke(self);
}

void task_set_latch(latch *wait) {
    worker *self = wait->worker;
    if (self != this_thread.worker) {
        set_from_afar(wait);
        return;
    }
    TRACE_STEP(self->trace, task_wake, wait->task->id, self->pool->id, self->index);
    set_here(self, wait, self->trace->now);
}

static void interrupt(worker *self, rouse_task *task) {
    if (task->waiting && task->cancellable)
        task_make_ready(self, task, self->trace->now);
}

static void deliver(worker *self, latch *message) {
    rouse_task *task = message->task;
    if (message == &self->shutdown_notice) {
        for (list_link *link = self->tasks.next; link != &self->tasks; link = link->next)
            interrupt(self, container_of(link, rouse_task, link));
    } else if (message == &task->cancel_notice) {
        interrupt(self, task);
        task_notice_arrived(task);
    } else {
        uint64_t over_at = RECORD_GET(task->trace->over_at);
        RECORD_SET(task->trace->over_at, 0);
        set_here(self, message, over_at ? over_at : self->trace->now);
    }
}

void task_read_inbox(worker *self) {
    latch *oldest = NULL, *next;
    prefetch_for_write(self->inbox); /* so that its transfer overlaps the inbox's own */
    for (latch *message = atomic_exchange(&self->inbox, NULL); message; message = next) {
        next = message->next;
        message->next = oldest;
        oldest = message;
    }
    for (; oldest; oldest = next) {
        next = oldest->next;
        deliver(self, oldest);
    }
}
