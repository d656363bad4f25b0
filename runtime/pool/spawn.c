#include "runtime/pool/spawn.h"

#include <stdlib.h>

static void run_ticket(job *ticket, worker *self, trace_source source) {
    job *item = job_queue_take(&container_of(ticket, job_fifo, ticket)->queue);
    item->run(item, self, source);
}

void fifo_init(job_fifo *fifo, trace_job kind, uint32_t isolation) {
    *fifo = (job_fifo){.ticket = {.run = run_ticket, .kind = kind, .isolation = isolation}};
}

void spawn_refuse(const void *arg, size_t copied) {
    if (copied > ROUSE_MAX_COPY)
        error_set(-E2BIG, "a spawn copies at most %d bytes, not %zu; pass a pointer instead",
                  ROUSE_MAX_COPY, copied);
    else if (copied && !arg)
        error_fixed(-EINVAL, "the argument to copy is NULL; pass its address, or size 0");
    else
        error_fixed(-EINVAL, "the job's function is NULL; pass one");
}

/* What few detached jobs have. */
typedef struct extras {
    uint32_t name;
    void (*done)(void *arg, int status);
    worker *held_clock;
} extras;

typedef struct job_with_extras {
    job job;
    extras more;
} job_with_extras;

static inline __attribute__((always_inline)) void
run_detached(job *item, worker *self, trace_source source, const extras *more) {
    job_begin(self, JOB_SPAWN, source, ADDRESS(item->fn), 0, more->name);
    int status = ((rouse_fn)item->fn)(item->arg);
    if (more->done) {
        if (status != 0)
            outcome_deliver(outcome_capture(status));
        more->done(item->arg, status);
    }
    job_end(self);
    if (unlikely(status != 0) && more->done)
        record_failure(self->pool->id, ADDRESS(item->fn), status);
    else if (unlikely(status != 0))
        pool_report_failure(self->pool, ADDRESS(item->fn), outcome_capture(status));
    if (more->held_clock)
        pool_release_clock(more->held_clock);
    job_free(item);
    count_one(&self->finished);
}

static void run_plain(job *item, worker *self, trace_source source) {
    run_detached(item, self, source, &(extras){0});
}

static void run_with_extras(job *item, worker *self, trace_source source) {
    run_detached(item, self, source, &container_of(item, job_with_extras, job)->more);
}

static inline __attribute__((always_inline)) int
spawn(rouse_pool *pool, rouse_fn fn, const void *arg, size_t copied, bool fifo, extras more) {
    pool = pool_or_default(pool);
    if (unlikely(!pool || pool_enter(pool) != 0))
        return error_last_code();
    worker *target = spawn_target(pool, 0);
    bool has_extras = more.name || more.done || (!target && caller_has_paused_clock());
    job *item = spawn_prepare(pool, target, has_extras ? sizeof(job_with_extras) : sizeof(job),
                              JOB_FN(fn), arg, copied);
    if (likely(item)) {
        item->run = has_extras ? run_with_extras : run_plain;
        item->isolation = 0;
        item->kind = JOB_SPAWN;
        if (has_extras) {
            more.held_clock = pool_hold_clock(pool);
            container_of(item, job_with_extras, job)->more = more;
        }
        pool_accept(pool);
        spawn_queue(pool, target, item, fifo && target ? &target->fifo : NULL, 0);
    }
    pool_leave(pool);
    return likely(item) ? 0 : error_last_code();
}

int rouse_spawn(rouse_pool *pool, rouse_fn fn, void *arg) {
    return spawn(pool, fn, arg, 0, false, (extras){0});
}

int rouse_spawn_fifo(rouse_pool *pool, rouse_fn fn, void *arg) {
    return spawn(pool, fn, arg, 0, true, (extras){0});
}

int rouse_spawn_copy(rouse_pool *pool, rouse_fn fn, const void *arg, size_t size) {
    return spawn(pool, fn, arg, size, false, (extras){0});
}

int rouse_spawn_named(rouse_pool *pool, const char *name, rouse_fn fn, void *arg,
                      void (*done)(void *arg, int status)) {
    return spawn(pool, fn, arg, 0, false, (extras){.name = record_name(name), .done = done});
}
