/* Builds lanes by replaying each thread's events.
 *
 * Events may start in the middle of anything, stop at a gap, or come from a damaged file, so no
 * begin can count on its end, nor any end on its begin. */
#include "web/server/lanes.h"
#include "web/server/threads.h"

#include <stdlib.h>
#include <string.h>

#define MAX_DEPTH 256
#define NO_SLICE UINT32_MAX

/* A job or a wait that has begun. */
typedef struct level {
    uint32_t slice; /* its index in the row of its depth, or NO_SLICE */
    uint8_t wait;   /* trace_wait; WAIT_NONE for a job */
} level;

typedef struct replay {
    lanes *all;
    lane *lane;
    bool has_jobs;      /* the capture records jobs at all */
    lane_state resting; /* with nothing on the stack */
    int64_t began;      /* the start of this run of events */
    size_t depth;       /* may exceed MAX_DEPTH */
    level stack[MAX_DEPTH];
} replay;

/* This runs for every event, so the common case makes no call. The item is not zeroed. */
#define APPEND(self, table)                                         \
    ((table).count < (table).room ? &(table).items[(table).count++] \
                                  : TABLE_ADD(table, 1, &(self)->all->out_of_memory))

static void enter(replay *self, lane_state state, int64_t time) {
    __typeof__(self->lane->stretches) *list = &self->lane->stretches;
    if (list->count && list->items[list->count - 1].start >= time)
        time = list->items[--list->count].start;
    if (list->count && list->items[list->count - 1].state == state)
        return;
    stretch *added = APPEND(self, *list);
    if (added)
        *added = (stretch){time, state};
}

static lane_state current_state(const replay *self) {
    const lane *of = self->lane;
    return of->stretches.count ? of->stretches.items[of->stretches.count - 1].state : LANE_UNKNOWN;
}

static level *top(replay *self) {
    return self->depth && self->depth <= MAX_DEPTH ? &self->stack[self->depth - 1] : NULL;
}

/* What the thread does while it is awake, given its stack. */
static lane_state stack_state(replay *self) {
    const level *inner = top(self);
    if (!self->depth)
        return self->resting;
    if (!inner || !inner->wait)
        return LANE_RUNNING;
    bool drives = self->depth == 1 && self->resting == LANE_AWAY;
    bool takes_work = self->lane->thread->pool && (drives || inner->wait <= WAIT_BROADCAST);
    return takes_work ? LANE_SEARCHING : LANE_WAITING;
}

static slice *last_of(slice_row *row) {
    return row->count ? &row->items[row->count - 1] : NULL;
}

static void close_slice(slice *open, int64_t time, bool seen) {
    open->end = time > open->start ? time : open->start;
    if (seen)
        open->flags &= (uint8_t)~SLICE_OPEN;
}

static uint32_t open_slice(replay *self, slice_row *row, int64_t time, size_t source,
                           unsigned flags) {
    const slice *last = last_of(row);
    if (last && last->end > time)
        time = last->end;
    slice *added = APPEND(self, *row);
    if (!added)
        return NO_SLICE;
    *added = (slice){time, time, (uint32_t)source, (uint8_t)(flags | SLICE_OPEN), UINT8_MAX};
    return (uint32_t)row->count - 1;
}

static void push(replay *self, uint8_t wait, int64_t time, size_t source, unsigned flags) {
    size_t depth = self->depth++;
    if (depth >= MAX_DEPTH)
        return;
    self->stack[depth] = (level){
        depth < LANE_JOB_ROWS ? open_slice(self, &self->lane->jobs[depth], time, source, flags)
                              : NO_SLICE,
        wait};
}

static void pop(replay *self, int64_t time, bool seen) {
    if (!self->depth)
        return;
    const level *inner = top(self);
    self->depth--;
    if (inner && inner->slice != NO_SLICE)
        close_slice(&self->lane->jobs[self->depth].items[inner->slice], time, seen);
}

static size_t index_of(const replay *self, const trace_event *event) {
    return (size_t)(event - self->all->cap->events.items);
}

static const cap_frame *frame_at(const replay *self, size_t depth) {
    return &self->all->cap->frames.items[self->lane->thread->first_frame + depth];
}

static void push_frame(replay *self, size_t depth) {
    const cap_frame *frame = frame_at(self, depth);
    push(self, frame->wait, frame->since, self->lane->thread->first_frame + depth, SLICE_FRAME);
    enter(self, stack_state(self), frame->since > self->began ? frame->since : self->began);
}

static int nesting(const trace_event *event) {
    return (event->kind == EVENT_job_begin || event->kind == EVENT_wait_begin) -
           (event->kind == EVENT_job_end || event->kind == EVENT_wait_end);
}

/* Rebuilds the stack as it was before a run of events: frames that are older than the run and open
 * still, and on top of them whatever ends in the run without having begun in it. */
static void restore_stack(replay *self, const trace_event *first, const trace_event *end) {
    const cap_thread *thread = self->lane->thread;
    for (size_t i = 0; i < thread->frame_count && frame_at(self, i)->since < self->began; i++)
        push_frame(self, i);
    const trace_event *unmatched[MAX_DEPTH];
    size_t count = 0, depth = 0;
    for (const trace_event *event = first; event < end && count < MAX_DEPTH; event++) {
        int change = nesting(event);
        if (change < 0 && depth == 0)
            unmatched[count++] = event;
        else
            depth += (size_t)change;
    }
    while (count--)
        push(self, unmatched[count]->kind == EVENT_wait_end ? unmatched[count]->e : WAIT_NONE,
             self->began, index_of(self, unmatched[count]), SLICE_CUT);
}

static void note(replay *self, moment_list *list, const trace_event *event) {
    moment *added = APPEND(self, *list);
    if (added)
        *added = (moment){(int64_t)event->time, event};
}

static bool is_open(const slice *maybe) {
    return maybe && maybe->flags & SLICE_OPEN && maybe->end == maybe->start;
}

/* Spans of different tasks interleave, so each takes the first free row. */
static void begin_span(replay *self, const trace_event *event) {
    for (slice_row *row = self->lane->spans; row < self->lane->spans + LANE_SPAN_ROWS; row++)
        if (!is_open(last_of(row))) {
            open_slice(self, row, (int64_t)event->time, index_of(self, event), 0);
            return;
        }
}

static void end_span(replay *self, const trace_event *event) {
    for (unsigned row = LANE_SPAN_ROWS; row--;) {
        slice *last = last_of(&self->lane->spans[row]);
        const trace_event *begin = is_open(last) ? &self->all->cap->events.items[last->source] : 0;
        if (begin && begin->a == event->a && begin->c == event->c) {
            close_slice(last, (int64_t)event->time, true);
            return;
        }
    }
}

static void end_park(replay *self, const trace_event *event) {
    slice *last = last_of(&self->lane->parks);
    if (is_open(last)) {
        close_slice(last, (int64_t)event->time, true);
        last->ended = event->e;
    }
}

/* A fold's start is a field, which nothing has checked. */
static int64_t fold_start(const replay *self, const trace_event *event) {
    return event->b > event->time            ? (int64_t)event->time
           : (int64_t)event->b < self->began ? self->began
                                             : (int64_t)event->b;
}

static void replay_nesting(replay *self, const trace_event *event) {
    int64_t time = (int64_t)event->time;
    if (event->kind == EVENT_jobs) {
        push(self, WAIT_NONE, fold_start(self, event), index_of(self, event), 0);
        enter(self, LANE_RUNNING, fold_start(self, event));
    }
    if (nesting(event) > 0)
        push(self, event->kind == EVENT_wait_begin ? event->e : WAIT_NONE, time,
             index_of(self, event), 0);
    else
        pop(self, time, true);
    enter(self, stack_state(self), time);
    bool runs = event->kind == EVENT_job_begin || event->kind == EVENT_jobs;
    if (runs ? event->e == JOB_SHARE || event->e == JOB_TASK : event->kind == EVENT_wait_end)
        note(self, &self->lane->resumes, event);
}

static void replay_event(replay *self, const trace_event *event) {
    int64_t time = (int64_t)event->time;
    switch (event->kind) {
    case EVENT_job_begin:
    case EVENT_job_end:
    case EVENT_jobs:
    case EVENT_wait_begin:
    case EVENT_wait_end:
        replay_nesting(self, event);
        break;
    case EVENT_sleepy:
        enter(self, LANE_SLEEPY, time);
        break;
    case EVENT_blocked:
        enter(self, event->e == SIGHT_NOTHING ? LANE_BLOCKED : LANE_SLEEPY, time);
        break;
    case EVENT_awake:
        note(self, &self->lane->wakes, event);
        enter(self, self->has_jobs ? LANE_SEARCHING : LANE_AWAKE, time);
        break;
    case EVENT_park:
        open_slice(self, &self->lane->parks, time, index_of(self, event), 0);
        break;
    case EVENT_park_end:
        end_park(self, event);
        break;
    case EVENT_span_begin:
        begin_span(self, event);
        break;
    case EVENT_span_end:
        end_span(self, event);
        break;
    case EVENT_notify_worker_latch_is_set:
    case EVENT_broadcast_push:
    case EVENT_task_wake:
    case EVENT_latch_set:
        note(self, &self->lane->causes, event);
        break;
    case EVENT_slow_broadcast:
    case EVENT_broadcast_withdraw:
    case EVENT_job_failed:
    case EVENT_signal_received:
    case EVENT_process_spawn:
    case EVENT_process_exit:
    case EVENT_mark:
        note(self, &self->lane->notable, event);
        break;
    default:
        break;
    }
}

static void close_everything(replay *self, int64_t time) {
    while (self->depth)
        pop(self, time, false);
    for (unsigned row = 0; row <= LANE_SPAN_ROWS; row++) {
        slice *last = last_of(row < LANE_SPAN_ROWS ? &self->lane->spans[row] : &self->lane->parks);
        if (is_open(last))
            close_slice(last, time, false);
    }
    enter(self, LANE_UNKNOWN, time);
}

/* The newest job's begin is not in the ring yet, and a thread may have no events left at all. */
static void add_present(replay *self, int64_t end) {
    const cap_thread *thread = self->lane->thread;
    for (size_t i = self->depth; i < thread->frame_count && frame_at(self, i)->since <= end; i++)
        push_frame(self, i);
    if (thread->pool && thread->phase == PHASE_BLOCKED && current_state(self) == LANE_UNKNOWN &&
        thread->phase_since > 0 && thread->phase_since <= end)
        enter(self, LANE_BLOCKED, thread->phase_since);
}

/* One run of events with no gap in it, up to the time `until`. */
static void replay_run(replay *self, const trace_event *first, const trace_event *end,
                       int64_t until, bool is_last) {
    self->began = first < end ? (int64_t)first->time : 0;
    if (first < end && (first->kind == EVENT_jobs || first->kind == EVENT_searches))
        if (first->b > 0 && first->b < first->time)
            self->began = (int64_t)first->b;
    if (first < end) {
        restore_stack(self, first, end);
        enter(self, stack_state(self), self->began);
    }
    for (const trace_event *event = first; event < end; event++)
        replay_event(self, event);
    if (is_last)
        add_present(self, until);
    close_everything(self, until);
}

static int compare_gaps(const void *left, const void *right) {
    const lane_gap *a = left, *b = right;
    return (a->from > b->from) - (a->from < b->from);
}

static void collect_gaps(replay *self) {
    const capture *cap = self->all->cap;
    lane *of = self->lane;
    CAP_EACH(gap, cap->gaps) {
        if (gap->thread != CAP_ALL_THREADS && &cap->threads.items[gap->thread] != of->thread)
            continue;
        lane_gap *added =
            gap->to > gap->from && gap->from < self->all->end ? APPEND(self, of->gaps) : NULL;
        if (added)
            *added = (lane_gap){.from = gap->from, .to = gap->to};
    }
    if (!of->gaps.items)
        return;
    qsort(of->gaps.items, of->gaps.count, sizeof(lane_gap), compare_gaps);
    lane_gap *kept = of->gaps.items;
    CAP_EACH(gap, of->gaps) {
        if (gap->from > kept->to)
            *++kept = *gap;
        else if (gap->to > kept->to)
            kept->to = gap->to;
    }
    of->gaps.count = (size_t)(kept - of->gaps.items) + 1;
}

static void add_totals(replay *self) {
    lane *of = self->lane;
    totals_cursor cursor = {0};
    for (size_t i = 0; i < of->stretches.count; i += LANE_BLOCK) {
        state_totals before = lane_totals_at(of, &cursor, of->stretches.items[i].start);
        state_totals *added = APPEND(self, of->totals);
        if (!added)
            return;
        *added = before;
    }
}

static void replay_lane(replay *self) {
    const capture *cap = self->all->cap;
    const cap_thread *thread = self->lane->thread;
    const cap_pool *pool = capture_pool(cap, thread->pool);
    self->resting = !pool || pool->current_thread ? LANE_AWAY
                    : self->has_jobs              ? LANE_SEARCHING
                                                  : LANE_AWAKE;
    collect_gaps(self);
    static const trace_event none;
    const trace_event *base = cap->events.items ? cap->events.items : &none;
    const trace_event *next = base + thread->first_event, *end = next + thread->event_count;
    int64_t until = self->all->end;
    if (thread->exited && next < end)
        until = (int64_t)end[-1].time;
    /* What survives inside a gap could be paired wrongly, so it is left out. */
    CAP_EACH(gap, self->lane->gaps) {
        const trace_event *before = base + capture_seek(cap, thread, gap->from + 1);
        const trace_event *after = base + capture_seek(cap, thread, gap->to);
        if (next < before)
            replay_run(self, next, before, gap->from, false);
        next = after > before ? after : before;
    }
    replay_run(self, next, end, until, true);
    add_totals(self);
}

static bool records_jobs(const capture *cap) {
    if (cap->process.origin != ORIGIN_LTTNG)
        return true;
    CAP_EACH(event, cap->events)
        if (event->kind == EVENT_job_begin)
            return true;
    return false;
}

int64_t lanes_end(const capture *cap) {
    CAP_EACH(gap, cap->gaps)
        if (cap->process.origin != ORIGIN_LTTNG && gap->thread == CAP_ALL_THREADS &&
            gap->from < gap->to && gap->to == cap->process.now)
            return gap->from;
    return cap->process.now;
}

lanes *lanes_build(const capture *cap, int64_t end) {
    const cap_thread **order = threads_in_order(cap);
    lanes *all = order ? calloc(1, sizeof *all + cap->threads.count * sizeof(lane)) : NULL;
    if (!all) {
        free(order);
        return NULL;
    }
    *all = (lanes){.cap = cap, .start = end, .end = end};
    replay self = {.all = all, .has_jobs = records_jobs(cap)};
    for (const cap_thread **thread = order; *thread; thread++) {
        if (!(*thread)->pool && !(*thread)->event_count && !(*thread)->frame_count)
            continue;
        self.lane = &all->items[all->count++];
        self.lane->thread = *thread;
        replay_lane(&self);
        if (self.lane->stretches.count && self.lane->stretches.items[0].start < all->start)
            all->start = self.lane->stretches.items[0].start;
    }
    free(order);
    lanes_link(all);
    if (!all->out_of_memory)
        return all;
    lanes_free(all);
    return NULL;
}
