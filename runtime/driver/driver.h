/* One worker's driver stack, as the scheduler sees it: time over process over signal over I/O, or
 * time over the futex parker. Only the owning worker may call these, except where noted. */
#ifndef ROUSE_DRIVER_DRIVER_H
#define ROUSE_DRIVER_DRIVER_H

#include "runtime/driver/remote.h"
#include "runtime/driver/wheel.h"
#include "trace/record/state.h"
#include "trace/record/ticks.h"

typedef struct driver_config {
    bool enable_io;
    bool enable_time;
    bool start_paused;
    unsigned nevents;
    unsigned nevents_busy;
    unsigned worker;
    rec_thread *trace; /* the owning worker's slot */
} driver_config;

/* A waker that another thread asks the worker to run. */
typedef struct driver_mail {
    waker waker;
    struct driver_mail *next;
} driver_mail;

typedef struct driver {
    /* What other threads use. */
    alignas(64) _Atomic uint32_t parker; /* trace_parker */
    _Atomic uint32_t clock_holds;
    driver_mail *_Atomic inbox;

    /* What hardly changes after driver_init. */
    alignas(64) driver_config config;
    driver_remote *remote; /* NULL if neither I/O nor time is enabled */
    int epoll_fd;          /* -1 without I/O */
    int wake_fd;
    _Atomic bool paused;

    /* The owner's. */
    alignas(64) uint32_t io_waiters;
    uint32_t undispatched; /* how many of `events` the latest wait filled */
    struct epoll_event *events;
    list_link orphans;
    int64_t now; /* the latest reading of the clock, which is the clock once it is paused */
    wheel timers;
} driver;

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

/* From any thread, which must then notify the worker. */
void driver_post(driver *stack, driver_mail *mail);

/* For the last look: whether another thread has left timer changes in the inbox. */
static inline bool driver_has_mail(const driver *stack) {
    return atomic_load(&stack->inbox) != NULL;
}

/* Whether a poll could find anything: timers, descriptors, mail, or watches to release. */
static inline bool driver_is_serving(const driver *stack) {
    return stack->timers.count || stack->io_waiters || driver_has_mail(stack) ||
           (stack->remote && atomic_load(&stack->remote->retired));
}

/* From any thread, whose slot is `self`. An unpark before a park makes that park return at once. */
void driver_unpark(driver *stack, rec_thread *self);

static inline bool driver_is_paused(const driver *stack) {
    return atomic_load(&stack->paused);
}

/* The time that deadlines refer to: monotonic, or the paused clock. */
static inline int64_t driver_now(const driver *stack) {
    return unlikely(driver_is_paused(stack)) ? stack->now : monotonic_ns();
}

/* The same, and remembers the reading. */
static inline int64_t driver_read_clock(driver *stack) {
    return stack->now = driver_now(stack);
}

/* Whether the latest reading of the clock had reached `time`. It may miss a time that has just
 * passed, and a timer for that fires at the next tick. */
static inline bool driver_has_seen(const driver *stack, int64_t time) {
    return time <= stack->now;
}

/* Stops the clock for good, at the next tick. */
void driver_pause_clock(driver *stack);
/* Moves a paused clock forward to `time`. The next dispatch fires what became due. */
void driver_set_clock(driver *stack, int64_t time);
/* From any thread. While anything holds it, a paused clock does not advance by itself. Whoever
 * releases a hold must also make the worker look again. */
void driver_hold_clock(driver *stack);
void driver_release_clock(driver *stack);

/* A timer that the caller embeds, with the member `waker waker`. Starting gives -ENOTSUP, with a
 * message that names enable_time, if there is no time layer. Stopping is harmless after it fired.
 */
int driver_timer_start(driver *stack, timer_entry *timer, int64_t deadline);
void driver_timer_stop(driver *stack, timer_entry *timer);

/* Each gives 0, or -ENOTSUP with a message that names the option to set. */
int driver_require_time(const driver *stack);
int driver_require_io(const driver *stack);

#endif
