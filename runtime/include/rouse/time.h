/* Sleeps, intervals, callback timers and the paused clock.
 *
 * Nothing here ends early. In a task, and for timers, deadlines round up to a millisecond and the
 * pool needs enable_time. A job or a plain thread that sleeps just blocks. */
#ifndef ROUSE_TIME_H
#define ROUSE_TIME_H

#include <rouse/base.h>

/* 0, or in a task -ECANCELED or -ENOTSUP. */
ROUSE_API int rouse_sleep(rouse_time duration);
ROUSE_API int rouse_sleep_until(rouse_deadline deadline);

/* Ticks that do not drift, for one caller at a time.
 *
 *     while (rouse_interval_tick(interval, ROUSE_FOREVER, NULL) == 0)
 *         flush();
 */
typedef struct rouse_interval rouse_interval;

/* What follows a tick that the caller came too late for. That tick itself is given at once. */
typedef enum rouse_missed_ticks {
    ROUSE_MISSED_BURST, /* every missed tick, at once, until the schedule is caught up */
    ROUSE_MISSED_DELAY, /* a new schedule, which starts one period from now */
    ROUSE_MISSED_SKIP   /* the next tick of the old schedule that is still ahead */
} rouse_missed_ticks;

/* The first tick is one period from now. */
ROUSE_API int rouse_interval_create(rouse_interval **interval, rouse_time period,
                                    rouse_missed_ticks policy);
/* Waits for the next tick, and stores when it was due if `due` is not NULL. */
ROUSE_API int rouse_interval_tick(rouse_interval *interval, rouse_deadline deadline,
                                  rouse_time *due);
ROUSE_API void rouse_interval_destroy(rouse_interval *interval);

/* A callback that runs like a job on one worker: the creator's own, if it is in the pool. Any
 * thread may reset, cancel or destroy the timer, and so may the callback. It may outlive the pool.
 */
typedef struct rouse_timer rouse_timer;

/* A NULL pool is the caller's own. The timer is not yet set. */
ROUSE_API int rouse_timer_create(rouse_pool *pool, rouse_timer **timer, void (*fn)(void *arg),
                                 void *arg);
/* The callback runs once, at this deadline and at no earlier one. Once the pool begins to
 * shut down it runs no more, and once the pool is gone this gives -ESHUTDOWN. */
ROUSE_API int rouse_timer_reset(rouse_timer *timer, rouse_deadline deadline);

typedef enum rouse_timer_state {
    ROUSE_TIMER_IDLE,    /* it was not set, or its callback is over */
    ROUSE_TIMER_PENDING, /* it was set, and now the callback will not run */
    ROUSE_TIMER_RUNNING  /* the callback has been called and may still be running */
} rouse_timer_state;

/* Unsets the timer without waiting, and says what it found. */
ROUSE_API rouse_timer_state rouse_timer_cancel(rouse_timer *timer);
/* Also waits for a running callback, so `arg` may be freed next, unless the caller is that
 * callback or a job nested in it. */
ROUSE_API void rouse_timer_destroy(rouse_timer *timer);

/* For tests, inside a pool with use_current_thread and enable_time. A paused clock never resumes.
 * It jumps to the next timer whenever the worker is idle, unless a task or job is waiting for work
 * in another pool, or a task for a blocking call. */
ROUSE_API int rouse_clock_pause(void);
/* Moves the paused clock forward. The callbacks and sleeping tasks that it passes run first. */
ROUSE_API int rouse_clock_advance(rouse_time duration);

#endif
