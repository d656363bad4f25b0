/* Reading lanes; replay.c builds them. */
#include "web/server/lanes.h"

#include <stdio.h>
#include <stdlib.h>

#define NAME(constant, name) #name,

const char *lane_state_name(lane_state state) {
    static const char *const names[] = {LANE_STATES(NAME)};
    return names[state];
}

const char *arrow_kind_name(arrow_kind kind) {
    static const char *const names[] = {ARROW_KINDS(NAME)};
    return names[kind];
}

void lanes_free(lanes *all) {
    for (size_t i = 0; all && i < all->count; i++) {
        lane *each = &all->items[i];
        for (unsigned row = 0; row < LANE_JOB_ROWS; row++)
            free(each->jobs[row].items);
        for (unsigned row = 0; row < LANE_SPAN_ROWS; row++)
            free(each->spans[row].items);
        free(each->stretches.items);
        free(each->totals.items);
        free(each->parks.items);
        free(each->notable.items);
        free(each->arrows.items);
        free(each->gaps.items);
    }
    free(all);
}

/* It gallops, because most searches end close to where the last one did. */
size_t lane_seek_items(const void *items, size_t size, size_t count, size_t hint, int64_t time) {
#define TIME(index) (*(const int64_t *)(const void *)((const char *)items + (index)*size))
    size_t low = hint, high = hint;
    for (size_t step = 1; high < count && TIME(high) <= time; step *= 2) {
        low = high + 1;
        high += step;
    }
    if (high > count)
        high = count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (TIME(middle) <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
#undef TIME
}

static void add_time(state_totals *totals, const stretch *during, int64_t until) {
    if (during->state < LANE_MIXED && until > during->start)
        totals->ns[during->state] += until - during->start;
}

state_totals lane_totals_at(const lane *of, totals_cursor *cursor, int64_t time) {
    const stretch *all = of->stretches.items;
    size_t count = of->stretches.count;
    for (size_t block = cursor->at / LANE_BLOCK + 1;
         block < of->totals.count && all[block * LANE_BLOCK].start <= time; block++)
        *cursor = (totals_cursor){block * LANE_BLOCK, of->totals.items[block]};
    for (; cursor->at + 1 < count && all[cursor->at + 1].start <= time; cursor->at++)
        add_time(&cursor->before, &all[cursor->at], all[cursor->at + 1].start);
    state_totals totals = cursor->before;
    if (cursor->at < count)
        add_time(&totals, &all[cursor->at], time);
    return totals;
}

trace_event slice_meaning(const capture *cap, const slice *of, uint32_t *count) {
    *count = 1;
    if (of->flags & SLICE_FRAME) {
        const cap_frame *frame = &cap->frames.items[of->source];
        if (frame->wait)
            return (trace_event){.kind = EVENT_wait_begin, .e = frame->wait};
        return (trace_event){.kind = EVENT_job_begin,
                             .a = frame->function,
                             .b = frame->id,
                             .c = frame->name,
                             .d = frame->source,
                             .e = frame->job};
    }
    const trace_event *event = &cap->events.items[of->source];
    switch (event->kind) {
    case EVENT_jobs:
        *count = event->c;
        return (trace_event){.kind = EVENT_job_begin, .a = event->a, .d = event->d, .e = event->e};
    case EVENT_job_end:
        return (trace_event){
            .kind = EVENT_job_begin, .a = event->a, .b = event->b, .d = UINT16_MAX, .e = event->e};
    case EVENT_wait_begin:
    case EVENT_wait_end:
        return (trace_event){.kind = EVENT_wait_begin, .e = event->e};
    case EVENT_span_begin:
        return (trace_event){.kind = EVENT_span_begin, .c = event->c};
    case EVENT_park:
        return (trace_event){.kind = EVENT_park, .d = of->ended, .e = event->e};
    default: {
        trace_event meaning = *event;
        meaning.time = 0;
        return meaning;
    }
    }
}

const char *slice_name(const capture *cap, const trace_event *meaning, char text[CAP_LABEL_SIZE]) {
    const char *name = capture_name(cap, meaning->c);
    switch (meaning->kind) {
    case EVENT_job_begin:
        if (!name[0])
            name = capture_function(cap, meaning->a, text);
        return name[0] ? name : trace_job_name(meaning->e);
    case EVENT_wait_begin:
        (void)snprintf(text, CAP_LABEL_SIZE, "wait: %s", trace_wait_name(meaning->e));
        return text;
    case EVENT_park:
        (void)snprintf(text, CAP_LABEL_SIZE, "park: %s", trace_bottom_name(meaning->e));
        return text;
    default:
        return name[0] ? name : "span";
    }
}
