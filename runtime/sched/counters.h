/* Reading and changing the pool's counters, which sleep.h lays out. */
#ifndef ROUSE_SCHED_COUNTERS_H
#define ROUSE_SCHED_COUNTERS_H

#include "runtime/sched/pool.h"

static inline int64_t counters_searching(uint64_t counters) {
    return (int64_t)(uint16_t)counters - COUNTERS_BIAS;
}

static inline uint16_t counters_sleeping(uint64_t counters) {
    return (uint16_t)(counters / COUNTERS_SLEEPER);
}

/* Even while somebody has got sleepy since work was last posted. */
static inline uint32_t counters_jec(uint64_t counters) {
    return (uint32_t)(counters / COUNTERS_JEC);
}

static inline bool counters_need_wake(uint64_t counters) {
    return counters_sleeping(counters) > 0 && counters_searching(counters) <= 0;
}

/* Increments the JEC if its lowest bit is `parity`, and returns the counters. */
static inline uint64_t counters_flip_jec(rouse_pool *pool, uint32_t parity) {
    uint64_t counters = pool->counters;
    while (counters_jec(counters) % 2 == parity)
        if (atomic_compare_exchange_weak(&pool->counters, &counters, counters + COUNTERS_JEC))
            return counters + COUNTERS_JEC;
    return counters;
}

#endif
