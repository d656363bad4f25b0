/* A worker's broadcast queue. Pushers and withdrawers hold the pool's broadcast lock.
 *
 * Most shares pass through a ring, where one cache line carries all that the worker needs
 * and taking it writes nothing that the pusher reads. A share that may be withdrawn, or that finds
 * the ring full, goes on a list, and so does every later share until the list is empty again. */
#ifndef ROUSE_SCHED_SHARES_H
#define ROUSE_SCHED_SHARES_H

#include "runtime/base/lock.h"
#include "runtime/sched/job.h"

#include <stdalign.h>

#define SHARE_RING 128

typedef struct share {
    job_runner run; /* finds this share in worker->claimed */
    void *broadcast;
    void (*fn)(void);
    void *arg;
    uint64_t id;
    uint64_t sequence;
    uint64_t pushed;
} share;

/* The pusher's memory, which must last until the share is taken or withdrawn. */
typedef struct share_link {
    struct share_link *next;
    const share *item;
} share_link;

typedef struct share_queue {
    alignas(64) _Atomic uint64_t taken; /* from the ring, by the worker */

    alignas(64) uint64_t pushed; /* to the ring */
    uint64_t seen_taken;         /* may be too low */

    alignas(64) lock list_guard;
    share_link *_Atomic head;
    share_link *tail;

    struct {
        alignas(64) _Atomic uint64_t number; /* of this push to the ring, from 1 */
        share item;
    } ring[SHARE_RING];
} share_queue;

void share_queue_push(share_queue *queue, const share *item, share_link *link, bool withdrawable);
/* Returns false if the worker has taken it. */
bool share_queue_withdraw(share_queue *queue, const share_link *link);

/* The rest is for the worker. */

static inline bool share_ring_is_ready(const share_queue *queue) {
    uint64_t taken = atomic_load_explicit(&queue->taken, memory_order_relaxed); /* its own */
    return atomic_load(&queue->ring[taken % SHARE_RING].number) == taken + 1;
}

static inline bool share_queue_is_ready(const share_queue *queue) {
    return share_ring_is_ready(queue) || atomic_load(&queue->head);
}

bool share_queue_take(share_queue *queue, share *item);

#endif
