/* What the processes that decode a trace send to the one that builds its captures.
 *
 * Decoding is most of the work, and libbabeltrace2 has one thread. So each decoder is a child that
 * takes some of the trace's streams, and writes them to a pipe in order of time. An abort in the
 * library, which a damaged trace can cause, then also ends in an error and not in a crash. */
#ifndef ROUSE_TRACE_READ_LTTNG_WIRE_H
#define ROUSE_TRACE_READ_LTTNG_WIRE_H

#include "trace/read/capture.h"

#include <stdio.h>

/* The fields with which every event starts. */
typedef struct event_owner {
    uint32_t pid, tid;
    uint64_t lane; /* see trace/lttng/lane.h */
} event_owner;

#define WIRE_MAX_DECODERS 6 /* about as many as the builder can keep up with */

typedef enum {
    WIRE_EVENT,
    /* Each of these is followed by a wire_detail. */
    WIRE_PROCESS,
    WIRE_POOL,
    WIRE_THREAD,
    WIRE_TEXT,
    WIRE_OBJECT,
    WIRE_GAP,
    WIRE_END,
    WIRE_FAILURE,
} wire_type;

typedef struct wire_record {
    trace_event event; /* of a name, only its time */
    event_owner owner;
    uint64_t type; /* wire_type */
} wire_record;

/* What only the whole of some streams shows. */
typedef struct trace_extent {
    /* Each CPU has its own stream. All of them reach at least this far back and this far on. */
    int64_t whole_from, whole_to;
    int64_t wall_offset;
    char host[CAP_NAME_SIZE];
    bool recorded[EVENT_KINDS]; /* the session had enabled it */
} trace_extent;

typedef struct wire_detail {
    union {
        struct {
            int64_t slow_ns;
            cap_gap untraced;
        } process;
        cap_pool pool;
        uint32_t index; /* of a text */
        cap_module object;
        cap_gap gap;
        trace_extent end;
    };
    char text[1024]; /* a name, a path, or why the decoder failed */
} wire_detail;

static inline void wire_send(FILE *to, const wire_record *record, const wire_detail *detail) {
    fwrite_unlocked(record, sizeof *record, 1, to);
    if (detail)
        fwrite_unlocked(detail, sizeof *detail, 1, to);
}

#endif
