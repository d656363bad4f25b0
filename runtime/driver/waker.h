/* All that a driver knows of whoever waits on it. */
#ifndef ROUSE_DRIVER_WAKER_H
#define ROUSE_DRIVER_WAKER_H

#include <stddef.h>

/* Embed it, and get back to the embedding struct with container_of. */
typedef struct waker {
    void (*wake)(struct waker *self);
} waker;

#define container_of(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

#endif
