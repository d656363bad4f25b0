#include "runtime/driver/time.h"

#include "runtime/driver/park.h"
#include "trace/record/emit.h"

static uint64_t tick_at_or_after(int64_t time) {
    return time > 0 ? (uint64_t)(time - 1) / TICK_NS + 1 : 0;
}

static int64_t time_of(uint64_t tick) {
    return tick > INT64_MAX / TICK_NS ? INT64_MAX : (int64_t)tick * TICK_NS;
}

static int64_t next_timer(const driver *stack) {
    return stack->timers.count ? time_of(wheel_next(&stack->timers)) : INT64_MAX;
}

static void publish_timers(driver *stack) {
    rec_thread *trace = stack->config.trace;
    trace->timers = stack->timers.count;
    trace->next_timer = driver_is_paused(stack) ? INT64_MAX : next_timer(stack);
}

void time_init(driver *stack) {
    wheel_init(&stack->timers, (uint64_t)driver_read_clock(stack) / TICK_NS);
    if (stack->config.start_paused)
        driver_pause_clock(stack);
    publish_timers(stack);
}

int driver_timer_start(driver *stack, timer_entry *timer, int64_t deadline) {
    if (unlikely(!stack->config.enable_time)) {
        timer->link.next = NULL;
        return driver_require_time(stack);
    }
    wheel_insert(&stack->timers, timer, tick_at_or_after(deadline));
    rec_thread *trace = stack->config.trace;
    trace->timers = stack->timers.count;
    if (deadline < trace->next_timer)
        publish_timers(stack);
    TRACE_STEP(trace, timer_set, (uintptr_t)timer, (uint64_t)deadline);
    return 0;
}

void driver_timer_stop(driver *stack, timer_entry *timer) {
    if (!timer->link.next)
        return;
    wheel_remove(&stack->timers, timer);
    rec_thread *trace = stack->config.trace;
    trace->timers = stack->timers.count;
    if (time_of(timer->tick) <= trace->next_timer || !trace->timers)
        publish_timers(stack);
}

static void park_paused(driver *stack, int64_t deadline) {
    int64_t next = next_timer(stack);
    bool may_jump = next != INT64_MAX && atomic_load(&stack->clock_holds) == 0;
    if (!may_jump && next > driver_now(stack))
        park_until(stack, deadline);
    else if (park_until(stack, 0) == ENDED_TIMEOUT && atomic_load(&stack->clock_holds) == 0)
        driver_set_clock(stack, next);
}

void time_park(driver *stack, int64_t deadline) {
    if (unlikely(driver_is_paused(stack))) {
        park_paused(stack, deadline);
        return;
    }
    int64_t next = stack->config.trace->next_timer = next_timer(stack);
    park_until(stack, next < deadline ? next : deadline);
}

void time_dispatch(driver *stack) {
    if (!stack->timers.count)
        return;
    int64_t now = driver_read_clock(stack);
    int64_t next = next_timer(stack);
    if (now < next)
        return;
    wheel_advance(&stack->timers, (uint64_t)now / TICK_NS);
    uint32_t fired = 0;
    for (timer_entry *timer; (timer = wheel_pop(&stack->timers)); fired++)
        timer->waker.wake(&timer->waker);
    publish_timers(stack);
    if (fired)
        TRACE(stack->config.trace, timers_fired, fired, (uint64_t)(now - next));
}

void driver_pause_clock(driver *stack) {
    if (driver_is_paused(stack))
        return;
    /* On a tick, so that sleeps of whole milliseconds take exactly that long. */
    stack->now = time_of(tick_at_or_after(monotonic_ns()));
    atomic_store(&stack->paused, true);
    publish_timers(stack);
}

void driver_set_clock(driver *stack, int64_t time) {
    if (time > stack->now)
        stack->now = time;
}

void driver_hold_clock(driver *stack) {
    atomic_fetch_add(&stack->clock_holds, 1);
}

void driver_release_clock(driver *stack) {
    atomic_fetch_sub(&stack->clock_holds, 1);
}
