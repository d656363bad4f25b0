/* Reading a recorder: this process's, another's, or the file that a dead one left behind.
 *
 * A source never blocks the process that it reads and trusts nothing in its memory. One thread at a
 * time may use a source. Calls return 0, or a negative errno with words in `error`:
 *   -ESRCH    no such process       -ENOENT           not a rouse program, or no such file
 *   -EACCES   no permission         -EPROTONOSUPPORT  another version of the format
 *   -EBADMSG  damaged or truncated  -ENOMEM */
#ifndef ROUSE_TRACE_READ_SOURCE_H
#define ROUSE_TRACE_READ_SOURCE_H

#include "trace/read/capture.h"

#include <sys/types.h>

/* A recorder file starts with these 8 bytes. */
#define SOURCE_MAGIC "ROUSEREC"

typedef struct source source;

/* Until this process has a recorder, its captures are empty. */
int source_open_self(source **opened, read_error *error);
/* If the process dies later, captures keep showing its last moments, with STATUS_EXITED. */
int source_open_pid(source **opened, pid_t pid, read_error *error);
int source_open_file(source **opened, const char *path, read_error *error);
void source_close(source *from); /* ignores NULL */

typedef struct source_request {
    unsigned parts; /* cap_parts */
    /* NULL, or an earlier capture from this source: only events written after it are read. Only its
     * threads' `serial` and `events_written` matter. Events overwritten meanwhile become a gap. */
    const capture *after;
    /* Unless 0, only events from this time on, or up to this time, are read. */
    int64_t events_from, events_to;
    /* Unless 0, the most events to read: the latest of each thread, with a gap before them. */
    size_t max_events;
    int64_t slow_ns; /* from what age a thread looks stuck; 0 for the process's own threshold */
} source_request;

/* The caller frees the capture, which has no symbols or stacks yet. With PART_SAMPLES the call
 * sleeps for about 25 ms if a thread looks stuck. */
int source_capture(source *from, const source_request *request, capture **taken, read_error *error);

/* The processes that show the caller a recorder, even a damaged one or another version's, by pid.
 * If `family` is not 0, only that process and its descendants, and then also those of them that the
 * caller may not look into. The caller frees *pids. */
int source_list(pid_t family, pid_t **pids, size_t *count, read_error *error);

#endif
