/* Sorting one trace's records into a capture for each process. */
#ifndef ROUSE_TRACE_READ_LTTNG_BUILD_H
#define ROUSE_TRACE_READ_LTTNG_BUILD_H

#include "trace/read/lttng.h"
#include "trace/read/lttng_wire.h"

typedef CAP_TABLE(trace_event) event_run;

typedef struct traced_thread {
    cap_thread identity;
    event_run runs[WIRE_MAX_DECODERS]; /* what each decoder saw of it, in order of time */
} traced_thread;

/* Its capture has the names so far. */
typedef struct traced_process {
    uint32_t pid, instance;
    capture *cap;
    CAP_TABLE(traced_thread *) threads;
    CAP_TABLE(cap_gap) pauses; /* which may lie outside this trace */
    void *by_owner;            /* a tsearch tree of the same */
} traced_process;

#define BUILDER_RECENT 1024

typedef struct trace_builder {
    uint32_t only_pid;
    bool out_of_memory;
    trace_extent extent;
    CAP_TABLE(cap_gap) gaps;
    CAP_TABLE(traced_process *) processes;
    void *by_pid; /* a tsearch tree of the same */
    struct {
        event_owner owner;
        traced_process *process;
        traced_thread *thread;
    } recent[BUILDER_RECENT];
} trace_builder;

/* `only_pid` is 0 for every process. */
void builder_init(trace_builder *self, uint32_t only_pid);
void builder_take(trace_builder *self, unsigned share, const wire_record *record,
                  const wire_detail *detail);
/* Moves the captures to the list. Gives 0, -ENOMEM or -EBADMSG. */
int builder_finish(trace_builder *self, const char *folder, capture_list *captures,
                   read_error *error);
void builder_free(trace_builder *self);

#endif
