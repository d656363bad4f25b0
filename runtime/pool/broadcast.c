/* Broadcasts whose caller waits. */
#include "runtime/pool/install.h"
#include "runtime/pool/share.h"

#include <rouse/broadcast.h>
#include <string.h>

static void run_share(job *unused, worker *self, trace_source source) {
    (void)unused, (void)source;
    share taken = self->claimed;
    broadcast *call = taken.broadcast;
    share_begin(self, &taken);
    int status = ((rouse_broadcast_fn)taken.fn)(taken.arg, self->index, self->pool->threads);
    share_end(self, &taken);
    if (unlikely(status != 0))
        broadcast_fail(call, self->index, outcome_capture(status));
    if (broadcast_count_out(&taken, self->pool, self->trace, 1))
        latch_set(&call->shares.done);
}

/* Lets an LTTng trigger take a snapshot of a broadcast that may never end. */
__attribute__((cold, noinline)) static void report_if_slow(broadcast *call, int64_t deadline) {
    const worker *self = this_thread.worker;
    if (caller_has_paused_clock() || (this_thread.task && !self->pool->config.enable_time))
        return;
    int64_t slow_at = monotonic_ns() + recorder.slow_ns;
    if (slow_at >= deadline || latch_await_until(&call->shares.done, slow_at))
        return;
    rec_thread *trace = record_self();
    record_clock(trace);
    TRACE(trace, slow_broadcast, call->item.id, call->pool->id,
          call->shares.pending & ~SHARES_FAILED);
}

/* Returns how many shares it withdrew. */
static unsigned withdraw(broadcast *call, const share_link *links) {
    rouse_pool *pool = call->pool;
    rec_thread *self = record_self();
    unsigned withdrawn = 0;
    record_clock(self);
    lock_acquire(&pool->broadcast_guard);
    for (unsigned i = 0; i < pool->threads; i++) {
        if (!share_queue_withdraw(&pool->workers[i].shares, &links[i]))
            continue;
        pool->workers[i].trace->marks.shares_withdrawn++;
        TRACE(self, broadcast_withdraw, call->item.id, pool->id, i);
        if (call->results)
            call->results[i] = ROUSE_ENOTRUN;
        withdrawn++;
    }
    lock_release(&pool->broadcast_guard);
    if (withdrawn && broadcast_count_out(&call->item, pool, self, withdrawn))
        latch_set(&call->shares.done);
    return withdrawn;
}

static int broadcast_and_wait(rouse_pool *pool, rouse_broadcast_fn fn, void *arg, int *results,
                              int64_t deadline) {
    share_link links[pool->threads];
    broadcast call;
    call.item = (share){.run = run_share, .fn = JOB_FN(fn), .arg = arg};
    call.pool = pool;
    call.detached = false;
    call.results = results;
    if (results)
        memset(results, 0, pool->threads * sizeof *results);
    latch_init_on(&call.shares.done, pool, WAIT_BROADCAST, 0);
    broadcast_push(&call, links, deadline != INT64_MAX);

    unsigned withdrawn = 0;
    if (gate_is_open(EVENT_slow_broadcast))
        report_if_slow(&call, deadline);
    if (unlikely(!latch_await_until(&call.shares.done, deadline))) {
        withdrawn = withdraw(&call, links);
        latch_await(&call.shares.done);
    }
    broadcast_close(&call);
    if (unlikely(call.failure.status != 0))
        return outcome_deliver(call.failure);
    if (likely(!withdrawn))
        return 0;
    return error_set(-ETIMEDOUT, "%u of the %u workers of pool \"%s\" missed the deadline",
                     withdrawn, pool->threads, pool->name);
}

static int check_caller(const rouse_pool *pool, rouse_broadcast_fn fn, rouse_deadline deadline) {
    const worker *self = this_thread.worker;
    if (unlikely(!fn))
        return refuse_null_function("rouse_broadcast");
    if (unlikely(self && self->isolation) && self->pool == pool)
        return error_fixed(-EDEADLK, "inside rouse_isolate this worker cannot take its own share; "
                                     "broadcast outside it, or use rouse_spawn_broadcast");
    if (deadline.at != INT64_MAX && this_thread.task && driver_require_time(&self->driver) != 0)
        return error_not_run();
    return 0;
}

int rouse_broadcast_until(rouse_pool *pool, rouse_broadcast_fn fn, void *arg, int *results,
                          rouse_deadline deadline) {
    int status = check_caller(pool, fn, deadline);
    if (likely(status == 0) && unlikely(pool_enter_to_wait(pool) != 0))
        status = error_not_run();
    if (unlikely(status != 0)) {
        for (unsigned i = 0; results && i < rouse_pool_threads(pool); i++)
            results[i] = ROUSE_ENOTRUN;
        return status;
    }
    status = broadcast_and_wait(pool, fn, arg, results, deadline.at);
    pool_leave(pool);
    return status;
}

int rouse_broadcast(rouse_pool *pool, rouse_broadcast_fn fn, void *arg, int *results) {
    return rouse_broadcast_until(pool, fn, arg, results, ROUSE_FOREVER);
}
