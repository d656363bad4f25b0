/* Making a capture of each traced process, once the whole trace is in. */
#include "trace/read/lttng_build.h"
#include "trace/read/saved.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define RELEASE_EVENTS (1u << 16)
/* A snapshot copies the streams one after another. So short a ragged end is cut off, which leaves
 * the final state whole; a longer one is a gap. */
#define MAX_CUT_NS 1000000000

static uint64_t last_time(const event_run *run) {
    return run->items[run->count - 1].time;
}

/* Drops what came after `end`, and counts the rest. */
static size_t trim_runs(traced_thread *thread, int64_t end) {
    size_t total = 0;
    for (event_run *run = thread->runs; run < thread->runs + WIRE_MAX_DECODERS; run++) {
        while (run->count && (int64_t)last_time(run) > end)
            run->count--;
        total += run->count;
    }
    return total;
}

/* From the end, giving back memory on the way, so that the events are never held twice. */
static void merge_runs(traced_thread *thread, trace_event *to, size_t count) {
    while (count) {
        event_run *latest = thread->runs;
        for (event_run *run = latest + 1; run < thread->runs + WIRE_MAX_DECODERS; run++)
            if (run->count && (!latest->count || last_time(run) > last_time(latest)))
                latest = run;
        to[--count] = latest->items[--latest->count];
        trace_event *smaller = latest->count % RELEASE_EVENTS
                                   ? NULL
                                   : realloc(latest->items, latest->count * sizeof *to + 1);
        if (smaller)
            latest->items = smaller;
    }
}

static bool gather_threads(const traced_process *process) {
    capture *cap = process->cap;
    size_t total = 0;
    CAP_EACH(each, process->threads)
        total += (*each)->identity.event_count = trim_runs(*each, cap->process.now);
    cap->events.items = malloc(total * sizeof(trace_event) + 1);
    if (!cap->events.items)
        return false;
    cap->events.room = total;
    CAP_EACH(each, process->threads) {
        cap_thread *thread = CAPTURE_ADD(cap, threads, 1);
        if (!thread)
            return false;
        *thread = (*each)->identity;
        thread->first_event = cap->events.count;
        thread->events_written = thread->event_count;
        cap->events.count += thread->event_count;
        merge_runs(*each, cap->events.items + thread->first_event, thread->event_count);
    }
    return true;
}

static void add_gap(capture *cap, cap_gap gap) {
    if (gap.from < cap->process.started_at)
        gap.from = cap->process.started_at;
    if (gap.to > cap->process.now)
        gap.to = cap->process.now;
    cap_gap *slot = gap.from < gap.to ? CAPTURE_ADD(cap, gaps, 1) : NULL;
    if (slot)
        *slot = gap;
}

static void take_notes(capture *cap, const capture *notes) {
    cap->process.pid = notes->process.pid;
    if (notes->process.now > cap->process.now)
        cap->process.now = notes->process.now;
    CAP_EACH(noted, notes->symbols) {
        cap_symbol symbol = *noted;
        symbol.function = capture_add_text(cap, capture_text(notes, noted->function), PATH_MAX);
        symbol.file = capture_add_text(cap, capture_text(notes, noted->file), PATH_MAX);
        cap_symbol *slot = CAPTURE_ADD(cap, symbols, 1);
        if (slot)
            *slot = symbol;
    }
}

/* The trace stands without its notes, so any trouble with them only costs names. */
static void read_notes(capture *cap, const char *folder) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, LTTNG_NOTES_FILE, folder, cap->process.inner_pid);
    FILE *file = fopen(path, "re");
    capture *notes;
    read_error ignored;
    if (!file)
        return;
    if (saved_read(file, &notes, &ignored) == 0) {
        if (notes->process.started_at == cap->process.started_at)
            take_notes(cap, notes);
        capture_free(notes);
    }
    fclose(file);
}

#define NEEDED_ALERT false
#define NEEDED_COARSE true
#define NEEDED_FINE true
#define NEEDED_STEP false
#define NEEDED_FOLD false
#define HAS_NEED(name, level, fields, text) &&(!NEEDED_##level || extent->recorded[EVENT_##name])

/* What was never recorded must not be taken for something that never happened. */
static bool has_every_need(const trace_extent *extent) {
    return true TRACE_EVENTS(HAS_NEED, , );
}

static int finish_process(const trace_builder *self, const traced_process *process,
                          const char *folder, read_error *error) {
    capture *cap = process->cap;
    cap_process *header = &cap->process;
    int64_t whole_from = has_every_need(&self->extent) ? self->extent.whole_from : INT64_MAX;
    int64_t whole_to = self->extent.whole_to;
    header->wall_offset = self->extent.wall_offset;
    memcpy(header->host, self->extent.host, sizeof header->host);
    read_notes(cap, folder);
    if (header->now > whole_to && header->now - whole_to <= MAX_CUT_NS &&
        whole_to > header->started_at)
        header->now = whole_to;
    add_gap(cap, (cap_gap){.to = whole_from, .thread = CAP_ALL_THREADS});
    add_gap(cap, (cap_gap){.from = whole_to, .to = INT64_MAX, .thread = CAP_ALL_THREADS});
    CAP_EACH(gap, self->gaps)
        add_gap(cap, *gap);
    /* `lttng stop` and a later `lttng start` leave no other mark in a trace. */
    CAP_EACH(pause, process->pauses)
        if (pause->from >= header->started_at)
            add_gap(cap, *pause);
    if (!gather_threads(process) || cap->out_of_memory || capture_derive(cap) != 0)
        return -ENOMEM;
    return capture_validate(cap, error);
}

int builder_finish(trace_builder *self, const char *folder, capture_list *captures,
                   read_error *error) {
    int status = self->out_of_memory ? -ENOMEM : 0;
    for (size_t i = 0; !status && i < self->processes.count; i++) {
        traced_process *process = self->processes.items[i];
        status = finish_process(self, process, folder, error);
        capture **slot = status ? NULL : TABLE_ADD(*captures, 1, &self->out_of_memory);
        if (slot) {
            *slot = process->cap;
            process->cap = NULL;
        } else if (!status) {
            status = -ENOMEM;
        }
    }
    if (status == -ENOMEM)
        return read_fail(error, status,
                         "there is not enough memory for the trace; read one "
                         "process with --pid, or record for less time");
    return status;
}
