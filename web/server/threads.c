#include "web/server/threads.h"

#include <stdlib.h>

static int compare_threads(const void *left, const void *right) {
    const cap_thread *a = *(const cap_thread *const *)left, *b = *(const cap_thread *const *)right;
    /* Subtracting 1 wraps "no pool" around to the end. */
    uint64_t a_place = (uint64_t)(a->pool - 1) << 16 | a->worker;
    uint64_t b_place = (uint64_t)(b->pool - 1) << 16 | b->worker;
    if (a_place != b_place)
        return a_place < b_place ? -1 : 1;
    return (a->serial > b->serial) - (a->serial < b->serial);
}

const cap_thread **threads_in_order(const capture *cap) {
    const cap_thread **order = calloc(cap->threads.count + 1, sizeof(void *));
    if (!order)
        return NULL;
    for (size_t i = 0; i < cap->threads.count; i++)
        order[i] = &cap->threads.items[i];
    qsort(order, cap->threads.count, sizeof(void *), compare_threads);
    return order;
}

static void note_age(pool_totals *totals, const capture *cap, int64_t since) {
    if (since > 0 && cap->process.now - since > totals->oldest_queued)
        totals->oldest_queued = cap->process.now - since;
}

static void add_worker(pool_totals *totals, const capture *cap, const cap_thread *worker) {
    totals->queued += worker->queued + worker->shares_queued;
    if (worker->queued)
        note_age(totals, cap, worker->queued_since);
    totals->finished += worker->finished;
    totals->steals += worker->steals;
    totals->parks += worker->parks;
    totals->failures += worker->failures;
    totals->tasks += worker->tasks;
    totals->timers += worker->timers;
    totals->descriptors += worker->descriptors;
    if (!worker->exited && worker->phase <= PHASE_AWAY)
        totals->in_phase[worker->phase]++;
}

static void add_broadcast(pool_totals *totals, const capture *cap, const cap_broadcast *broadcast) {
    for (unsigned i = 0; !broadcast->ended && i < broadcast->share_count; i++) {
        const cap_share *share = &cap->shares.items[broadcast->first_share + i];
        if (!share->started && !share->withdrawn)
            note_age(totals, cap, share->pushed);
    }
}

pool_totals *threads_total(const capture *cap) {
    pool_totals *rows = calloc(cap->pools.count + 1, sizeof *rows);
    if (!rows)
        return NULL;
    for (size_t i = 0; i < cap->pools.count; i++) {
        rows[i].queued = cap->pools.items[i].queued;
        if (rows[i].queued)
            note_age(&rows[i], cap, cap->pools.items[i].queued_since);
    }
    CAP_EACH(thread, cap->threads) {
        const cap_pool *pool = capture_pool(cap, thread->pool);
        if (pool)
            add_worker(&rows[pool - cap->pools.items], cap, thread);
    }
    CAP_EACH(broadcast, cap->broadcasts) {
        const cap_pool *pool = capture_pool(cap, broadcast->pool);
        if (pool)
            add_broadcast(&rows[pool - cap->pools.items], cap, broadcast);
    }
    return rows;
}
