/* Sorting one trace's events, which come in order of time, into a capture for each process. */
#ifndef ROUSE_TRACE_READ_LTTNG_BUILD_H
#define ROUSE_TRACE_READ_LTTNG_BUILD_H

#include "trace/read/lttng.h"

/* The fields with which every event starts. */
typedef struct event_owner {
    uint32_t pid, instance, tid, pool;
    uint16_t worker;
} event_owner;

typedef struct traced_thread {
    cap_thread identity;
    CAP_TABLE(trace_event) events;
} traced_thread;

typedef struct traced_process {
    uint32_t pid, instance;
    capture *cap;
    CAP_TABLE(traced_thread *) threads;
    void *by_owner; /* a tsearch tree of the same */
} traced_process;

#define BUILDER_RECENT 256

/* Zeroed, but for `only_pid`. */
typedef struct trace_builder {
    uint32_t only_pid;
    bool out_of_memory;
    int64_t wall_offset;
    char host[CAP_NAME_SIZE];
    /* Each CPU has its own stream. All of them reach at least this far back and this far on. */
    int64_t whole_from, whole_to;
    CAP_TABLE(cap_gap) gaps;
    CAP_TABLE(traced_process *) processes;
    void *by_pid; /* a tsearch tree of the same */
    struct {
        event_owner owner;
        traced_process *process;
        traced_thread *thread;
    } recent[BUILDER_RECENT];
} trace_builder;

/* Each of these counts as a sign of life. They give NULL for a process that is left out, or without
 * memory. */
traced_process *builder_process(trace_builder *self, const event_owner *owner, int64_t time);
traced_thread *builder_thread(trace_builder *self, const event_owner *owner, int64_t time);
void builder_add_event(trace_builder *self, const event_owner *owner, const trace_event *event);

void builder_add_gap(trace_builder *self, int64_t from, int64_t to, uint64_t events);

/* Moves the captures to the list. Gives 0, -ENOMEM or -EBADMSG. */
int builder_finish(trace_builder *self, const char *folder, capture_list *captures,
                   read_error *error);
void builder_free(trace_builder *self);

#endif
