#include "trace/read/lttng_build.h"

#include "trace/read/saved.h"

#include <errno.h>
#include <limits.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#define MOVE_EVENTS (1u << 16)
/* A snapshot copies the streams one after another. So short a ragged end is cut off, which leaves
 * the final state whole; a longer one is a gap. */
#define MAX_CUT_NS 1000000000

static int order(uint64_t a, uint64_t b) {
    return (a > b) - (a < b);
}

static int by_pid(const void *left, const void *right) {
    const traced_process *a = left;
    const traced_process *b = right;
    return a->pid != b->pid ? order(a->pid, b->pid) : order(a->instance, b->instance);
}

static int by_serial(const void *left, const void *right) {
    return order(((const traced_thread *)left)->identity.serial,
                 ((const traced_thread *)right)->identity.serial);
}

static traced_process *add_process(trace_builder *self, const traced_process *key, int64_t time) {
    traced_process **slot = TABLE_ADD(self->processes, 1, &self->out_of_memory);
    traced_process *process = slot ? *slot = malloc(sizeof *process) : NULL;
    if (process) {
        *process = *key;
        process->cap = capture_create();
    }
    if (!process || !process->cap || !tsearch(process, &self->by_pid, by_pid)) {
        self->out_of_memory = true;
        return NULL;
    }
    process->cap->process = (cap_process){.started_at = time,
                                          .slow_ns = CAP_DEFAULT_SLOW_NS,
                                          .pid = key->pid,
                                          .inner_pid = key->pid,
                                          .parts = PARTS_ALL,
                                          .origin = ORIGIN_LTTNG};
    return process;
}

traced_process *builder_process(trace_builder *self, const event_owner *owner, int64_t time) {
    if (self->only_pid && owner->pid != self->only_pid)
        return NULL;
    traced_process key = {.pid = owner->pid, .instance = owner->instance};
    traced_process **known = tfind(&key, &self->by_pid, by_pid);
    traced_process *process = known ? *known : add_process(self, &key, time);
    if (process)
        process->cap->process.now = time;
    return process;
}

static traced_thread *find_thread(trace_builder *self, traced_process *process,
                                  const event_owner *owner) {
    bool is_worker = owner->pool && owner->worker != TRACE_NO_WORKER;
    traced_thread key = {
        .identity = {.serial = is_worker ? (uint64_t)owner->pool << 32 | owner->worker : owner->tid,
                     .pool = is_worker ? owner->pool : 0,
                     .worker = is_worker ? owner->worker : TRACE_NO_WORKER}};
    traced_thread **known = tfind(&key, &process->by_owner, by_serial);
    if (known)
        return *known;
    traced_thread **slot = TABLE_ADD(process->threads, 1, &self->out_of_memory);
    traced_thread *thread = slot ? *slot = malloc(sizeof *thread) : NULL;
    if (thread)
        *thread = key;
    if (thread && tsearch(thread, &process->by_owner, by_serial))
        return thread;
    self->out_of_memory = true;
    return NULL;
}

static bool same_owner(const event_owner *a, const event_owner *b) {
    return a->tid == b->tid && a->pid == b->pid && a->instance == b->instance &&
           a->pool == b->pool && a->worker == b->worker;
}

traced_thread *builder_thread(trace_builder *self, const event_owner *owner, int64_t time) {
    __auto_type recent = &self->recent[(owner->tid + owner->pool * 31) % BUILDER_RECENT];
    if (!recent->thread || !same_owner(&recent->owner, owner)) {
        recent->owner = *owner;
        recent->process = builder_process(self, owner, time);
        recent->thread = recent->process ? find_thread(self, recent->process, owner) : NULL;
        if (recent->thread && owner->tid)
            recent->thread->identity.tid = owner->tid;
    }
    if (recent->thread)
        recent->process->cap->process.now = time;
    return recent->thread;
}

void builder_add_event(trace_builder *self, const event_owner *owner, const trace_event *event) {
    traced_thread *thread = builder_thread(self, owner, (int64_t)event->time);
    trace_event *slot = thread ? TABLE_ADD(thread->events, 1, &self->out_of_memory) : NULL;
    if (slot)
        *slot = *event;
}

void builder_add_gap(trace_builder *self, int64_t from, int64_t to, uint64_t events) {
    cap_gap *gap = TABLE_ADD(self->gaps, 1, &self->out_of_memory);
    if (gap)
        *gap = (cap_gap){.from = from, .to = to, .events = events, .thread = CAP_ALL_THREADS};
}

/* From the end, giving back memory on the way, so that the events are never held twice. */
static void move_events(traced_thread *thread, trace_event *to) {
    for (size_t left = thread->events.count; left;) {
        size_t count = left < MOVE_EVENTS ? left : MOVE_EVENTS;
        left -= count;
        memcpy(to + left, thread->events.items + left, count * sizeof *to);
        trace_event *smaller = realloc(thread->events.items, left * sizeof *to + 1);
        if (smaller)
            thread->events.items = smaller;
    }
}

static bool gather_threads(const traced_process *process) {
    capture *cap = process->cap;
    size_t total = 0;
    CAP_EACH(each, process->threads) {
        __auto_type events = &(*each)->events;
        while (events->count && (int64_t)events->items[events->count - 1].time > cap->process.now)
            events->count--;
        total += events->count;
    }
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
        thread->event_count = thread->events_written = (*each)->events.count;
        cap->events.count += thread->event_count;
        move_events(*each, cap->events.items + thread->first_event);
    }
    return true;
}

/* A trace may be too short, or too wrapped, to hold the names of its pools. */
static void add_unnamed_pools(capture *cap) {
    size_t named = cap->pools.count;
    CAP_EACH(thread, cap->threads) {
        if (!thread->pool)
            continue;
        cap_pool *pool = NULL;
        CAP_EACH(known, cap->pools)
            if (known->id == thread->pool)
                pool = known;
        if (!pool && (pool = CAPTURE_ADD(cap, pools, 1))) {
            pool->id = thread->pool;
            snprintf(pool->name, sizeof pool->name, "pool-%u", pool->id);
        }
        if (pool && pool >= cap->pools.items + named && pool->threads <= thread->worker)
            pool->threads = thread->worker + 1u;
    }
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

static int finish_process(const trace_builder *self, const traced_process *process,
                          const char *folder, read_error *error) {
    capture *cap = process->cap;
    cap_process *header = &cap->process;
    header->wall_offset = self->wall_offset;
    memcpy(header->host, self->host, sizeof header->host);
    read_notes(cap, folder);
    if (header->now > self->whole_to && header->now - self->whole_to <= MAX_CUT_NS &&
        self->whole_to > header->started_at)
        header->now = self->whole_to;
    add_gap(cap, (cap_gap){.to = self->whole_from, .thread = CAP_ALL_THREADS});
    add_gap(cap, (cap_gap){.from = self->whole_to, .to = INT64_MAX, .thread = CAP_ALL_THREADS});
    CAP_EACH(gap, self->gaps)
        add_gap(cap, *gap);
    bool whole = gather_threads(process);
    if (whole)
        add_unnamed_pools(cap);
    if (!whole || cap->out_of_memory || capture_derive(cap) != 0)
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

static void keep(void *node) {
    (void)node;
}

static void free_process(traced_process *process) {
    tdestroy(process->by_owner, keep);
    CAP_EACH(each, process->threads) {
        if (*each)
            free((*each)->events.items);
        free(*each);
    }
    free(process->threads.items);
    capture_free(process->cap);
    free(process);
}

void builder_free(trace_builder *self) {
    tdestroy(self->by_pid, keep);
    CAP_EACH(each, self->processes)
        if (*each)
            free_process(*each);
    free(self->processes.items);
    free(self->gaps.items);
}
