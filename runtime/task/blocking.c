/* Calls queue under one lock. Idle threads form a stack, so that the busiest stay warm and the rest
 * expire. A thread that ends is joined by the next one to end, and the last by the shutdown. */
#include "runtime/task/blocking.h"

#include "runtime/base/threads.h"
#include "runtime/sched/pool.h"
#include "runtime/sched/worker.h"
#include "runtime/task/context.h"
#include "runtime/task/waiter.h"
#include "trace/record/frames.h"

#include <rouse/blocking.h>

#include <stdlib.h>

#define DEFAULT_THREADS 64

_Atomic rouse_time blocking_keep_alive = ROUSE_SEC(10);

typedef struct blocking_pool {
    lock guard;
    bool closing;
    bool has_ended; /* `ended` is still to be joined */
    pthread_t ended;
    unsigned most;
    _Atomic uint32_t threads; /* changes under `guard`; the shutdown sleeps on it */
    list_link calls;
    list_link idle;
} blocking_pool;

typedef struct blocking_call {
    waiter waiter;
    rouse_fn fn;
    void *arg;
    bool started;
    outcome result;
} blocking_call;

typedef struct idle_thread {
    list_link link;
    _Atomic uint32_t called;
} idle_thread;

static void run(blocking_call *call) {
    rec_thread *self = record_self();
    record_clock(self);
    record_job_begin(self, JOB_BLOCKING, SOURCE_INJECTOR, (uintptr_t)call->fn, (uintptr_t)call, 0);
    call->started = true;
    call->result = outcome_capture(call->fn(call->arg));
    record_clock(self);
    record_job_end(self);
}

/* Returns the word to wake after unlocking, or NULL if no thread is idle. */
static _Atomic uint32_t *call_idle_thread(blocking_pool *pool) {
    list_link *latest = list_pop(&pool->idle);
    if (!latest)
        return NULL;
    _Atomic uint32_t *called = &container_of(latest, idle_thread, link)->called;
    atomic_store(called, true);
    return called;
}

/* Entered and left with the lock held. Returns when the thread is no longer needed. */
static void serve(blocking_pool *pool) {
    for (waiter *finished = NULL; finished || !pool->closing;) {
        waiter *next = waiter_claim(&pool->calls);
        idle_thread self = {0};
        /* Idle before the caller resumes, or a caller's next call would start another thread. */
        bool idles = !next && !pool->closing;
        if (idles)
            list_append(pool->idle.next, &self.link);
        lock_release(&pool->guard);
        if (finished)
            latch_set(&finished->latch);
        if ((finished = next))
            run(container_of(next, blocking_call, waiter));
        int64_t expiry = monotonic_ns() + blocking_keep_alive;
        while (idles && !atomic_load(&self.called) && futex_wait(&self.called, false, expiry)) {
        }
        lock_acquire(&pool->guard);
        if (self.link.next) {
            list_remove(&self.link);
            return;
        }
    }
}

static void *thread_main(void *arg) {
    blocking_pool *pool = arg;
    pthread_setname_np(pthread_self(), "rouse-blocking");
    lock_acquire(&pool->guard);
    serve(pool);
    bool joins = pool->has_ended;
    pthread_t previous = pool->ended;
    pool->has_ended = true;
    pool->ended = pthread_self();
    atomic_fetch_sub(&pool->threads, 1);
    lock_release(&pool->guard);
    futex_wake(&pool->threads, 1);
    if (joins)
        pthread_join(previous, NULL);
    return NULL;
}

static blocking_pool *threads_of(rouse_pool *owner) {
    blocking_pool *existing = atomic_load(&owner->blocking);
    if (existing)
        return existing;
    blocking_pool *pool = calloc(1, sizeof *pool);
    if (!pool)
        return NULL;
    pool->most = owner->config.max_blocking_threads;
    if (!pool->most)
        pool->most = DEFAULT_THREADS;
    list_init(&pool->calls);
    list_init(&pool->idle);
    if (atomic_compare_exchange_strong(&owner->blocking, &existing, pool))
        return pool;
    free(pool);
    return existing;
}

/* Under the lock. Fails only if there is no thread at all that could take a call. */
static int add_thread(blocking_pool *pool) {
    if (atomic_load(&pool->threads) == pool->most)
        return 0;
    pthread_t thread;
    int status = thread_create(&thread, NULL, thread_main, pool);
    if (status == 0)
        atomic_fetch_add(&pool->threads, 1);
    return atomic_load(&pool->threads) ? 0 : status;
}

static int submit_and_wait(blocking_call *call, rouse_deadline deadline) {
    int status = task_checkpoint();
    if (status != 0)
        return status;
    /* Checked here, so that the result does not depend on how soon a thread takes the call. */
    if (deadline.at != INT64_MAX &&
        (status = driver_require_time(&this_thread.worker->driver)) != 0)
        return status;
    blocking_pool *pool = threads_of(this_thread.worker->pool);
    if (!pool)
        return error_fixed(-ENOMEM, "no memory for the blocking threads");

    waiter_init(&call->waiter, WAIT_BLOCKING, (uintptr_t)call, NULL);
    lock_acquire(&pool->guard);
    _Atomic uint32_t *called = call_idle_thread(pool);
    if (called || (status = add_thread(pool)) == 0)
        list_append(&pool->calls, &call->waiter.link);
    lock_release(&pool->guard);
    if (status != 0)
        return status;
    if (called)
        futex_wake(called, 1);
    status = latch_wait(&call->waiter.latch, deadline);
    return status == 0 ? 0 : waiter_give_up(&call->waiter, &pool->guard, status);
}

int blocking_run(rouse_fn fn, void *arg, rouse_deadline deadline, bool *started) {
    blocking_call call = {.fn = fn, .arg = arg};
    int status;
    if (this_thread.task) {
        status = submit_and_wait(&call, deadline);
        if (status == 0)
            status = outcome_deliver(call.result);
    } else {
        call.started = true;
        status = fn(arg);
    }
    if (started)
        *started = call.started;
    return status;
}

int rouse_blocking(rouse_fn fn, void *arg, rouse_deadline deadline) {
    bool started = false;
    int status = fn ? blocking_run(fn, arg, deadline, &started)
                    : error_fixed(-EINVAL, "rouse_blocking needs a function");
    return started ? status : error_not_run();
}

void blocking_shutdown(rouse_pool *owner) {
    blocking_pool *pool = atomic_exchange(&owner->blocking, NULL);
    if (!pool)
        return;
    lock_acquire(&pool->guard);
    pool->closing = true;
    for (_Atomic uint32_t *called; (called = call_idle_thread(pool));)
        futex_wake(called, 1);
    lock_release(&pool->guard);
    for (uint32_t threads; (threads = atomic_load(&pool->threads)) != 0;)
        futex_wait(&pool->threads, threads, INT64_MAX);
    if (pool->has_ended)
        pthread_join(pool->ended, NULL);
    free(pool);
}
