/* Waiting for signals.
 *
 *     rouse_signals_create(&signals, (int[]){SIGHUP, SIGTERM}, 2);
 *     while (rouse_signals_wait(signals, ROUSE_FOREVER) == SIGHUP)
 *         reload();
 *
 * While a signal has listeners, a handler takes the place of its disposition, and each listener
 * gets it. The earlier disposition comes back with the last of them, and in a forked child. Workers
 * block signals, so one of the program's own threads must leave them unblocked. */
#ifndef ROUSE_SIGNAL_H
#define ROUSE_SIGNAL_H

#include <rouse/base.h>

/* A listener. It belongs to no pool; a task that waits on it needs enable_io. */
typedef struct rouse_signals rouse_signals;

/* -EINVAL for a signal that cannot be caught, or that reports a fault in the running code. */
ROUSE_API int rouse_signals_create(rouse_signals **signals, const int *numbers, size_t count);
/* Returns a signal that has come since the listener was created or last returned it, or a negative
 * errno. Repeats in between count as one. */
ROUSE_API int rouse_signals_wait(rouse_signals *signals, rouse_deadline deadline);
/* Nobody may be waiting on it. NULL is ignored. */
ROUSE_API void rouse_signals_destroy(rouse_signals *signals);

#endif
