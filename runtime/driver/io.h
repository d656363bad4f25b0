/* The I/O layer: an edge-triggered epoll instance, and the eventfd that interrupts it. */
#ifndef ROUSE_DRIVER_IO_H
#define ROUSE_DRIVER_IO_H

#include "runtime/driver/driver.h"
#include "trace/record/emit.h"

/* One descriptor in one driver. Embed it. Neither callback may wait or run user code. */
typedef struct io_watch {
    /* Runs on the worker, with epoll's event bits. It may still run after io_watch_stop. */
    void (*ready)(struct io_watch *self, uint32_t events);
    /* Runs after io_watch_stop, when no event can name the watch any more. */
    void (*release)(struct io_watch *self);
    int fd;
    bool is_signal;
    uint32_t interest; /* 0 until it is started */
    driver_remote *remote;
    struct io_watch *next_retired;
} io_watch;

/* Starts the watch, or adds to its interest. What is ready already is reported as an edge. */
int io_watch_start(driver *stack, io_watch *watch, uint32_t interest);
/* From any thread, once, for a started watch whose descriptor is still open. Returns false if the
 * driver is gone: `release` will then not run, and the watch is the caller's again. */
bool io_watch_stop(io_watch *watch);

/* A busy worker polls for events only while somebody waits for one. */
static inline void io_count_waiters(driver *stack, int change) {
    stack->io_waiters += (uint32_t)change;
    RECORD_SET(stack->config.trace->descriptors, stack->io_waiters);
}

int io_init(driver *stack);
void io_destroy(driver *stack);
/* Takes up to `most` events, waiting until a monotonic deadline: 0 not at all, INT64_MAX for ever.
 * Gives ENDED_SPURIOUS for an interruption, which io_interrupt is too. */
trace_ended io_wait(driver *stack, int64_t deadline, unsigned most);
void io_interrupt(driver *stack);
void io_dispatch(driver *stack);

#endif
