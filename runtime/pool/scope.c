#include "runtime/pool/scope.h"

#include "runtime/pool/install.h"
#include "runtime/pool/spawn.h"

#define CREDIT_BATCH 1024
#define SCOPE_FIFOS 8 /* workers share them beyond that */

typedef struct scoped_job {
    job job;
    rouse_scope *scope;
} scoped_job;

int scope_check(const rouse_scope *scope) {
    if (unlikely(!scope))
        return error_fixed(-EINVAL, "the scope is NULL; pass the one that the body was given");
    return unlikely(scope->cancelled) ? error_fixed(-ECANCELED, "the scope was cancelled") : 0;
}

void scope_fail(rouse_scope *scope, outcome result) {
    lock_acquire(&scope->failure_guard);
    scope->failure = outcome_first(scope->failure, result);
    lock_release(&scope->failure_guard);
}

static inline void switch_credit(worker *self, rouse_scope *scope) {
    if (unlikely(self->credited != &scope->jobs)) {
        worker_return_credit(self);
        self->credited = &scope->jobs;
    }
}

/* Outside the scope's own work, credit could keep the scope waiting for something unrelated. */
static inline void count_in(rouse_scope *scope, worker *self) {
    if (unlikely(!self || self->running_in != &scope->jobs)) {
        scope->jobs.pending++;
        return;
    }
    switch_credit(self, scope);
    if (unlikely(!self->credit)) {
        scope->jobs.pending += CREDIT_BATCH;
        self->credit = CREDIT_BATCH;
    }
    self->credit--;
}

static inline int call_inside(rouse_scope *scope, worker *self, rouse_scope_fn fn, void *arg) {
    tally *outer = self->running_in;
    self->running_in = &scope->jobs;
    int status = fn(scope, arg);
    self->running_in = outer;
    return status;
}

static void run_scoped(job *item, worker *self, trace_source source) {
    rouse_scope *scope = container_of(item, scoped_job, job)->scope;
    switch_credit(self, scope);
    if (likely(!scope->cancelled)) {
        job_begin(self, JOB_SCOPE, source, ADDRESS(item->fn), ADDRESS(scope), 0);
        int status = call_inside(scope, self, (rouse_scope_fn)item->fn, item->arg);
        job_end(self);
        if (unlikely(status != 0))
            scope_fail(scope, outcome_capture(status));
    }
    job_free(item);
    switch_credit(self, scope);
    self->credit++;
    if (unlikely(deque_is_empty(&self->jobs)))
        worker_return_credit(self);
}

/* The scope may be over as soon as its job is queued, and its pool destroyed. */
__attribute__((noinline)) static void inject(rouse_scope *scope, job *item) {
    rouse_pool *pool = scope->pool;
    worker *isolated_waiter = scope->isolation ? scope->jobs.done.worker : NULL;
    rec_thread *self = record_self();
    pool_pin(pool);
    record_waking(self);
    spawn_queue(pool, NULL, item, NULL, ADDRESS(scope));
    if (isolated_waiter)
        notify_worker_latch_is_set(isolated_waiter, self, REASON_NEW_WORK, 0);
    record_woke(self);
    pool_unpin(pool);
}

static inline __attribute__((always_inline)) int spawn(rouse_scope *scope, rouse_scope_fn fn,
                                                       const void *arg, size_t copied) {
    if (unlikely(!scope || scope->cancelled))
        return scope_check(scope);
    worker *target = spawn_target(scope->pool, scope->isolation);
    job *item = spawn_prepare(scope->pool, target, sizeof(scoped_job), JOB_FN(fn), arg, copied);
    if (unlikely(!item))
        return error_last_code();
    item->run = run_scoped;
    item->isolation = scope->isolation;
    item->kind = JOB_SCOPE;
    container_of(item, scoped_job, job)->scope = scope;
    count_in(scope, target);
    if (likely(target))
        spawn_queue(scope->pool, target, item,
                    unlikely(scope->fifos) ? &scope->fifos[target->index % SCOPE_FIFOS] : NULL,
                    ADDRESS(scope));
    else
        inject(scope, item);
    return 0;
}

int rouse_scope_spawn(rouse_scope *scope, rouse_scope_fn fn, void *arg) {
    return spawn(scope, fn, arg, 0);
}

int rouse_scope_spawn_copy(rouse_scope *scope, rouse_scope_fn fn, const void *arg, size_t size) {
    return spawn(scope, fn, arg, size);
}

void rouse_scope_cancel(rouse_scope *scope) {
    if (scope)
        scope->cancelled = true;
}

bool rouse_scope_cancelled(const rouse_scope *scope) {
    return scope && scope->cancelled;
}

typedef struct scope_call {
    rouse_pool *pool;
    rouse_scope_fn body;
    void *arg;
} scope_call;

static int run_here(const scope_call *call, job_fifo *fifos) {
    worker *self = pool_job_worker(call->pool);
    rouse_scope scope = {.jobs.pending = 1,
                         .pool = call->pool,
                         .fifos = fifos,
                         .isolation = self ? self->isolation : 0};
    for (int i = 0; fifos && i < SCOPE_FIFOS; i++)
        fifo_init(&fifos[i], JOB_SCOPE, scope.isolation);
    latch_init_on(&scope.jobs.done, call->pool, WAIT_SCOPE, ADDRESS(&scope));
    outcome body = outcome_capture(self ? call_inside(&scope, self, call->body, call->arg)
                                        : call->body(&scope, call->arg));
    if (self)
        worker_return_credit(self);
    if (--scope.jobs.pending != 0)
        latch_await(&scope.jobs.done);
    int status = outcome_deliver(outcome_first(body, scope.failure));
    return status != 0 ? status : scope_check(&scope);
}

static int run_lifo(void *call) {
    return run_here(call, NULL);
}

static int run_fifo(void *call) {
    job_fifo fifos[SCOPE_FIFOS];
    return run_here(call, fifos);
}

static int run_scope(rouse_pool *pool, rouse_scope_fn body, void *arg, rouse_fn run,
                     bool in_place) {
    if (!body)
        return refuse_null_function("rouse_scope_run");
    scope_call call = {pool_or_default(pool), body, arg};
    if (!call.pool)
        return error_not_run();
    if (!in_place && !pool_job_worker(call.pool))
        return install_as(call.pool, run, &call, JOB_FN(body));
    if (pool_enter_to_wait(call.pool) != 0)
        return error_not_run();
    int status = run(&call);
    pool_leave(call.pool);
    return status;
}

int rouse_scope_run(rouse_pool *pool, rouse_scope_fn body, void *arg) {
    return run_scope(pool, body, arg, run_lifo, false);
}

int rouse_scope_run_fifo(rouse_pool *pool, rouse_scope_fn body, void *arg) {
    return run_scope(pool, body, arg, run_fifo, false);
}

int rouse_scope_run_in_place(rouse_pool *pool, rouse_scope_fn body, void *arg) {
    return run_scope(pool, body, arg, run_lifo, true);
}

int rouse_scope_run_in_place_fifo(rouse_pool *pool, rouse_scope_fn body, void *arg) {
    return run_scope(pool, body, arg, run_fifo, true);
}
