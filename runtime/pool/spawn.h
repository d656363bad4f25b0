/* Queueing spawned jobs, for detached spawns and scopes alike. */
#ifndef ROUSE_POOL_SPAWN_H
#define ROUSE_POOL_SPAWN_H

#include "runtime/sched/job_memory.h"
#include "runtime/sched/pool.h"

#include <rouse/job.h>
#include <string.h>

void fifo_init(job_fifo *fifo, trace_job kind, uint32_t isolation);

/* The worker whose deque a job of this isolation goes to, or NULL for the injector. A deque holds
 * nothing but related work above the start of an isolation. */
static inline worker *spawn_target(const rouse_pool *pool, uint32_t isolation) {
    worker *self = pool_worker(pool);
    return likely(self && self->isolation == isolation) ? self : NULL;
}

__attribute__((cold)) void spawn_refuse(const void *arg, size_t copied);

/* Checks a spawn and allocates its job, of `size` bytes and with `copied` bytes of *arg behind
 * them. Sets the job's `fn` and `arg`. On NULL, the last error has the code and the message. */
static inline __attribute__((always_inline)) job *spawn_prepare(rouse_pool *pool, worker *target,
                                                                size_t size, void (*fn)(void),
                                                                const void *arg, size_t copied) {
    if (unlikely(!fn || copied > ROUSE_MAX_COPY || (copied && !arg))) {
        spawn_refuse(arg, copied);
        return NULL;
    }
    size = (size + JOB_ALIGN - 1) & ~(JOB_ALIGN - 1);
    job *item = likely(pool_check_room(pool, target) == 0) ? job_allocate(size + copied) : NULL;
    if (likely(item)) {
        item->fn = fn;
        item->arg = copied ? memcpy((char *)item + size, arg, copied) : (void *)arg;
    }
    return item;
}

/* With `fifo`, the deque gets a ticket for its oldest job. `id` is the job's, for the trace. */
static inline __attribute__((always_inline)) void
spawn_queue(rouse_pool *pool, worker *target, job *item, job_fifo *fifo, uint64_t id) {
    if (unlikely(!target)) {
        rec_thread *self = record_self();
        record_clock(self);
        pool_inject(pool, self, item, id);
        return;
    }
    TRACE_STEP(target->trace, job_push, ADDRESS(item->fn), id, item->kind);
    if (unlikely(fifo)) {
        job_queue_push(&fifo->queue, item);
        item = &fifo->ticket;
    }
    worker_push(target, item);
}

#endif
