/* Calls that block in the kernel, such as file I/O, kept off the workers. */
#ifndef ROUSE_BLOCKING_H
#define ROUSE_BLOCKING_H

#include <rouse/base.h>

/* Runs fn on one of the max_blocking_threads of the caller's pool, and returns its status. Threads
 * start on demand and end after ten idle seconds; when all are busy, calls queue in order. A job or
 * a plain thread would block anyway, so it just calls fn.
 *
 * The deadline and cancellation apply until fn starts, and give ROUSE_ENOTRUN. Once started, fn is
 * awaited, so it may borrow the caller's data. */
ROUSE_API int rouse_blocking(rouse_fn fn, void *arg, rouse_deadline deadline);

#endif
