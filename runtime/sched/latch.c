#include "runtime/sched/latch.h"

#include "runtime/sched/pool.h"
#include "runtime/task/suspend.h"

static bool is_for_work(trace_wait kind) {
    return kind >= WAIT_JOIN && kind <= WAIT_BLOCKING;
}

/* Work nested on top of any other wait might need the waiter to go on first. */
static bool takes_up_work(trace_wait kind) {
    return kind >= WAIT_JOIN && kind <= WAIT_BROADCAST;
}

void latch_init(latch *wait, trace_wait kind, uint64_t object) {
    struct rouse_task *task = this_thread.task;
    atomic_init(&wait->state, LATCH_UNSET);
    atomic_init(&wait->over_at, NULL);
    wait->wait = (uint8_t)kind;
    wait->no_spin = false;
    wait->object = object;
    wait->worker = task || takes_up_work(kind) ? this_thread.worker : NULL;
    wait->task = task;
}

void latch_init_on(latch *wait, rouse_pool *pool, trace_wait kind, uint64_t object) {
    latch_init(wait, kind, object);
    wait->no_spin = pool->config.disable_spinning;
    if (unlikely(pool->owner == &this_thread) && !this_thread.worker)
        wait->worker = pool->workers;
}

static void date_the_end(const latch *wait, rec_thread *self) {
    uint64_t *over_at = atomic_load_explicit(&wait->over_at, memory_order_acquire);
    if (!over_at)
        return;
    RECORD_SET(*over_at, record_clock(self));
    TRACE(self, latch_set, wait->object, atomic_load_explicit(&wait->tid, memory_order_relaxed),
          wait->wait);
}

/* The latch may be gone as soon as this has swapped its state. */
static bool swap_to_set(latch *wait) {
    bool sleeping = atomic_exchange(&wait->state, LATCH_SET) == LATCH_SLEEPING;
    pause_point(ROUSE_POINT_LATCH_SET, 0);
    return sleeping;
}

__attribute__((noinline)) void latch_set(latch *wait) {
    prefetch_for_write(wait);
    if (wait->task) {
        task_set_latch(wait);
        return;
    }
    rec_thread *self = record_self();
    worker *waiter = wait->worker;
    record_waking(self);
    date_the_end(wait, self);
    if (!waiter) {
        if (swap_to_set(wait)) {
            futex_wake(&wait->state, 1); /* harmless if the address is somebody else's by now */
            record_clock(self);
        }
    } else {
        rouse_pool *pool = waiter->pool;
        pool_pin(pool);
        if (swap_to_set(wait))
            notify_worker_latch_is_set(waiter, self, REASON_LATCH, 0);
        pool_unpin(pool);
    }
    record_woke(self);
}

static void block_thread(latch *wait, rec_thread *self, uint64_t *over_at, int64_t deadline) {
    static _Thread_local spin_habit habit;
    spin spinning;
    spin_begin(&spinning, habit, !wait->no_spin, self->now);
    while (!latch_is_set(wait) && spin_once(&spinning, &self->now)) {
    }
    if (!latch_is_set(wait)) {
        latch_ask_for_date(wait, over_at, self->tid);
        if (latch_fall_asleep(wait)) {
            while (futex_wait(&wait->state, LATCH_SLEEPING, deadline) && !latch_is_set(wait)) {
            }
            latch_wake_up(wait);
        }
        record_clock(self);
    }
    spin_learn(&spinning, &habit, self->now);
}

int64_t monotonic_deadline(int64_t deadline) {
    const worker *self = this_thread.worker;
    if (deadline == INT64_MAX || !caller_has_paused_clock())
        return deadline;
    int64_t now = driver_now(&self->driver);
    if (deadline <= now)
        return 0;
    return __builtin_add_overflow(monotonic_ns(), deadline - now, &deadline) ? INT64_MAX : deadline;
}

static int wait_on_thread(latch *wait, int64_t deadline) {
    deadline = monotonic_deadline(deadline);
    if (deadline == INT64_MAX || deadline > monotonic_ns() || wait->worker) {
        bool drives = wait->worker && !this_thread.worker;
        rec_thread *previous = drives ? worker_enter(wait->worker) : NULL;
        rec_thread *self = record_self();
        trace_wait kind = wait->wait;
        uint64_t object = wait->object;
        record_clock(self);
        uint64_t *over_at = record_wait_begin(self, kind, object, deadline);
        if (wait->worker)
            worker_wait_until(wait->worker, wait, over_at, deadline);
        else
            block_thread(wait, self, over_at, deadline);
        /* A setter that comes after a timeout must not date a frame that is another's by then. */
        if (!latch_is_set(wait))
            wait->over_at = NULL;
        record_wait_end(self, kind, object);
        if (drives)
            worker_leave(wait->worker, previous);
    }
    return latch_is_set(wait) ? 0 : -ETIMEDOUT;
}

static int wait_as_caller(latch *wait, int64_t deadline, bool cancellable) {
    if (latch_is_set(wait))
        return 0;
    worker *self = this_thread.worker;
    bool holds_clock = caller_has_paused_clock() && is_for_work(wait->wait);
    if (holds_clock)
        driver_hold_clock(&self->driver);
    int result =
        wait->task ? task_wait(wait, deadline, cancellable) : wait_on_thread(wait, deadline);
    if (holds_clock)
        driver_release_clock(&self->driver);
    return result;
}

int latch_wait(latch *wait, rouse_deadline deadline) {
    int result = wait_as_caller(wait, deadline.at, true);
    return result == -ETIMEDOUT ? error_fixed(result, "the deadline passed") : result;
}

bool latch_await_until(latch *wait, int64_t deadline) {
    return wait_as_caller(wait, deadline, false) == 0;
}

void latch_await(latch *wait) {
    latch_await_until(wait, INT64_MAX);
}
