/* The parker is EMPTY, PARKED or NOTIFIED. Only the worker leaves NOTIFIED or enters PARKED, and an
 * unpark makes a system call only if it took the state from PARKED. Both sides swap, even when the
 * value stays the same, so a worker that consumes a notification sees what came before all of the
 * unparks that it stands for. */
#include "runtime/driver/park.h"

#include "runtime/base/fault.h"
#include "runtime/driver/io.h"

static trace_ended sleep_once(driver *stack, int64_t deadline) {
    pause_point(ROUSE_POINT_SYSCALL, stack->config.worker);
    if (stack->config.enable_io)
        return io_wait(stack, deadline, stack->config.nevents);
    bool in_time = deadline != 0 && futex_wait(&stack->parker, PARKER_PARKED, deadline);
    return in_time ? ENDED_SPURIOUS : ENDED_TIMEOUT;
}

static void trace_park(driver *stack, int64_t deadline, trace_parker previous) {
    rec_thread *trace = stack->config.trace;
    int64_t timeout = -1;
    if (deadline != INT64_MAX) {
        int64_t now = monotonic_ns();
        timeout = deadline > now ? deadline - now : 0;
    }
    trace->parked_at = trace->now;
    trace->park_deadline = deadline;
    trace->parks++;
    trace->parker = previous == PARKER_EMPTY ? PARKER_PARKED : PARKER_NOTIFIED;
    TRACE(trace, park, (uint64_t)timeout, trace->bottom, previous);
}

static void trace_park_end(driver *stack, trace_ended ended) {
    rec_thread *trace = stack->config.trace;
    trace->unparked_at = record_clock(trace);
    trace->park_ended = (uint8_t)ended;
    trace->parker = PARKER_EMPTY;
    TRACE(trace, park_end, ended, stack->undispatched);
}

trace_ended park_until(driver *stack, int64_t deadline) {
    record_clock(stack->config.trace);
    uint32_t previous = PARKER_EMPTY;
    atomic_compare_exchange_strong(&stack->parker, &previous, PARKER_PARKED);
    trace_park(stack, deadline, previous);

    /* A signal handler, or the late system call of an earlier unpark, does not end the park. */
    trace_ended ended = ENDED_SPURIOUS;
    if (previous == PARKER_EMPTY) {
        do
            ended = sleep_once(stack, deadline);
        while (ended == ENDED_SPURIOUS && atomic_load(&stack->parker) == PARKER_PARKED);
    }
    if (atomic_exchange(&stack->parker, PARKER_EMPTY) == PARKER_NOTIFIED)
        ended = ENDED_UNPARK;
    trace_park_end(stack, ended);
    return ended;
}

void driver_unpark(driver *stack, rec_thread *self) {
    rec_thread *target = stack->config.trace;
    RECORD_SET(target->marks.unparked_at, self->now);
    RECORD_SET(target->marks.unparked_by, self->tid);
    uint32_t previous = atomic_exchange(&stack->parker, PARKER_NOTIFIED);
    RECORD_SET(target->marks.unparked_previous, (uint8_t)previous);
    TRACE(self, unpark, target->pool, stack->config.worker, previous);
    if (previous != PARKER_PARKED)
        return;
    if (stack->config.enable_io)
        io_interrupt(stack);
    else
        futex_wake(&stack->parker, 1);
}
