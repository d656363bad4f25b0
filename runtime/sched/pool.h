/* A pool, as the scheduler and the calls on it see it. */
#ifndef ROUSE_SCHED_POOL_H
#define ROUSE_SCHED_POOL_H

#include "runtime/sched/injector.h"
#include "runtime/sched/worker.h"

#include <rouse/pool.h>

#define POOL_CLOSED (UINT64_C(1) << 63)

struct rouse_pool {
    /* Fixed once the pool is created, or nearly. */
    worker *workers;
    unsigned threads;
    uint32_t id;
    unsigned generation; /* of the process that made it */
    bool is_global;
    atomic_bool has_tasks;
    atomic_bool closing;
    const thread_context *owner; /* the thread of a current-thread pool, or NULL */
    rec_pool *trace;
    struct blocking_pool *_Atomic blocking;
    rouse_pool_config config;
    char name[RECORD_NAME_SIZE];
    void *block; /* to free */

    alignas(64) _Atomic uint64_t counters;
    injector injector;

    /* Threads from outside. */
    alignas(64) _Atomic uint64_t pins; /* and POOL_CLOSED */
    _Atomic uint64_t accepted;         /* pieces of detached work */
    atomic_uint next_worker;

    alignas(64) lock broadcast_guard;
    uint64_t broadcasts;

    alignas(64) stack_arena stacks;
    _Atomic uint32_t started; /* threads */
    _Atomic uint32_t launch;  /* whether all threads could be started */
    unsigned launched;        /* threads to join */
    unsigned prepared;        /* workers that have anything to free */
    atomic_bool shutting_down;
};

/* Goes up in the child of each fork. */
extern __attribute__((visibility("hidden"))) unsigned process_generation;

/* The caller's worker if it is one of this pool's, in a job or a task. */
static inline worker *pool_worker(const rouse_pool *pool) {
    worker *self = this_thread.worker;
    return likely(self && self->pool == pool) ? self : NULL;
}

/* A pin keeps a pool that is known to be alive from being freed. Its own workers need none. */
static inline void pool_pin(rouse_pool *pool) {
    if (!pool_worker(pool))
        pool->pins++;
}

static inline void pool_unpin(rouse_pool *pool) {
    if (!pool_worker(pool))
        pool->pins--;
}

/* Pins the pool in order to give it work, which it will then not shut down before. Fails with a
 * message if the pool is NULL, closing or inherited. */
int pool_enter_checked(rouse_pool *pool);
static inline int pool_enter(rouse_pool *pool) {
    const worker *self = pool_worker(pool);
    return self && likely(!self->refuses_work) ? 0 : pool_enter_checked(pool);
}

/* The same, for a caller that will wait for the work. */
int pool_enter_to_wait(rouse_pool *pool);

static inline void pool_leave(rouse_pool *pool) {
    pool_unpin(pool);
}

/* Detached work is counted in before it is queued, and out on the worker where it ends. */
static inline void pool_accept(rouse_pool *pool) {
    worker *self = pool_worker(pool);
    if (self)
        count_one(&self->accepted);
    else
        pool->accepted++;
}

/* For NULL, the current pool in a job and otherwise the global one, which is NULL, with a message,
 * if it cannot be built. */
static inline rouse_pool *pool_or_default(rouse_pool *pool) {
    if (pool)
        return pool;
    return this_thread.job_worker ? this_thread.job_worker->pool : rouse_pool_global();
}

/* Detached work for another pool keeps its spawner's paused clock from advancing by itself. This
 * returns the worker to release afterwards, or NULL. */
worker *pool_hold_clock(const rouse_pool *target);
void pool_release_clock(worker *held);

static inline bool caller_has_paused_clock(void) {
    return this_thread.worker && unlikely(driver_is_paused(&this_thread.worker->driver));
}

/* Whether a spawn may be queued in the deque of `self`, or in the injector if that is NULL. Gives
 * -EAGAIN or -ENOMEM, with a message. */
int pool_make_room(rouse_pool *pool, worker *self);
static inline int pool_check_room(rouse_pool *pool, worker *self) {
    bool is_plain = pool->config.max_queued == SIZE_MAX &&
                    (!self || deque_bottom(&self->jobs) != self->jobs.limit);
    return likely(is_plain) ? 0 : pool_make_room(pool, self);
}

/* Counts and records the failure of detached work, and hands a panic to the handler or aborts. */
__attribute__((cold)) void pool_report_failure(rouse_pool *pool, uint64_t function, outcome result);
__attribute__((cold)) void record_failure(uint32_t pool, uint64_t function, int status);
__attribute__((cold)) void report_panic(void (*handler)(void *, const char *), void *hook_arg,
                                        const char *message);

#endif
