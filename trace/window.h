/* What a thread did during a window of time, worked out backwards from its events.
 *
 * A late worker runs this over its own ring, in ticks, and a reader runs it over a capture's
 * events, in nanoseconds. It is inline because the two are in different libraries. Each moment
 * counts for the innermost job, since an outer one let the scheduler in when it waited. */
#ifndef ROUSE_TRACE_WINDOW_H
#define ROUSE_TRACE_WINDOW_H

#include "trace/events.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct window_job {
    uint64_t function, id;
    uint64_t since, until; /* `since` is 0 if its beginning was not found */
    uint64_t held;         /* how much of the window it took */
    uint64_t waited;       /* how much of that it spent in one of rouse's blocking waits */
    uint32_t name;
    uint8_t job, source;
    uint8_t wait; /* the kind of that wait */
    uint8_t unused;
} window_job;

typedef struct window_summary {
    window_job holder;               /* the single job that took most */
    uint64_t busiest, busiest_time;  /* the function whose jobs took most together */
    uint64_t local_time, local_jobs; /* jobs from the worker's own deque */
    uint64_t shares_time;
} window_summary;

#define WINDOW_DEPTH 64
#define WINDOW_FUNCTIONS 8
#define WINDOW_OVERSHOOT 256 /* events to read past the window, for the beginnings of its jobs */

typedef struct window_walk {
    uint64_t from, cursor;
    uint32_t depth; /* may exceed WINDOW_DEPTH */
    struct {
        window_job job;
        uint8_t wait; /* non-zero if this level is a wait, and no job */
    } levels[WINDOW_DEPTH];
    struct {
        uint64_t function, time;
    } functions[WINDOW_FUNCTIONS];
    window_summary summary;
} window_walk;

/* Whether a job in this wait lets its worker take up other work. */
static inline bool wait_takes_work(unsigned wait) {
    return wait >= WAIT_JOIN && wait <= WAIT_BROADCAST;
}

/* Adds a level that was open at the end of the window. The outermost comes first. */
static inline void window_enter(window_walk *walk, window_job job, uint8_t wait) {
    job.until = walk->cursor;
    if (walk->depth < WINDOW_DEPTH) {
        walk->levels[walk->depth].job = job;
        walk->levels[walk->depth].wait = wait;
    }
    walk->depth++;
}

/* Moves the cursor back to `time`, and returns how much of the window it crossed. */
static inline uint64_t window_rewind(window_walk *walk, uint64_t time) {
    uint64_t stop = time > walk->from ? time : walk->from;
    uint64_t crossed = walk->cursor > stop ? walk->cursor - stop : 0;
    walk->cursor -= crossed;
    return crossed;
}

static inline void window_charge(window_walk *walk, uint64_t time) {
    uint64_t crossed = window_rewind(walk, time);
    if (walk->depth == 0 || walk->depth > WINDOW_DEPTH)
        return;
    uint8_t wait = walk->levels[walk->depth - 1].wait;
    if (wait && walk->depth == 1)
        return;
    window_job *job = &walk->levels[walk->depth - (wait ? 2 : 1)].job;
    job->held += crossed;
    if (wait && !wait_takes_work(wait) && crossed) {
        job->wait = crossed > job->waited ? wait : job->wait;
        job->waited += crossed;
    }
}

static inline void window_credit(window_walk *walk, const window_job *job, uint64_t count) {
    window_summary *summary = &walk->summary;
    if (!job->held)
        return;
    if (count == 1 && job->held > summary->holder.held)
        summary->holder = *job;
    if (job->job == JOB_SHARE) {
        summary->shares_time += job->held;
    } else if (job->since && job->source == SOURCE_LOCAL) {
        summary->local_time += job->held;
        summary->local_jobs += count;
    }
    /* A new function evicts the lightest, so a total can only come out too low. */
    unsigned at = 0;
    for (unsigned i = 1; i < WINDOW_FUNCTIONS && walk->functions[at].function != job->function; i++)
        if (walk->functions[i].function == job->function ||
            walk->functions[i].time < walk->functions[at].time)
            at = i;
    if (walk->functions[at].function != job->function)
        walk->functions[at].time = 0;
    walk->functions[at].function = job->function;
    walk->functions[at].time += job->held;
    if (walk->functions[at].time > summary->busiest_time) {
        summary->busiest = job->function;
        summary->busiest_time = walk->functions[at].time;
    }
}

/* `begin` is the event that opened the top level, or NULL. */
static inline void window_leave(window_walk *walk, const trace_event *begin) {
    if (walk->depth == 0 || --walk->depth >= WINDOW_DEPTH || walk->levels[walk->depth].wait)
        return;
    window_job *job = &walk->levels[walk->depth].job;
    if (begin && begin->kind == EVENT_job_begin) {
        job->since = begin->time;
        job->name = begin->c;
        job->source = (uint8_t)begin->d;
    }
    window_credit(walk, job, 1);
}

static inline void window_undo(window_walk *walk, const trace_event *event) {
    window_charge(walk, event->time);
    switch (event->kind) {
    case EVENT_job_end:
        window_enter(walk, (window_job){.function = event->a, .id = event->b, .job = event->e}, 0);
        break;
    case EVENT_wait_end:
        window_enter(walk, (window_job){0}, event->e);
        break;
    case EVENT_job_begin:
    case EVENT_wait_begin:
        window_leave(walk, event);
        break;
    case EVENT_jobs: {
        window_job run = {.function = event->a,
                          .since = event->b,
                          .until = event->time,
                          .held = window_rewind(walk, event->b),
                          .job = event->e,
                          .source = (uint8_t)event->d};
        window_credit(walk, &run, event->c);
        break;
    }
    default:
        break;
    }
}

/* Reads events[i & mask] for i from `end` - 1 down to `first`. `complete` says that nothing is
 * missing between the window's start and event `first`. */
static inline window_summary window_finish(window_walk *walk, const trace_event *events,
                                           uint64_t mask, uint64_t first, uint64_t end,
                                           bool complete) {
    unsigned overshoot = 0;
    while (end > first && overshoot < WINDOW_OVERSHOOT) {
        window_undo(walk, &events[--end & mask]);
        if (walk->cursor <= walk->from)
            overshoot += walk->depth ? 1 : WINDOW_OVERSHOOT;
    }
    if (complete)
        window_charge(walk, walk->from);
    if (walk->depth > WINDOW_DEPTH)
        walk->depth = WINDOW_DEPTH;
    while (walk->depth)
        window_leave(walk, NULL);
    return walk->summary;
}

/* Shares that queued behind one thing are all late. The first one's evidence, which ended at
 * `noted`, serves for the rest; gathering it afresh would slow the very backlog that it describes.
 */
static inline bool window_is_covered(uint64_t from, uint64_t noted, uint64_t now) {
    return noted > from && now - noted < (now - from) / 4;
}

/* What was slow. Saved captures hold these numbers. */
typedef enum {
    DELAY_SHARE,   /* a share started late; the object is its broadcast */
    DELAY_HANDLER, /* a share ran long; likewise */
    DELAY_STALL,   /* a job held a worker; the object is how late a task or timer got, in ns */
    DELAY_BURIED,  /* a wait was over, but under a job; the object is the wait's */
    DELAY_STARVED, /* queued work waited while no worker finished anything; it is their number */
    DELAY_KINDS
} delay_kind;

#define STARVED_AFTER_MS 1000

#endif
