/* The order in which a capture's threads are shown, and what is shown of their queues. */
#ifndef ROUSE_WEB_SERVER_THREADS_H
#define ROUSE_WEB_SERVER_THREADS_H

#include "trace/read/capture.h"

/* Workers by pool and index, then other threads by age, then NULL. The caller frees the array. */
const cap_thread **threads_in_order(const capture *cap);

/* What one pool's workers hold and have done, together. */
typedef struct pool_totals {
    uint64_t queued;       /* jobs in the injector and the deques, and shares */
    int64_t oldest_queued; /* the age of the oldest of those; 0 for none */
    uint64_t finished, steals, parks, failures, tasks, timers, descriptors;
    uint64_t in_phase[PHASE_AWAY + 1];
} pool_totals;

/* One row for each of the capture's pools. The caller frees the array. */
pool_totals *threads_total(const capture *cap);

#endif
