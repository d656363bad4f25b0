/* Spinning before a sleep: only while it has been paying off, and never at the cost of a thread
 * that needs the core. Times are ticks. */
#ifndef ROUSE_SCHED_SPIN_H
#define ROUSE_SCHED_SPIN_H

#include "trace/record/ticks.h"

/* Less than the cost of a wake would collapse into sleeping on both sides. */
#define SPIN_BUDGET_US 50

/* How many recent waits of one kind outlasted the budget, slept or not. */
typedef uint8_t spin_habit;
#define SPIN_GIVE_UP 2
#define SPIN_MAX_MISSES 3

typedef struct spin {
    uint64_t began;
    uint64_t until;
    uint64_t next_yield;
} spin;

void spin_begin(spin *wait, spin_habit habit, bool allowed, uint64_t now);

/* Pauses or yields once and updates *now, or returns false if it is time to sleep. */
bool spin_once(spin *wait, uint64_t *now);

static inline void spin_learn(const spin *wait, spin_habit *habit, uint64_t now) {
    if (now > wait->began + SPIN_BUDGET_US * ticks.per_us)
        *habit += *habit < SPIN_MAX_MISSES;
    else
        *habit -= *habit > 0;
}

#endif
