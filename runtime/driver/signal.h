/* The signal layer: turns signals into readable descriptors, for the I/O layer under it.
 *
 * Dispositions belong to the process, so this layer does too, and any thread may call it. It uses
 * a handler, because a signalfd works only if every thread of the host blocks the signal. */
#ifndef ROUSE_DRIVER_SIGNAL_H
#define ROUSE_DRIVER_SIGNAL_H

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

typedef struct subscription {
    struct subscription *_Atomic next;
    uint64_t wanted; /* bit N - 1 stands for signal N */
    _Atomic uint64_t pending;
    _Atomic int last_taken;
    int fd; /* an eventfd, written after a bit is set in `pending` */
    unsigned generation;
} subscription;

int signal_subscribe(subscription *self, const int *numbers, size_t count);
void signal_unsubscribe(subscription *self);

/* Returns a pending signal; -EAGAIN; or, with a message, -ECHILD across a fork. */
int signal_take(subscription *self);

#endif
