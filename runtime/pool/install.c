#include "runtime/pool/install.h"

#include <rouse/job.h>

typedef struct installed {
    alignas(64) job job;
    rouse_fn fn;
    alignas(64) latch done;
    outcome result;
} installed;

static void run_installed(job *item, worker *self, trace_source source) {
    installed *call = container_of(item, installed, job);
    job_begin(self, JOB_INSTALL, source, ADDRESS(item->fn), ADDRESS(call), 0);
    int status = call->fn(item->arg);
    job_end(self);
    if (unlikely(status != 0))
        call->result = outcome_capture(status);
    latch_set(&call->done);
}

int install_as(rouse_pool *pool, rouse_fn fn, void *arg, void (*label)(void)) {
    if (unlikely(pool_enter_to_wait(pool) != 0))
        return error_not_run();
    installed call = {.job = {.run = run_installed, .kind = JOB_INSTALL, .fn = label, .arg = arg},
                      .fn = fn};
    rec_thread *self = record_self();
    latch_init_on(&call.done, pool, WAIT_INSTALL, ADDRESS(&call));
    record_clock(self);
    pool_inject(pool, self, &call.job, ADDRESS(&call));
    latch_await(&call.done);
    pool_leave(pool);
    return likely(call.result.status == 0) ? 0 : outcome_deliver(call.result);
}

int refuse_null_function(const char *call) {
    return error_set(ROUSE_ENOTRUN, "%s was given a NULL function; pass one", call);
}

int rouse_install(rouse_pool *pool, rouse_fn fn, void *arg) {
    if (unlikely(!fn))
        return refuse_null_function(__func__);
    return pool_job_worker(pool) ? finish_inline(fn(arg)) : install_as(pool, fn, arg, JOB_FN(fn));
}
