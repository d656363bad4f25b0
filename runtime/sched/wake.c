/* The waker's side of the protocol. sleep.c has the sleeper's. */
#include "runtime/sched/counters.h"

/* The caller has cleared is_blocked, which was `state`. */
static void wake(worker *target, rec_thread *self, uint32_t state, uint64_t broadcast) {
    rec_marks *marks = &target->trace->marks;
    RECORD_SET(marks->woken_broadcast, broadcast);
    RECORD_SET(marks->woken_at, self->now);
    if (state == WORKER_BLOCKED_APART) {
        futex_wake(&target->is_blocked, 1);
    } else {
        pause_point(ROUSE_POINT_RECOUNT, target->index);
        target->pool->counters += COUNTERS_SEARCHER - COUNTERS_SLEEPER;
        pause_point(ROUSE_POINT_UNPARK, target->index);
        if (!fault_is_on(ROUSE_FAULT_UNPARK, target->index))
            driver_unpark(&target->driver, self);
    }
    record_clock(self);
}

static void record_notify(worker *target, rec_thread *self, trace_reason reason, uint64_t broadcast,
                          bool was_blocked) {
    rec_marks *marks = &target->trace->marks;
    RECORD_SET(marks->notified_at, self->now);
    RECORD_SET(marks->notified_broadcast, broadcast);
    RECORD_SET(marks->notified_by, self->tid);
    RECORD_SET(marks->notified_reason, (uint8_t)reason);
    RECORD_SET(marks->notified_was_blocked, was_blocked);
    TRACE(self, notify_worker_latch_is_set, broadcast, target->pool->id, target->index, reason,
          was_blocked);
}

void notify_worker_latch_is_set(worker *target, rec_thread *self, trace_reason reason,
                                uint64_t broadcast) {
    fence_after_swap(); /* The push before is_blocked; pairs with the fence in block. */
    pause_point(ROUSE_POINT_NOTIFY, target->index);
    if (fault_is_on(ROUSE_FAULT_NOTIFY, target->index))
        return;
    uint32_t state = target->is_blocked;
    if (state != WORKER_AWAKE) {
        state = atomic_exchange(&target->is_blocked, WORKER_AWAKE);
        record_clock(self);
    }
    record_notify(target, self, reason, broadcast, state != WORKER_AWAKE);
    if (state != WORKER_AWAKE)
        wake(target, self, state, broadcast);
}

/* The lowest sleeper, so that a light load keeps to the same few warm workers. */
__attribute__((cold, noinline)) static void wake_any(rouse_pool *pool, rec_thread *self) {
    for (worker *target = pool->workers; target < pool->workers + pool->threads; target++) {
        uint32_t state = WORKER_BLOCKED;
        if (target->is_blocked != state)
            continue;
        pause_point(ROUSE_POINT_NOTIFY, target->index);
        if (fault_is_on(ROUSE_FAULT_NOTIFY, target->index))
            return;
        if (atomic_compare_exchange_strong(&target->is_blocked, &state, WORKER_AWAKE)) {
            record_clock(self);
            record_notify(target, self, REASON_NEW_WORK, 0, true);
            wake(target, self, state, 0);
            return;
        }
    }
}

void sleep_new_work(rouse_pool *pool, rec_thread *self) {
    fence_after_swap(); /* The work before the counters; pairs with block and stop_looking. */
    pause_point(ROUSE_POINT_PUBLISH, 0);
    if (counters_need_wake(counters_flip_jec(pool, 0)))
        wake_any(pool, self);
}
