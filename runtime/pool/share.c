#include "runtime/pool/share.h"

static rec_broadcast describe(const broadcast *call) {
    return (rec_broadcast){.id = call->item.id,
                           .sequence = call->item.sequence,
                           .function = ADDRESS(call->item.fn),
                           .pushed = call->item.pushed,
                           .caller_tid = call->caller_tid,
                           .detached = call->detached};
}

static rec_broadcast *open_record(const broadcast *call) {
    rec_broadcast *record = &call->pool->trace->broadcasts[call->item.sequence % RECORD_BROADCASTS];
    if (__atomic_load_n(&record->open, __ATOMIC_ACQUIRE))
        return NULL;
    *record = describe(call);
    __atomic_store_n(&record->open, 1, __ATOMIC_RELEASE); /* last, for readers */
    return record;
}

void broadcast_push(broadcast *call, share_link *links, bool withdrawable) {
    static _Atomic uint64_t last_id;
    rouse_pool *pool = call->pool;
    rec_thread *self = record_self();
    unsigned threads = pool->threads;
    atomic_init(&call->shares.pending, threads);
    call->failure_guard = (lock){0};
    call->failure = (outcome){0};
    call->caller_tid = self->tid;
    call->item.broadcast = call;
    record_waking(self);

    /* One lock around all the pushes gives every worker the same order. */
    lock_acquire(&pool->broadcast_guard);
    uint64_t id = call->item.id = call->shares.done.object = ++last_id;
    call->item.sequence = ++pool->broadcasts;
    call->item.pushed = record_clock(self);
    call->trace = open_record(call);
    TRACE(self, broadcast_begin, id, ADDRESS(call->item.fn), pool->id, threads, call->detached);
    for (unsigned i = 0; i < threads; i++) {
        rec_marks *marks = &pool->workers[i].trace->marks;
        marks->pushed_at = self->now;
        marks->pushed_broadcast = id;
        marks->shares_pushed++;
        TRACE(self, broadcast_push, id, pool->id, i);
        share_queue_push(&pool->workers[i].shares, &call->item, &links[i], withdrawable);
    }
    lock_release(&pool->broadcast_guard);

    for (unsigned i = 0; i < threads; i++)
        notify_worker_latch_is_set(&pool->workers[i], self, REASON_BROADCAST, id);
    record_woke(self);
}

/* The row is atomic, because whoever ends a slow broadcast reads every worker's. */
void share_begin(worker *self, const share *taken) {
    rec_thread *trace = self->trace;
    rec_share *row = &trace->shares[taken->sequence % RECORD_SHARES];
    uint64_t now = trace->now > taken->pushed ? trace->now : taken->pushed;
    bool woken = RECORD_GET(trace->marks.woken_broadcast) == taken->id;
    trace->now = now;
    RECORD_SET(row->ended, 0);
    RECORD_SET(row->started, now);
    RECORD_SET(row->awake, trace->unparked_at >= taken->pushed ? trace->unparked_at : 0);
    RECORD_SET(row->notified, woken ? RECORD_GET(trace->marks.woken_at) : 0);
    RECORD_SET(row->pushed, taken->pushed);
    RECORD_SET(row->broadcast, taken->id);
    trace->shares_taken++;
    if (unlikely(now - taken->pushed > recorder.notable))
        record_late_share(trace, row);
    job_begin(self, JOB_SHARE, SOURCE_BROADCAST, ADDRESS(taken->fn), taken->id, 0);
}

void share_end(worker *self, const share *taken) {
    rec_share *row = &self->trace->shares[taken->sequence % RECORD_SHARES];
    prefetch_for_write(taken->broadcast);
    job_end(self);
    if (likely(row->broadcast == taken->id))
        RECORD_SET(row->ended, self->trace->now);
}

void broadcast_fail(broadcast *call, unsigned index, outcome result) {
    if (call->results)
        call->results[index] = result.status;
    lock_acquire(&call->failure_guard);
    bool panicked = result.status == ROUSE_EPANIC;
    bool outranks = panicked == (call->failure.status == ROUSE_EPANIC)
                        ? !call->failure.status || index < call->failed_index
                        : panicked;
    call->failure =
        outranks ? outcome_first(result, call->failure) : outcome_first(call->failure, result);
    if (outranks)
        call->failed_index = index;
    lock_release(&call->failure_guard);
    call->shares.pending |= SHARES_FAILED;
}

bool broadcast_count_out(const share *taken, rouse_pool *pool, rec_thread *self, unsigned shares) {
    broadcast *call = taken->broadcast;
    size_t pending = atomic_fetch_sub(&call->shares.pending, shares) - shares;
    if (pending & ~SHARES_FAILED)
        return false;
    uint64_t took = record_elapsed(taken->pushed, self->now);
    TRACE(self, broadcast_end, taken->id, (uint64_t)(pending ? call->failure.status : 0), pool->id,
          self->pool == pool->id ? self->worker : TRACE_NO_WORKER);
    record_duration(&self->broadcast_latency, took);
    if (unlikely(took > recorder.notable)) {
        rec_broadcast record = describe(call);
        record_slow_broadcast(self, pool->trace, &record);
    }
    return true;
}
