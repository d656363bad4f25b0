/* A descriptor that any task, job or thread can wait on.
 *
 * Each worker with a waiting task watches it in its own epoll instance, and keeps watching between
 * waits, so a wait costs no system call of its own. Jobs and plain threads use poll. */
#ifndef ROUSE_TASK_DESCRIPTOR_H
#define ROUSE_TASK_DESCRIPTOR_H

#include "runtime/base/lock.h"
#include "runtime/driver/list.h"
#include "trace/events.h"

#include <rouse/io.h>

typedef enum descriptor_kind {
    DESCRIPTOR_TCP,
    DESCRIPTOR_SOCKET,
    DESCRIPTOR_PIPE,
    DESCRIPTOR_FILE,
    DESCRIPTOR_OTHER,
    DESCRIPTOR_BORROWED /* closing the handle leaves it open */
} descriptor_kind;

struct rouse_io {
    int fd;
    descriptor_kind kind;
    _Atomic bool exhausted; /* the latest accept ran out of descriptors or memory */

    lock guard; /* for the rest, and for the watches */
    bool closed;
    unsigned references; /* keep the memory: the owner, each call and each watch */
    unsigned holds;      /* keep the descriptor open: the owner, and each call not suspended */
    int closing_fd;      /* an eventfd that interrupts poll; -1 until a thread first waits */
    list_link watches;
};

/* From an attempt: like -EAGAIN, for a shortage whose end the kernel does not announce. */
#define ATTEMPT_LATER (-ERESTART)

/* Embed it, with the call's arguments. */
typedef struct operation {
    /* Tries without waiting. Returns a negative errno, with a message unless it is -EAGAIN. */
    ssize_t (*attempt)(struct operation *self, rouse_io *io);
    uint32_t interest; /* POLLIN, POLLOUT or both */
    trace_wait wait;
    bool drained; /* set by an attempt that succeeded, if another would give -EAGAIN */
} operation;

/* `fd` is non-blocking already. After a failure it is still the caller's. */
int descriptor_wrap(rouse_io **io, int fd, descriptor_kind kind);

/* Repeats the attempt, waiting in between, until it gives something other than -EAGAIN. */
ssize_t descriptor_perform(rouse_io *io, operation *call, rouse_deadline deadline);

/* The pause that follows ATTEMPT_LATER. It needs no enable_time unless a deadline lies ahead. */
int descriptor_pause(rouse_deadline deadline);

/* Turns a system call's result into an attempt's. */
ssize_t attempt_result(ssize_t result, const char *what);

/* 0, unless the caller is a task in a pool without enable_io. */
int descriptor_require_io(void);

#endif
