/* What the files of the diagnosis share: one inquiry into one capture. */
#ifndef ROUSE_TRACE_DIAGNOSE_INQUIRY_H
#define ROUSE_TRACE_DIAGNOSE_INQUIRY_H

#include "trace/diagnose/diagnose.h"

#define LONG_NS (STARVED_AFTER_MS * INT64_C(1000000))

typedef struct inquiry {
    const capture *cap;
    diagnose_options options; /* with the threshold filled in */
    diagnosis *result;
    bool out_of_memory;
    int64_t now; /* for a stopped process, its last sign of life */
    bool frozen; /* nothing in the process can move, so its state is whole however young it is */
    CAP_TABLE(const cap_thread *)
    workers; /* by pool, then index; only those that have not exited */
} inquiry;

/* Each looks for one family of findings. */
void find_slow_broadcasts(inquiry *in);
void find_lost_wakeups(inquiry *in);
void find_deadlocks(inquiry *in);
void find_held_workers(inquiry *in);
void find_process_trouble(inquiry *in);

/* findings.c */

/* Counts a finding that has no texts yet. If it is now the one that stands for its group, this
 * returns it to be described, until the next call. `subject` tells groups apart further. */
finding *inquiry_report(inquiry *in, finding found, uint64_t subject, uint64_t repeats);

const cap_thread *inquiry_worker(const inquiry *in, uint32_t pool, unsigned worker);

static inline bool is_overdue(const inquiry *in, int64_t since) {
    return since && since != INT64_MAX && in->now - since >= in->options.threshold_ns;
}

static inline int64_t later(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static inline int64_t earlier(int64_t a, int64_t b) {
    return a < b ? a : b;
}

/* causes.c: the only place where evidence becomes a cause. */

const cap_frame *top_frame(const capture *cap, const cap_thread *thread);
/* The job that a frame is, or that it is a wait of; NULL for a plain thread's wait. */
const cap_frame *job_at(const capture *cap, const cap_thread *thread, const cap_frame *frame);
/* The job that keeps this worker from looking for work now, or NULL. */
const cap_frame *holding_job(const capture *cap, const cap_thread *worker);

/* Whether a wait of this kind, for this object, lasts at least as long as this job. */
bool frame_ends_wait(const cap_frame *job, unsigned wait, uint64_t object);

/* The thread's two samples, or NULL. */
const cap_sample *samples_of(const capture *cap, const cap_thread *thread);
bool slept_throughout(const cap_sample *pair); /* false for NULL */
bool kept_off_cpu(const cap_sample *pair);     /* likewise */

/* CAUSE_BUSY_JOB, CAUSE_BLOCKED_JOB or CAUSE_NO_CPU, if that fills more than half of [from, to]
 * wherever in the measured time the rest lay. */
finding_cause cause_from_usage(const cap_usage *usage, int64_t from, int64_t to);

typedef struct blame {
    finding_cause cause;
    uint64_t function;
    uint64_t id;   /* of the one job that held the worker, with its `job`, `name` and `since` */
    int64_t since; /* 0 if it was many jobs, or is not known */
    int64_t until;
    uint32_t name;
    uint8_t job;
    uint8_t wait; /* the rouse wait in which that job was blocked */
} blame;

/* A job that is still on its worker's stack. */
blame blame_job(const cap_frame *job, finding_cause cause, int64_t now);
/* What held a worker during [from, to], which is over. */
blame blame_delay(const cap_delay *delay, int64_t from, int64_t to);
/* What has held it from `from` until now. */
blame blame_holder(const capture *cap, const cap_thread *worker, int64_t from, int64_t now);

/* lost_wakeup.c */

/* The step that was lost, if this worker is certainly asleep for good with that share waiting. */
lost_step share_lost_step(const capture *cap, const cap_thread *worker, uint64_t broadcast,
                          int64_t pushed);

/* breakdown.c */

typedef struct share_verdict {
    share_breakdown row;
    blame blamed;
    lost_step lost;
    cap_usage usage; /* what the cause rests on, if anything */
} share_verdict;

const cap_share *critical_share(const capture *cap, const cap_broadcast *broadcast);
share_verdict judge_share(const capture *cap, const cap_broadcast *broadcast,
                          const cap_share *share, int64_t now);

/* words.c. A phrase is a value, so that several can be arguments of one call. */

typedef struct phrase {
    char text[768];
} phrase;

__attribute__((format(printf, 1, 2))) phrase phrase_of(const char *format, ...);
phrase duration_phrase(int64_t ns);
#define LASTING(ns) duration_phrase(ns).text
phrase time_phrase(const inquiry *in, int64_t time);               /* 03:12:45.120 */
phrase function_phrase(const inquiry *in, uint64_t function);      /* compact (store.c:88) */
phrase pool_phrase(const inquiry *in, uint32_t id);                /* pool "cache" */
phrase thread_phrase(const inquiry *in, const cap_thread *thread); /* worker 2 of pool "cache" */
phrase tid_phrase(const inquiry *in, uint32_t tid);
phrase task_phrase(const inquiry *in, uint64_t id);                    /* task 7 "reload" */
phrase wait_phrase(const inquiry *in, unsigned wait, uint64_t object); /* mutex 0x5591 */
phrase culprit_phrase(const inquiry *in, const blame *blamed);
phrase blame_phrase(const inquiry *in, const blame *blamed); /* blocked in compact (...) */
phrase count_phrase(uint64_t count, const char *noun);       /* 3 tasks */

/* These capitalise what they are given. */
#define SAYS(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
SAYS(3) void say_summary(inquiry *in, finding *found, const char *format, ...);
SAYS(3) void say_evidence(inquiry *in, finding *found, const char *format, ...);
SAYS(3) void say_advice(inquiry *in, finding *found, const char *format, ...);
SAYS(2) void say_remark(inquiry *in, const char *format, ...);
/* `actor` may be NULL. A step at the time 0 is left out. */
SAYS(5)
void say_step(inquiry *in, finding *found, const cap_thread *actor, finding_step step,
              const char *format, ...);
#define STEP(what_, from_, to_, culprit_) \
    ((finding_step){.what = (what_), .from = (from_), .to = (to_), .culprit = (culprit_)})

/* Evidence that any kind of finding may need. Each says nothing if there is nothing to say. */
void say_usage(inquiry *in, finding *found, const cap_usage *usage);
void say_samples(inquiry *in, finding *found, const cap_thread *thread);
const char *advice_for(finding_cause cause);

#endif
