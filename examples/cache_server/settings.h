/* The configuration. Each worker holds a reference to it, so reading it takes no lock, and a reload
 * is a broadcast that swaps those references. The old one goes with the last worker to let go. */
#ifndef CACHE_SETTINGS_H
#define CACHE_SETTINGS_H

#include <rouse/rouse.h>

#include <stdatomic.h>

typedef struct settings {
    atomic_uint references;
    unsigned generation; /* 1 at the start, and one more for each reload */
    long long max_keys;
    long long max_request_bytes;
    long long idle_seconds; /* before a silent client is dropped */
} settings;

/* This worker's. A reload may replace it whenever the task suspends. */
extern _Thread_local settings *current_settings;

/* Reads lines such as "max-keys 1000" from `path`, if it is not NULL, and gives the result to every
 * worker. After a failure, which it prints, the workers keep what they had. */
bool settings_load(rouse_pool *pool, const char *path);

/* The pool's on_thread_exit hook. */
void settings_drop(void *unused, unsigned index);

#endif
