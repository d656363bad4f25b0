/* A job's say in what its worker takes up: more, by yielding, or less, by isolating. */
#include "runtime/pool/install.h"

#include <rouse/job.h>

static int yield(bool local_only) {
    worker *self = this_thread.job_worker;
    if (!self)
        return error_fixed(-EPERM, "only a job can yield to its pool; in a task, call "
                                   "rouse_task_yield");
    /* A wait that is already over, so that a task does not hand the worker to the next. */
    latch over = {.state = LATCH_SET}, *outer = self->awaited;
    trace_source source;
    self->awaited = &over;
    self->next_probe = 0;
    record_clock(self->trace);
    job *item = find_work(self, local_only, &source);
    if (item)
        worker_run(self, item, source);
    worker_return_credit(self);
    if (!local_only)
        self->trace->resumed_at = self->trace->now;
    self->awaited = outer;
    return item != NULL;
}

int rouse_yield_now(void) {
    return yield(false);
}

int rouse_yield_local(void) {
    return yield(true);
}

bool rouse_has_local_work(void) {
    return this_thread.worker && !deque_is_empty(&this_thread.worker->jobs);
}

typedef struct isolated {
    job job;
    outcome result;
} isolated;

static void run_isolated(job *item, worker *self, trace_source source) {
    (void)self, (void)source;
    container_of(item, isolated, job)->result = outcome_capture(((rouse_fn)item->fn)(item->arg));
}

static int isolate(void *arg) {
    static _Atomic uint32_t last_isolation;
    isolated *call = arg;
    while (!call->job.isolation)
        call->job.isolation = ++last_isolation;
    worker_run_isolated(this_thread.job_worker, &call->job, SOURCE_INLINE);
    return outcome_deliver(call->result);
}

int rouse_isolate(rouse_fn fn, void *arg) {
    if (!fn)
        return refuse_null_function(__func__);
    isolated call = {.job = {.run = run_isolated, .fn = JOB_FN(fn), .arg = arg}};
    if (this_thread.job_worker)
        return isolate(&call);
    rouse_pool *pool = rouse_pool_global();
    return pool ? install_as(pool, isolate, &call, JOB_FN(fn)) : error_not_run();
}
