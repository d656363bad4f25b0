/* From a recorder to a capture: the threads' rings. */
#include "trace/read/memory.h"

#include <stdlib.h>
#include <string.h>

/* Events by their number in the thread. */
typedef struct selection {
    uint64_t wanted; /* the first that was asked for; those before `first` are a gap */
    uint64_t first, end;
} selection;

static uint64_t head_of(memory *from, const memory_thread *copy) {
    return memory_word(from, TABLE_THREADS, copy->position, offsetof(rec_slot, thread.head));
}

/* The writer may be halfway through the place after the head, which is the oldest one's. */
static uint64_t oldest_whole(const memory *from, uint64_t head) {
    return head < from->header.ring_size ? 0 : head - from->header.ring_size + 1;
}

static size_t place_of(const memory *from, uint64_t number) {
    return (number & (from->header.ring_size - 1)) * sizeof(trace_event);
}

static uint64_t first_from(memory *from, const memory_thread *copy, uint64_t low, uint64_t high,
                           int64_t time) {
    while (low < high) {
        uint64_t middle = low + (high - low) / 2;
        uint64_t then = memory_word(from, TABLE_RINGS, copy->position, place_of(from, middle));
        if (memory_time(from, then) < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static selection select_events(memory *from, const memory_thread *copy,
                               const source_request *request) {
    selection chosen = {.end = copy->slot.thread.head};
    if (request->after)
        CAP_EACH(earlier, request->after->threads)
            if (earlier->serial == copy->slot.tenancy.serial &&
                earlier->events_written <= chosen.end)
                chosen.wanted = earlier->events_written;
    uint64_t oldest = oldest_whole(from, chosen.end);
    chosen.first = chosen.wanted > oldest ? chosen.wanted : oldest;
    if (request->events_to > 0 && request->events_to < INT64_MAX)
        chosen.end = first_from(from, copy, chosen.first, chosen.end, request->events_to + 1);
    uint64_t start = request->events_from > 0
                         ? first_from(from, copy, chosen.first, chosen.end, request->events_from)
                         : chosen.first;
    if (start > chosen.first)
        chosen.wanted = chosen.first = start;
    return chosen;
}

/* The largest number for each thread that keeps the total within the budget. */
static uint64_t fair_share(const selection *chosen, size_t threads, size_t budget) {
    uint64_t low = 1, high = RECORD_MAX_RING;
    while (budget && low < high) {
        uint64_t share = (low + high + 1) / 2, total = 0;
        for (size_t i = 0; i < threads; i++)
            total +=
                chosen[i].end - chosen[i].first < share ? chosen[i].end - chosen[i].first : share;
        if (total <= budget)
            low = share;
        else
            high = share - 1;
    }
    return high;
}

static void copy_ring(memory *from, const memory_thread *copy, selection chosen, trace_event *to) {
    size_t size = (chosen.end - chosen.first) * sizeof *to, start = place_of(from, chosen.first);
    size_t to_wrap = from->header.ring_size * sizeof *to - start;
    memory_read(from, TABLE_RINGS, copy->position, start, to, size < to_wrap ? size : to_wrap);
    if (size > to_wrap)
        memory_read(from, TABLE_RINGS, copy->position, 0, (char *)to + to_wrap, size - to_wrap);
}

static void convert_times(const memory *from, trace_event *event) {
#define CONVERT(slot, type, name)   \
    if (strcmp(#type, "time") == 0) \
        event->slot = (__typeof__(event->slot))memory_time(from, event->slot);
#define CONVERT_EVENT(name, level, fields, text) \
    if (event->kind == EVENT_##name) {           \
        fields                                   \
    }
    TRACE_EVENTS(CONVERT_EVENT, CONVERT, CONVERT)
    event->time = (uint64_t)memory_time(from, event->time);
}

static void add_gap(memory *from, const source_request *request, size_t index, uint64_t missing) {
    capture *cap = from->cap;
    const cap_thread *thread = &cap->threads.items[index];
    int64_t start = request->after ? request->after->process.now : cap->process.started_at;
    int64_t end = thread->event_count ? (int64_t)cap->events.items[thread->first_event].time
                                      : thread->active_at;
    start = clamp_time(request->events_from > start ? request->events_from : start);
    cap_gap *gap = CAPTURE_ADD(cap, gaps, 1);
    if (gap)
        *gap = (cap_gap){start < end ? start : end, end, missing, (uint32_t)index, 0};
}

static void add_events(memory *from, const source_request *request, size_t index,
                       selection chosen) {
    capture *cap = from->cap;
    cap_thread *thread = &cap->threads.items[index];
    const memory_thread *copy = &from->threads.items[index];
    thread->first_event = cap->events.count;
    thread->events_written = chosen.end;
    trace_event *events = CAPTURE_ADD(cap, events, chosen.end - chosen.first);
    if (!events)
        return;
    /* Whatever the writer has lapped during the copy may be torn. */
    uint64_t valid = chosen.first, latest = 0;
    if (chosen.end > chosen.first) {
        copy_ring(from, copy, chosen, events);
        uint64_t oldest = oldest_whole(from, head_of(from, copy));
        if (memory_word(from, TABLE_THREADS, copy->position, 0) != thread->serial)
            oldest = chosen.end;
        valid = oldest < valid ? valid : oldest < chosen.end ? oldest : chosen.end;
    }
    for (uint64_t number = valid; number < chosen.end; number++) {
        trace_event event = events[number - chosen.first];
        if (event.kind == EVENT_NONE || event.kind >= EVENT_KINDS)
            continue;
        convert_times(from, &event);
        /* What came after `now` is left for the next capture. */
        if ((int64_t)event.time > cap->process.now) {
            thread->events_written = number;
            break;
        }
        event.time = latest = event.time > latest ? event.time : latest;
        events[thread->event_count++] = event;
    }
    cap->events.count = thread->first_event + thread->event_count;
    if (valid > chosen.wanted)
        add_gap(from, request, index, valid - chosen.wanted);
}

void memory_read_events(memory *from, const source_request *request) {
    size_t threads = from->threads.count;
    selection *chosen = calloc(threads + 1, sizeof *chosen);
    if (!chosen) {
        from->cap->out_of_memory = true;
        return;
    }
    for (size_t i = 0; i < threads; i++)
        chosen[i] = select_events(from, &from->threads.items[i], request);
    uint64_t share = fair_share(chosen, threads, request->max_events);
    for (size_t i = 0; i < threads; i++) {
        if (chosen[i].end - chosen[i].first > share)
            chosen[i].first = chosen[i].end - share;
        add_events(from, request, i, chosen[i]);
    }
    free(chosen);
}
