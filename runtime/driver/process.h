/* The process layer: turns a child's end into a readable descriptor, for the I/O layer under it,
 * and reaps the children that nobody waits for. It names each child, so it never takes the host's.
 */
#ifndef ROUSE_DRIVER_PROCESS_H
#define ROUSE_DRIVER_PROCESS_H

#include "runtime/driver/driver.h"

#include <rouse/process.h>

typedef enum child_kind {
    CHILD_BY_PID,   /* pidfds are refused, so `exit_fd` is an eventfd that a thread writes */
    CHILD_BY_PIDFD, /* `exit_fd` is one */
    CHILD_LOST      /* the host reaped it before it was opened, so its pid may be anyone's */
} child_kind;

typedef struct child {
    pid_t pid;
    int exit_fd;
    child_kind kind;
} child;

/* From any thread, for a child that child_reap has not reaped. */
int child_open(child *self, pid_t pid);
int child_kill(const child *self, int number);
/* 0; -EAGAIN while it runs; or -ECHILD, without a message, if the host has reaped it. */
int child_reap(const child *self, bool is_orphan, rouse_exit *result);

/* Takes over the child and its descriptor. The worker reaps it on the way up from a park. With a
 * NULL `stack`, and once a driver is destroyed, a thread that ends with the child does. */
void process_adopt(driver *stack, child dropped);
void process_destroy(driver *stack);

#endif
