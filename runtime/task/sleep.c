/* Sleeps and intervals. A sleep is a wait for a latch that nobody sets. */
#include "runtime/base/error.h"
#include "runtime/sched/worker.h"
#include "runtime/task/context.h"

#include <rouse/time.h>

#include <stdlib.h>

int rouse_sleep_until(rouse_deadline deadline) {
    int status = task_checkpoint();
    /* Even for a time that has passed, so that a short sleep does not fail only now and then. */
    if (status == 0 && this_thread.task && deadline.at != INT64_MAX)
        status = driver_require_time(&this_thread.worker->driver);
    if (status != 0)
        return status;
    /* A timeout is this call's success, so the caller's last failure must survive it. */
    last_error *error = error_of_task ? error_of_task : &error_of_thread;
    int code = error->code;
    const char *fixed = error->fixed;

    latch never;
    latch_init(&never, WAIT_SLEEP, 0);
    status = latch_wait(&never, deadline);
    if (status != -ETIMEDOUT)
        return status;
    error->code = code;
    error->fixed = fixed;
    return 0;
}

int rouse_sleep(rouse_time duration) {
    return rouse_sleep_until(rouse_after(duration));
}

struct rouse_interval {
    rouse_time period;
    rouse_time due;
    rouse_missed_ticks policy;
};

static rouse_time saturating_add(rouse_time time, rouse_time duration) {
    return duration > INT64_MAX - time ? INT64_MAX : time + duration;
}

int rouse_interval_create(rouse_interval **interval, rouse_time period, rouse_missed_ticks policy) {
    if (!interval || period <= 0 || (unsigned)policy > ROUSE_MISSED_SKIP)
        return error_fixed(-EINVAL, "an interval needs somewhere to be stored, a period above zero "
                                    "and a ROUSE_MISSED_ policy");
    if (!(*interval = malloc(sizeof **interval)))
        return error_fixed(-ENOMEM, "no memory for an interval");
    **interval = (rouse_interval){period, rouse_after(period).at, policy};
    return 0;
}

static rouse_time next_due(const rouse_interval *interval, bool came_late) {
    rouse_time now = rouse_now();
    rouse_time late = now - interval->due;
    /* Waking a little after the tick is normal, and must not make the schedule drift. */
    if (interval->policy == ROUSE_MISSED_BURST || (!came_late && late < interval->period))
        return saturating_add(interval->due, interval->period);
    if (interval->policy == ROUSE_MISSED_DELAY)
        return saturating_add(now, interval->period);
    return saturating_add(now, interval->period - late % interval->period);
}

int rouse_interval_tick(rouse_interval *interval, rouse_deadline deadline, rouse_time *due) {
    if (!interval)
        return error_fixed(-EINVAL, "the interval is NULL");
    bool came_late = rouse_now() > interval->due;
    bool in_time = came_late || interval->due <= deadline.at;
    int status = rouse_sleep_until(in_time ? rouse_at(interval->due) : deadline);
    if (status != 0)
        return status;
    if (!in_time)
        return error_fixed(-ETIMEDOUT, "the deadline came before the interval's next tick");
    if (due)
        *due = interval->due;
    interval->due = next_due(interval, came_late);
    return 0;
}

void rouse_interval_destroy(rouse_interval *interval) {
    free(interval);
}
