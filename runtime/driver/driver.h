/* One worker's driver stack, as the scheduler sees it: time over process over signal over I/O, or
 * time over the futex parker. Only the owning worker may call these, except where noted. */
#ifndef ROUSE_DRIVER_DRIVER_H
#define ROUSE_DRIVER_DRIVER_H

#include "runtime/driver/waker.h"
#include "trace/record/state.h"

#include <stdbool.h>

typedef struct driver_config {
    bool enable_io;
    bool enable_time;
    bool start_paused;
    unsigned nevents;
    unsigned nevents_busy;
    unsigned worker;
    rec_thread *trace; /* the owning worker's slot */
} driver_config;

typedef struct driver driver;

/* The pool's creator and destroyer call these, while the worker is not running. */
int driver_init(driver *stack, const driver_config *config);
void driver_destroy(driver *stack);

/* Goes down the stack and sleeps until an unpark, an event, a timer, or the monotonic `deadline`
 * (INT64_MAX for none). Runs no waker: driver_dispatch must follow. Leaves trace->now current. */
void driver_park(driver *stack, int64_t deadline);
/* Comes up the stack and runs the wakers of what is ready, due, or in the inbox. */
void driver_dispatch(driver *stack);
/* Looks for events without sleeping, and dispatches. Nearly free when there is nothing to serve. */
void driver_poll(driver *stack);

/* Whether a poll could find anything: there are timers, descriptors or mail. */
bool driver_is_serving(const driver *stack);
/* For the last look: whether another thread has left timer changes in the inbox. */
bool driver_has_mail(const driver *stack);

/* From any thread, whose slot is `self`. An unpark before a park makes that park return at once. */
void driver_unpark(driver *stack, rec_thread *self);

/* The time that deadlines refer to: monotonic, or the paused clock. */
int64_t driver_now(const driver *stack);
bool driver_is_paused(const driver *stack);
/* From any thread. While anything holds it, a paused clock does not advance by itself. Whoever
 * releases a hold must also make the worker look again. */
void driver_hold_clock(driver *stack);
void driver_release_clock(driver *stack);

/* A timer that the caller embeds, with the member `waker waker`. Starting gives -ENOTSUP, with a
 * message that names enable_time, if there is no time layer. Stopping is harmless after it fired. */
typedef struct timer_entry timer_entry;
int driver_timer_start(driver *stack, timer_entry *timer, int64_t deadline);
void driver_timer_stop(driver *stack, timer_entry *timer);

#endif
