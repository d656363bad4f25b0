/* What every kind of broadcast has in common: pushing the shares, running one, and the last's end.
 */
#ifndef ROUSE_POOL_SHARE_H
#define ROUSE_POOL_SHARE_H

#include "runtime/sched/pool.h"

/* Set in `pending` once `failure` matters, so that success touches only the first cache line. */
#define SHARES_FAILED ((size_t)1 << 32)

typedef struct broadcast {
    tally shares;
    alignas(64) share item;
    rouse_pool *pool;
    rec_broadcast *trace; /* NULL if the pool's table had no room */
    uint32_t caller_tid;
    bool detached;
    int *results;
    lock failure_guard;
    unsigned failed_index;
    outcome failure;
} broadcast;

/* The caller has set `pool`, `detached`, `results`, and the item's run, fn and arg. `links` has one
 * for each worker. A detached broadcast may be over before this returns. */
void broadcast_push(broadcast *call, share_link *links, bool withdrawable);

/* These bracket the user's function. `taken` is a copy of self->claimed, which a wait overwrites.
 */
void share_begin(worker *self, const share *taken);
void share_end(worker *self, const share *taken);

void broadcast_fail(broadcast *call, unsigned index, outcome result);

/* Counts shares out. Returns true if they were the last; otherwise the broadcast may be gone. */
bool broadcast_count_out(const share *taken, rouse_pool *pool, rec_thread *self, unsigned shares);

static inline void broadcast_close(const broadcast *call) {
    if (call->trace) /* Its fields before their reuse; pairs with the load in open_record. */
        __atomic_store_n(&call->trace->open, 0, __ATOMIC_RELEASE);
}

#endif
