/* A capture's events turned into what a timeline draws: for each thread its states, its nested
 * slices and the arrows that leave it. Every list is in order of time, so a view of any size costs
 * searches and not a scan. */
#ifndef ROUSE_WEB_SERVER_LANES_H
#define ROUSE_WEB_SERVER_LANES_H

#include "trace/read/capture.h"

/* clang-format off */
#define LANE_STATES(S) \
    S(RUNNING, running) S(SEARCHING, searching) S(SLEEPY, sleepy) S(BLOCKED, blocked) \
    S(WAITING, waiting) /* in a wait that takes up no work */ \
    S(AWAY, away)       /* in the program's own code */ \
    S(AWAKE, awake)     /* running or searching: the trace left out jobs */ \
    S(UNKNOWN, unknown)
#define LANE_STATE(constant, name) LANE_##constant,
typedef enum { LANE_STATES(LANE_STATE) } lane_state;
#undef LANE_STATE
/* clang-format on */

#define LANE_MIXED (LANE_WAITING + 1) /* the states that a pixel's mix counts */
#define LANE_JOB_ROWS 12              /* deeper slices are left out */
#define LANE_SPAN_ROWS 4
#define LANE_BLOCK 32 /* stretches between running totals */

/* The items of a list that lane_seek searches start with their time. */

/* It lasts until the next one starts. A lane's last is UNKNOWN. */
typedef struct stretch {
    int64_t start;
    lane_state state;
} stretch;

typedef struct state_totals {
    int64_t ns[LANE_MIXED];
} state_totals;

enum {
    SLICE_CUT = 1,   /* it began before the first event that is known */
    SLICE_OPEN = 2,  /* its end is not known */
    SLICE_FRAME = 4, /* `source` indexes the capture's frames, not its events */
};

typedef struct slice {
    int64_t end, start;
    uint32_t source;
    uint8_t flags;
    uint8_t ended; /* of a park: trace_ended */
} slice;

typedef CAP_TABLE(slice) slice_row;

typedef struct moment {
    int64_t time;
    const trace_event *event;
} moment;

typedef CAP_TABLE(moment) moment_list;

/* clang-format off */
#define ARROW_KINDS(A) \
    A(WAKE, wake)             /* a notify, to the end of the sleep */ \
    A(NOOP, noop)             /* a notify that found the worker awake; it has no length */ \
    A(UNANSWERED, unanswered) /* a notify whose worker has not woken */ \
    A(PUSH, push)             /* a push, to the start of the share */ \
    A(TASK, task)             /* a task's wake, to its next step */ \
    A(LATCH, latch)           /* a latch being set, to the end of the wait */
#define ARROW_KIND(constant, name) ARROW_##constant,
typedef enum { ARROW_KINDS(ARROW_KIND) } arrow_kind;
#undef ARROW_KIND
/* clang-format on */

typedef struct arrow {
    int64_t from, to;
    uint32_t target; /* a lane's index */
    arrow_kind kind;
} arrow;

typedef struct lane_gap {
    int64_t to, from;
} lane_gap;

typedef struct lane {
    const cap_thread *thread;
    CAP_TABLE(stretch) stretches;
    CAP_TABLE(state_totals) totals; /* item i covers the stretches before i * LANE_BLOCK */
    slice_row jobs[LANE_JOB_ROWS];  /* jobs and waits, by depth */
    slice_row spans[LANE_SPAN_ROWS];
    slice_row parks;
    moment_list notable;        /* events that show at any zoom */
    moment_list causes;         /* events where an arrow may start; only while building */
    moment_list wakes, resumes; /* ends of sleeps, and other events where one may end; likewise */
    CAP_TABLE(arrow) arrows;
    int64_t longest_arrow;
    CAP_TABLE(lane_gap) gaps;
} lane;

typedef struct lanes {
    const capture *cap;
    int64_t start, end;
    bool out_of_memory;
    size_t count;
    lane items[]; /* in the order of threads_in_order */
} lanes;

/* `end` is the time up to which events were read. The capture must outlive the result, which is
 * NULL if memory ran out. */
lanes *lanes_build(const capture *cap, int64_t end);
/* Up to when the recorder's events were read. That is `now`, unless the capture was frozen after
 * the fact, which a gap in every thread from then until `now` shows. */
int64_t lanes_end(const capture *cap);
void lanes_free(lanes *all);
void lanes_link(lanes *all); /* the last step of building: arrows */

const char *lane_state_name(lane_state state);
const char *arrow_kind_name(arrow_kind kind);

/* The first item, from `hint` on, whose time is after `time`; or the count. */
size_t lane_seek_items(const void *items, size_t size, size_t count, size_t hint, int64_t time);
#define lane_seek(table, hint, time) \
    lane_seek_items((table).items, sizeof *(table).items, (table).count, hint, time)

/* The time in each state before `time`. Successive calls with one cursor, zeroed at first, must not
 * go back in time. */
typedef struct totals_cursor {
    size_t at;
    state_totals before;
} totals_cursor;
state_totals lane_totals_at(const lane *of, totals_cursor *cursor, int64_t time);

/* What a slice stands for, as a job_begin, wait_begin, span_begin or park event with no time.
 * `count` gets the number of jobs that are folded into it, or 1. */
trace_event slice_meaning(const capture *cap, const slice *of, uint32_t *count);
/* A short name for such a meaning. */
const char *slice_name(const capture *cap, const trace_event *meaning, char text[CAP_LABEL_SIZE]);

#endif
