/* Idle workers, and waking them. PROTOCOL.md explains why no wakeup is lost. */
#ifndef ROUSE_SCHED_SLEEP_H
#define ROUSE_SCHED_SLEEP_H

#include "runtime/sched/latch.h"
#include "runtime/sched/spin.h"
#include "trace/record/state.h"

/* The pool's counters are one word: the jobs event counter (JEC) above the sleepers above the
 * searchers. The searchers are biased, because a woken worker may leave before its waker has
 * counted it in. So that count can be too low, which costs a wake, but never too high. */
#define COUNTERS_SEARCHER UINT64_C(1)
#define COUNTERS_SLEEPER (UINT64_C(1) << 16)
#define COUNTERS_JEC (UINT64_C(1) << 32)
#define COUNTERS_BIAS 0x8000
#define COUNTERS_INIT (COUNTERS_JEC | COUNTERS_BIAS)

/* The values of is_blocked. An isolated waiter sleeps apart: on that word, and uncounted. */
enum {
    WORKER_AWAKE,
    WORKER_BLOCKED,
    WORKER_BLOCKED_APART
};

/* One worker's spell without work. */
typedef struct idle_state {
    bool active;
    bool counted;    /* among the searchers */
    bool advertised; /* it has set is_idle */
    bool sleepy;
    bool owes_unpark_hook;
    bool missed_work; /* it has seen work, or been woken for some, and got none */
    uint32_t jec;     /* when it got sleepy */
    uint32_t searches;
    uint64_t searching_since;
    spin spinning;
    spin_habit *habit;
    spin_habit idle_habit;
    spin_habit result_habit;
} idle_state;

/* A search found nothing: spins once, gets sleepy, or sleeps until the monotonic deadline. */
void sleep_no_work_found(struct worker *self, int64_t deadline);

/* Ends the idle spell. It must precede any user code, since others rely on a searcher. */
void sleep_work_found(struct worker *self);

/* Follows the atomic swap that published work for anyone. */
void sleep_new_work(rouse_pool *pool, rec_thread *self);

/* Follows the atomic swap that pushed work for `target` alone. Wakes it if it is blocked, and
 * otherwise does nothing. The time is self->now, which a wake brings up to date. */
void notify_worker_latch_is_set(struct worker *target, rec_thread *self, trace_reason reason,
                                uint64_t broadcast);

#endif
