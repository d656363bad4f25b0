/* Broadcasts whose caller goes on: detached, or spawned into a scope. */
#include "runtime/pool/scope.h"
#include "runtime/pool/share.h"

#include <rouse/broadcast.h>
#include <stdlib.h>
#include <string.h>

typedef struct spawned {
    broadcast call;
    rouse_scope *scope;
    void (*done)(void *arg, int status);
    worker *held_clock;
    void *block; /* to free */
    share_link links[];
} spawned;

static void finish(spawned *over, worker *self) {
    broadcast *call = &over->call;
    rouse_scope *scope = over->scope;
    broadcast_close(call);
    if (scope && call->failure.status != 0) {
        scope_fail(scope, call->failure);
    } else if (over->done) {
        job_begin(self, JOB_HOOK, SOURCE_INLINE, ADDRESS(over->done), 0, 0);
        over->done(call->item.arg, outcome_deliver(call->failure));
        job_end(self);
    } else {
        free(call->failure.message);
    }
    pool_release_clock(over->held_clock);
    free(over->block);
    if (scope)
        tally_subtract(&scope->jobs, 1);
    else
        count_one(&self->finished);
}

static int call_user(const spawned *running, const share *taken, const worker *self) {
    unsigned index = self->index, threads = self->pool->threads;
    if (!running->scope)
        return ((rouse_broadcast_fn)taken->fn)(taken->arg, index, threads);
    if (running->scope->cancelled)
        return 0;
    return ((rouse_scope_broadcast_fn)taken->fn)(running->scope, taken->arg, index, threads);
}

static void run_share(job *unused, worker *self, trace_source source) {
    (void)unused, (void)source;
    share taken = self->claimed;
    spawned *running = container_of(taken.broadcast, spawned, call);
    prefetch_for_write(running);
    share_begin(self, &taken);
    int status = call_user(running, &taken, self);
    share_end(self, &taken);
    if (unlikely(status != 0)) {
        outcome result = outcome_capture(status);
        if (!running->scope) {
            outcome copy = {status, result.message ? strdup(result.message) : NULL};
            pool_report_failure(self->pool, ADDRESS(taken.fn), copy);
        }
        broadcast_fail(&running->call, self->index, result);
    }
    if (broadcast_count_out(&taken, self->pool, self->trace, 1))
        finish(running, self);
}

static int create(spawned **made, rouse_pool *pool, void (*fn)(void), void *arg) {
    if (!fn)
        return error_fixed(-EINVAL, "the broadcast's function is NULL; pass one");
    /* Aligned by hand, since the allocator's aligned calls bypass its per-thread cache. */
    size_t alignment = alignof(spawned);
    char *block = malloc(alignment + sizeof(spawned) + pool->threads * sizeof(share_link));
    if (!block)
        return error_fixed(-ENOMEM, "no memory for another broadcast; spawn fewer at once");
    *made = (spawned *)(block + -(uintptr_t)block % alignment);
    **made = (spawned){
        .call = {.item = {.run = run_share, .fn = fn, .arg = arg}, .pool = pool, .detached = true},
        .block = block};
    return 0;
}

int rouse_spawn_broadcast(rouse_pool *pool, rouse_broadcast_fn fn, void *arg,
                          void (*done)(void *arg, int status)) {
    int status = pool_enter(pool);
    if (status != 0)
        return status;
    spawned *made = NULL;
    status = create(&made, pool, JOB_FN(fn), arg);
    if (made) {
        made->done = done;
        made->held_clock = pool_hold_clock(pool);
        pool_accept(pool);
        broadcast_push(&made->call, made->links, false);
    }
    pool_leave(pool);
    return status;
}

int rouse_scope_spawn_broadcast(rouse_scope *scope, rouse_scope_broadcast_fn fn, void *arg) {
    int status = scope_check(scope);
    if (status != 0)
        return status;
    if (scope->isolation)
        return error_fixed(-EDEADLK, "the scope's worker is inside rouse_isolate, and cannot take "
                                     "its share; open the scope outside it");
    rouse_pool *pool = scope->pool;
    spawned *made = NULL;
    status = create(&made, pool, JOB_FN(fn), arg);
    if (made) {
        made->scope = scope;
        scope->jobs.pending++;
        pool_pin(pool);
        broadcast_push(&made->call, made->links, false);
        pool_unpin(pool);
    }
    return status;
}
