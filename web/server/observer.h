/* The server's reads of its source, and the ones that it keeps. Only the server's thread uses it.
 *
 * A busy recorder overwrites its events within moments, so whatever a person wants to study must
 * be copied first: when the dashboard is paused, and when a finding appears. */
#ifndef ROUSE_WEB_SERVER_OBSERVER_H
#define ROUSE_WEB_SERVER_OBSERVER_H

#include "trace/diagnose/diagnose.h"
#include "web/server/lanes.h"
#include "web/server/server.h"

#include <pthread.h>
#include <time.h>

typedef struct snapshot {
    unsigned references;
    uint64_t id; /* non-zero if it is kept, so that a client may ask for it again */
    int64_t taken_at, used_at;
    int64_t end; /* the time up to which its events were read */
    capture *cap;
    diagnosis found; /* only of a sample */
    bool indexing;   /* `indexer` owns `lanes` until it has been joined */
    pthread_t indexer;
    lanes *lanes; /* see snapshot_lanes */
} snapshot;

snapshot *snapshot_retain(snapshot *held);
void snapshot_release(snapshot *held);
const lanes *snapshot_lanes(snapshot *held); /* NULL if there is no memory */

typedef struct observer observer;

/* Takes over `input`, even if it fails and returns NULL. */
observer *observer_create(server_input input, int64_t threshold_ns);
void observer_destroy(observer *self);
/* Starts to index a fixed capture on another thread, while the browser loads the page. */
void observer_prepare(observer *self);
bool observer_is_live(const observer *self);

typedef enum {
    LOOK_STATE,  /* no events or findings; always fresh */
    LOOK_SAMPLE, /* with tasks, broadcasts and findings; may be a moment old */
    LOOK_RECENT, /* with the latest events; likewise */
    LOOK_KEEP,   /* with many events, and kept */
    LOOK_ALL,    /* for a download */
} look;

/* The result lasts until the next call, unless it is retained. NULL on failure. */
snapshot *observer_look(observer *self, look kind);
const char *observer_error(const observer *self);

/* The memory that the detail frozen for findings takes now. */
size_t observer_frozen_bytes(const observer *self);

/* Each of these is NULL if there is none. */
snapshot *observer_last_sample(observer *self);
snapshot *observer_kept(observer *self, uint64_t id);
const snapshot *observer_frozen(const observer *self, const finding *of);

/* Frees what nobody has asked for in a while. */
void observer_tidy(observer *self);

int64_t clock_ns(clockid_t clock);

#endif
