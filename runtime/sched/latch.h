/* A latch is one wait that one other party ends. Every wait in the runtime is a latch, and the
 * latch makes it suit its caller: a plain thread blocks, a task suspends, and a job blocks its
 * worker or, when it waits for work, takes up other work.
 *
 * The waiter calls latch_init and hands the latch to at most one setter, who calls latch_set once.
 * The waiter may free it as soon as a wait returns 0. A waiter that gives up must either take the
 * latch back before any setter has claimed it, usually under a lock, or else call latch_await. */
#ifndef ROUSE_SCHED_LATCH_H
#define ROUSE_SCHED_LATCH_H

#include "runtime/base/lock.h"
#include "trace/events.h"

#include <rouse/base.h>

struct worker;

enum {
    LATCH_UNSET,
    LATCH_SLEEPING,
    LATCH_SET
};

typedef struct latch {
    _Atomic uint32_t state;
    uint8_t wait;              /* trace_wait */
    bool no_spin;              /* a thread that waits on it sleeps at once */
    _Atomic uint32_t tid;      /* the waiter's; valid once over_at is */
    uint64_t object;           /* what is awaited, for the trace: an address, an id, a descriptor */
    struct worker *worker;     /* whom to notify; NULL if the waiter sleeps on `state` itself */
    struct rouse_task *task;   /* the waiter, if it is a task */
    struct latch *next;        /* in the inbox of the task's worker */
    uint64_t *_Atomic over_at; /* where the setter dates the end of the wait, or NULL */
} latch;

/* Makes the calling thread, job or task the waiter. */
void latch_init(latch *wait, trace_wait kind, uint64_t object);
/* The same, for a wait on a pool's work. The owner of a current-thread pool drives its worker. */
void latch_init_on(latch *wait, rouse_pool *pool, trace_wait kind, uint64_t object);

/* From any thread. It never suspends or runs user code, but may make a system call, so call it
 * after releasing locks. Between tasks of one worker it costs no atomic instruction. */
void latch_set(latch *wait);

static inline bool latch_is_set(const latch *wait) {
    /* The setter's writes before the waiter's reads; pairs with the swap in latch_set. */
    return atomic_load_explicit(&wait->state, memory_order_acquire) == LATCH_SET;
}

/* Returns 0 once the latch is set, or else, with a message, -ETIMEDOUT; -ECANCELED in a cancelled
 * task; or -ENOTSUP in a task that has a deadline but no time driver. It may be called again. */
int latch_wait(latch *wait, rouse_deadline deadline);

/* Waits with no deadline and ignores cancellation. */
void latch_await(latch *wait);
/* Ignores cancellation, and returns whether the latch is set. A task needs the time driver. */
bool latch_await_until(latch *wait, int64_t deadline);

/* A deadline is on the caller's clock, but only a task can sleep by a paused one. */
int64_t monotonic_deadline(int64_t deadline);

/* The waiter is about to sleep or take up other work, so the setter should date the wait's end. */
static inline void latch_ask_for_date(latch *wait, uint64_t *over_at, uint32_t tid) {
    atomic_store_explicit(&wait->tid, tid, memory_order_relaxed);
    /* The frame and the tid before the pointer; pairs with the load in date_the_end. */
    atomic_store_explicit(&wait->over_at, over_at, memory_order_release);
}

/* A setter wakes the waiter only between these two. The first fails if the latch is set. */
static inline bool latch_fall_asleep(latch *wait) {
    uint32_t expected = LATCH_UNSET;
    return atomic_compare_exchange_strong(&wait->state, &expected, LATCH_SLEEPING);
}

static inline void latch_wake_up(latch *wait) {
    uint32_t expected = LATCH_SLEEPING;
    atomic_compare_exchange_strong(&wait->state, &expected, LATCH_UNSET);
}

#endif
