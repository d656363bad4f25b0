#include "runtime/driver/remote.h"

#include <stdlib.h>
#include <unistd.h>

driver_remote *remote_create(struct driver *stack) {
    driver_remote *remote = malloc(sizeof *remote);
    if (remote)
        *remote = (driver_remote){.references = 1, .process = getpid(), .stack = stack};
    return remote;
}

driver_remote *remote_retain(driver_remote *remote) {
    atomic_fetch_add(&remote->references, 1);
    return remote;
}

void remote_release(driver_remote *remote) {
    if (atomic_fetch_sub(&remote->references, 1) == 1)
        free(remote);
}

struct driver *remote_enter(driver_remote *remote) {
    /* A forked child shares the parent's epoll instance, and may have inherited a held lock. */
    if (remote->process != getpid())
        return NULL;
    lock_acquire(&remote->guard);
    struct driver *stack = remote->stack;
    if (!stack)
        lock_release(&remote->guard);
    return stack;
}

void remote_leave(driver_remote *remote) {
    lock_release(&remote->guard);
}
