/* Diagnosis: a pure function from a capture to findings in plain words.
 *
 * Give it a capture with PARTS_DIAGNOSIS and its symbols. Events are needed only for a threshold
 * below the process's own. The texts quote users' names as they are, so escape them for display. */
#ifndef ROUSE_TRACE_DIAGNOSE_DIAGNOSE_H
#define ROUSE_TRACE_DIAGNOSE_DIAGNOSE_H

#include "trace/read/capture.h"

typedef enum {
    FINDING_SLOW_BROADCAST,
    FINDING_LOST_WAKEUP,
    FINDING_STALLED_WORKER,
    FINDING_STARVED_POOL,
    FINDING_BURIED_JOIN,
    FINDING_DEADLOCK,
    FINDING_STOPPED,
    FINDING_KINDS
} finding_kind;

typedef enum {
    CAUSE_UNKNOWN,
    CAUSE_BUSY_JOB,
    CAUSE_BLOCKED_JOB,
    CAUSE_LOCAL_BACKLOG,
    CAUSE_EARLIER_BROADCAST,
    CAUSE_SLOW_HANDLER,
    CAUSE_NO_CPU,
    CAUSE_LOST_WAKEUP,
    CAUSES
} finding_cause;

/* Which step of a wake went missing. */
typedef enum {
    LOST_NOTHING,
    LOST_NOTIFY,
    LOST_LAST_LOOK,
    LOST_UNPARK,
    LOST_TASK_WAKE,
    LOST_TIMER,
    LOST_STEPS
} lost_step;

const char *finding_kind_name(finding_kind kind);    /* "slow_broadcast" */
const char *finding_cause_name(finding_cause cause); /* "busy_job" */
const char *lost_step_name(lost_step step);          /* "last_look"; "" for LOST_NOTHING */

/* One link of a causal chain: something that a thread did at an instant, or over a time. */
typedef struct finding_step {
    int64_t from, to;
    uint32_t tid; /* 0 if unknown */
    uint32_t pool;
    uint16_t worker; /* TRACE_NO_WORKER for another thread */
    bool culprit;    /* this is where it went wrong */
    const char
        *what; /* a constant: push, notify, sleepy, last_look, park, unpark, job, wait, ... */
    char *text;
} finding_step;

/* Repeats are one finding, which describes the open one, or else the longest. */
typedef struct finding {
    uint64_t key; /* the same for the same trouble in every capture of the process */
    finding_kind kind;
    finding_cause cause;
    lost_step lost;
    bool open;
    int64_t from, to; /* `to` is the capture's `now` while it is open */
    uint64_t count;
    int64_t first_at, last_at; /* when the first and the latest repeat began */

    uint32_t pool;     /* an id, or 0 */
    uint16_t worker;   /* or TRACE_NO_WORKER */
    uint32_t tid;      /* or 0; for an open finding, the thread whose stack is worth showing */
    uint64_t function; /* the culprit's address, or 0; see capture_function */
    uint64_t broadcast, task; /* ids, or 0 */

    char *summary;                 /* a sentence or two, with the local time of day */
    CAP_TABLE(char *) evidence;    /* sentences */
    char *advice;                  /* what to try */
    CAP_TABLE(finding_step) chain; /* in causal order */
} finding;

typedef struct diagnose_options {
    int64_t threshold_ns; /* 0 for the process's own */
    int64_t since;        /* leaves out what ended before this time */
    bool open_only;
} diagnose_options;

#define DIAGNOSE_MAX_FINDINGS 256
#define DIAGNOSE_MAX_REMARKS 32

typedef struct diagnosis {
    CAP_TABLE(finding) findings; /* the gravest first */
    uint64_t left_out;           /* lesser findings past DIAGNOSE_MAX_FINDINGS */
    /* Sentences that are no findings, but belong beside "healthy": workers that have long been
     * inside one job, and what the recorder could not see. */
    CAP_TABLE(char *) remarks;
    int64_t threshold_ns;
} diagnosis;

/* `options` may be NULL. Gives 0 or -ENOMEM; free the result either way. */
int diagnose(const capture *cap, const diagnose_options *options, diagnosis *result);
void diagnosis_free(diagnosis *result);

/* Where one worker's time went. The five parts add up to the time from the broadcast's beginning to
 * the end of the share, or to the capture's `now`. */
typedef struct share_breakdown {
    int64_t push_ns, notify_ns, wakeup_ns, waiting_ns, running_ns;
    uint16_t worker;
    bool started, ended, withdrawn, was_blocked;
    bool critical;       /* the broadcast waited longest for this one */
    finding_cause cause; /* of the greater part of its time; CAUSE_UNKNOWN too if it was prompt */
    uint64_t function;   /* what it waited behind, or the handler if that was slow; or 0 */
    uint32_t name;       /* that job's name; see capture_name */
    uint64_t earlier;    /* the id of the broadcast that it waited behind, or 0 */
} share_breakdown;

/* Fills one row for each of the broadcast's `share_count` shares. */
void diagnose_broadcast(const capture *cap, const cap_broadcast *broadcast, share_breakdown *rows);

#define DURATION_SIZE 32
/* "191 ms", "40 µs", "2.5 s", whatever the locale. */
const char *duration_text(int64_t ns, char buffer[DURATION_SIZE]);

#endif
