/* Time, statuses and errors, which every other header uses.
 *
 * The library returns 0 or a negative errno. Work fails by returning anything but 0; its siblings
 * still run, and the waiter gets the first failure in the order that each call states. A panic
 * outranks other failures and brings its message along. */
#ifndef ROUSE_BASE_H
#define ROUSE_BASE_H

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define ROUSE_API extern "C" __attribute__((visibility("default")))
#else
#define ROUSE_API extern __attribute__((visibility("default")))
#endif

#define ROUSE_EPANIC (-5001)  /* the work called rouse_panic */
#define ROUSE_ENOTRUN (-5002) /* the work never started; rouse_last_error says why */

typedef struct rouse_pool rouse_pool;
typedef int (*rouse_fn)(void *arg);

/* Nanoseconds: a duration, or an instant of rouse_now's clock. */
typedef int64_t rouse_time;
#define ROUSE_US(n) ((rouse_time)((n)*INT64_C(1000)))
#define ROUSE_MS(n) ((rouse_time)((n)*INT64_C(1000000)))
#define ROUSE_SEC(n) ((rouse_time)((n)*INT64_C(1000000000)))

/* Its own type, so that passing a duration by mistake does not compile. */
typedef struct {
    rouse_time at;
} rouse_deadline;

#ifdef __cplusplus
#define ROUSE_FOREVER (rouse_deadline{INT64_MAX})
#else
#define ROUSE_FOREVER ((rouse_deadline){INT64_MAX})
#endif

/* CLOCK_MONOTONIC, or the pool's clock inside a pool that has paused it. */
ROUSE_API rouse_time rouse_now(void);
ROUSE_API rouse_deadline rouse_at(rouse_time time);
ROUSE_API rouse_deadline rouse_after(rouse_time duration); /* saturates at ROUSE_FOREVER */

/* `return rouse_panic("bad row %d", row);` fails the work with ROUSE_EPANIC. Nothing unwinds. */
ROUSE_API int rouse_panic(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The last failure of the calling task or thread, in words. Valid until its next failure. */
ROUSE_API const char *rouse_last_error(void);

#endif
