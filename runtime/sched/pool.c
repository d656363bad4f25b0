/* Admitting work to a pool, and what becomes of its failures when nobody waits. */
#include "runtime/sched/pool.h"

#include <stdio.h>
#include <stdlib.h>

unsigned process_generation;

static int refuse_closed(const rouse_pool *pool) {
    return error_set(-ESHUTDOWN, "pool \"%s\" is shutting down, and takes no new work", pool->name);
}

int pool_enter_checked(rouse_pool *pool) {
    if (unlikely(!pool))
        return error_fixed(-EINVAL, "the pool is NULL; pass one from rouse_pool_create or "
                                    "rouse_pool_global");
    if (pool_worker(pool))
        return this_thread.worker->refuses_work ? refuse_closed(pool) : 0;
    if (unlikely(pool->generation != process_generation))
        return error_set(-ECHILD,
                         "pool \"%s\" was made before fork, and its threads stayed in the parent; "
                         "create a new pool in the child",
                         pool->name);
    if (likely(!(pool->pins++ & POOL_CLOSED)))
        return 0;
    refuse_closed(pool);
    pool->pins--;
    return -ESHUTDOWN;
}

int pool_enter_to_wait(rouse_pool *pool) {
    if (unlikely(pool && pool->owner == &this_thread && this_thread.worker && !pool_worker(pool)))
        return error_set(-EDEADLK,
                         "pool \"%s\" runs on this thread, which is busy with another pool; wait "
                         "for it outside that pool's jobs and tasks",
                         pool->name);
    return pool_enter(pool);
}

__attribute__((noinline)) int pool_make_room(rouse_pool *pool, worker *self) {
    size_t queued = self ? deque_length(&self->jobs) : job_queue_length(&pool->injector.queue);
    if (queued < pool->config.max_queued && (!self || deque_has_room(&self->jobs)))
        return 0;
    if (queued < pool->config.max_queued)
        return error_fixed(-ENOMEM, "no memory to queue another job; spawn fewer at once");
    return error_set(
        -EAGAIN, "pool \"%s\" already has %zu jobs in this queue; try later, or raise max_queued",
        pool->name, queued);
}

worker *pool_hold_clock(const rouse_pool *target) {
    worker *self = this_thread.worker;
    if (!caller_has_paused_clock() || self->pool == target)
        return NULL;
    self->pool->pins++;
    driver_hold_clock(&self->driver);
    return self;
}

void pool_release_clock(worker *held) {
    if (!held)
        return;
    driver_release_clock(&held->driver);
    notify_worker_latch_is_set(held, record_self(), REASON_TIMER, 0);
    held->pool->pins--;
}

void record_failure(uint32_t pool, uint64_t function, int status) {
    rec_thread *self = record_self();
    self->failures++;
    record_clock(self);
    TRACE(self, job_failed, function, (uint64_t)status, pool);
}

void report_panic(void (*handler)(void *, const char *), void *hook_arg, const char *message) {
    if (!message)
        message = "the message was lost";
    if (handler) {
        handler(hook_arg, message);
        return;
    }
    fprintf(stderr, "rouse: detached work panicked, and its pool has no on_panic: %s\n", message);
    abort();
}

void pool_report_failure(rouse_pool *pool, uint64_t function, outcome result) {
    record_failure(pool->id, function, result.status);
    if (result.status == ROUSE_EPANIC)
        report_panic(pool->config.on_panic, pool->config.hook_arg, result.message);
    free(result.message);
}
