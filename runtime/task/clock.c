/* The paused clock's controls. */
#include "runtime/driver/time.h"
#include "runtime/sched/pool.h"

#include <rouse/time.h>

int rouse_clock_pause(void) {
    worker *self = this_thread.worker;
    if (!self || !self->pool->config.use_current_thread)
        return error_fixed(-EPERM, "only a task or job of a pool with use_current_thread can pause "
                                   "its clock");
    int status = driver_require_time(&self->driver);
    if (status == 0)
        driver_pause_clock(&self->driver);
    return status;
}

typedef struct marker {
    timer_entry entry;
    latch reached;
} marker;

static void reach(waker *due) {
    latch_set(&container_of(due, marker, entry.waker)->reached);
}

/* Timers fire on the worker's stack, so a task queues one of its own behind those that are due. */
static void await_due_timers(driver *stack) {
    marker last = {.entry.waker.wake = reach};
    latch_init(&last.reached, WAIT_SLEEP, 0);
    rouse_time now = driver_now(stack);
    driver_timer_start(stack, &last.entry, now - now % TICK_NS);
    latch_await(&last.reached);
}

int rouse_clock_advance(rouse_time duration) {
    worker *self = this_thread.worker;
    if (!self || !driver_is_paused(&self->driver))
        return error_fixed(-EPERM, "the caller's clock is not paused; set start_paused, or call "
                                   "rouse_clock_pause inside the pool");
    rouse_time target = rouse_after(duration).at;
    if (duration < 0 || target == INT64_MAX)
        return error_fixed(-EINVAL, "a clock advances only forward, and only by a finite time");
    driver_set_clock(&self->driver, target);
    if (this_thread.task)
        await_due_timers(&self->driver);
    else if (!self->isolation)
        driver_poll(&self->driver);
    return 0;
}
