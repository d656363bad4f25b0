/* The call stacks of another process's threads. */
#ifndef ROUSE_TRACE_READ_STACKS_H
#define ROUSE_TRACE_READ_STACKS_H

#include "trace/read/symbols.h"

#define STACKS_MAX_FRAMES 128

/* Appends the stack of one thread of a live capture to its `stacks`; symbols_resolve then names the
 * frames. Returns 0, -EPERM where the kernel forbids it, -ESRCH if the thread is gone, -ETIMEDOUT
 * if it cannot be stopped, or -ENOMEM. */
int stacks_take(symbols *cache, capture *cap, const cap_thread *thread, read_error *error);

#endif
