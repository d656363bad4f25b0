/* A place in a queue of waiters, which lives on the waiter's stack.
 *
 * The queue's lock decides the race between being served and giving up. Whoever takes a waiter off
 * the queue has claimed it: they finish its operation for it, unlock, and then wake it. A waiter
 * that finds itself claimed can no longer give up, so nothing that it was handed is lost. */
#ifndef ROUSE_TASK_WAITER_H
#define ROUSE_TASK_WAITER_H

#include "runtime/base/error.h"
#include "runtime/base/fence.h"
#include "runtime/driver/list.h"
#include "runtime/driver/waker.h"
#include "runtime/sched/latch.h"

#include <stdalign.h>

/* In place of a deadline: do not wait at all, or wait even in a cancelled task. */
#define DEADLINE_TRY ((rouse_deadline){INT64_MIN})
#define DEADLINE_UNCANCELLABLE ((rouse_deadline){INT64_MIN + 1})

/* Keeps a user's deadline apart from those two. */
static inline rouse_deadline deadline_from_user(rouse_deadline deadline) {
    return deadline.at < 0 ? (rouse_deadline){0} : deadline;
}

/* Two cache lines. A claimer fills in the second while the waiter may be spinning on the first. */
typedef struct waiter {
    alignas(64) latch latch;
    int result; /* what the claimer wants waiter_wait to return */
    alignas(64) list_link link;
    struct waiter *next_claimed;
    void *data;      /* the queue's own business */
    char pocket[32]; /* `data` may point here, which spares the claimer a third line */
} waiter;

static inline void waiter_init(waiter *self, trace_wait kind, uint64_t object, void *data) {
    self->data = data;
    self->result = 0;
    latch_init(&self->latch, kind, object);
}

static inline waiter *waiter_at(list_link *link) {
    return container_of(link, waiter, link);
}

/* Claims the oldest waiter, or returns NULL. */
static inline waiter *waiter_claim(list_link *queue) {
    if (list_is_empty(queue))
        return NULL;
    /* Both are probably in another core's cache, and this overlaps the two transfers. */
    waiter *first = waiter_at(queue->next);
    prefetch_for_write(&first->link);
    prefetch_for_write(&first->latch);
    list_pop(queue);
    return first;
}

/* Waiters that have been claimed and are still to be woken, oldest first. */
typedef struct wake_list {
    waiter *first;
    waiter *last;
} wake_list;

void wake_list_claim(wake_list *list, waiter *queued, int result);
void wake_list_claim_all(wake_list *list, list_link *queue, int result);
/* Call it after unlocking. */
void wake_list_wake(wake_list *list);

__attribute__((cold)) int waiter_give_up(waiter *self, lock *guard, int status);

/* `self` is in a queue under `guard`, which this releases. Returns the claimer's result, or the
 * latch's failure, or -EAGAIN for DEADLINE_TRY. */
static inline int waiter_wait(waiter *self, lock *guard, rouse_deadline deadline) {
    if (unlikely(deadline.at == DEADLINE_TRY.at)) {
        list_remove(&self->link);
        lock_release(guard);
        return error_fixed(-EAGAIN, "the call would have had to wait");
    }
    lock_release(guard);
    if (unlikely(deadline.at == DEADLINE_UNCANCELLABLE.at)) {
        latch_await(&self->latch);
        return self->result;
    }
    int status = latch_wait(&self->latch, deadline);
    return likely(status == 0) ? self->result : waiter_give_up(self, guard, status);
}

#endif
