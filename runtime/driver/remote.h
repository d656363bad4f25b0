/* The part of a driver that outlives it. Descriptors and timers are the user's to release, from any
 * thread and even after their pool has gone, so they reach their driver only through this. */
#ifndef ROUSE_DRIVER_REMOTE_H
#define ROUSE_DRIVER_REMOTE_H

#include "runtime/base/lock.h"

#include <sys/types.h>

typedef struct driver_remote {
    lock guard;
    _Atomic uint32_t references;
    pid_t process;
    struct driver *stack;             /* NULL once it is destroyed; under `guard` */
    struct io_watch *_Atomic retired; /* pushed under `guard`; the owner takes them */
} driver_remote;

driver_remote *remote_create(struct driver *stack);
driver_remote *remote_retain(driver_remote *remote);
void remote_release(driver_remote *remote);

/* Returns the driver, which then stays alive, with its worker and pool, until remote_leave. Returns
 * NULL if it is destroyed, or belongs to the process that this one was forked from. */
struct driver *remote_enter(driver_remote *remote);
void remote_leave(driver_remote *remote);

#endif
