#include "runtime/pool/join.h"

#include "runtime/pool/install.h"

#include <rouse/job.h>

/* Half B. Most joins never use more than the job and `waiter`, so nothing else is set up for them.
 */
typedef struct joined {
    job job;
    latch *_Atomic waiter; /* NULL, the owner's latch once it waits, or &finished */
    outcome result;
} joined;

static latch finished;

static void run_labelled(joined *half, worker *self, trace_source source, void (*label)(void)) {
    job_begin(self, JOB_JOIN, source, ADDRESS(label), ADDRESS(half), 0);
    int status = ((rouse_fn)half->job.fn)(half->job.arg);
    job_end(self);
    half->result = outcome_capture(status);
    latch *waiter = atomic_exchange(&half->waiter, &finished);
    if (waiter)
        latch_set(waiter);
}

static void run_joined(job *item, worker *self, trace_source source) {
    run_labelled(container_of(item, joined, job), self, source, item->fn);
}

static void run_loop_half(job *item, worker *self, trace_source source) {
    run_labelled(container_of(item, joined, job), self, source, *(void (**)(void))item->arg);
}

static outcome await_thief(joined *half) {
    latch done, *nobody = NULL;
    latch_init(&done, WAIT_JOIN, ADDRESS(half));
    if (half->waiter != &finished && atomic_compare_exchange_strong(&half->waiter, &nobody, &done))
        latch_await(&done);
    return half->result;
}

static outcome run_inline(const joined *half) {
    return outcome_capture(((rouse_fn)half->job.fn)(half->job.arg));
}

/* A is over, and `popped` is what the deque held on top. */
__attribute__((noinline)) static int finish(worker *self, joined *half, int a_status, job *popped) {
    outcome a = outcome_capture(a_status);
    if (popped == &half->job)
        return outcome_deliver(outcome_first(a, run_inline(half)));
    /* B is stolen, has run in one of A's waits, or lies under A's spawns. Waiting covers all. */
    if (popped)
        worker_unpop(self, popped);
    return outcome_deliver(outcome_first(a, await_thief(half)));
}

static inline void prepare(joined *half, const worker *self, rouse_fn b, void *b_arg,
                           job_runner run) {
    half->job.run = run;
    half->job.isolation = self->isolation;
    half->job.kind = JOB_JOIN;
    half->job.fn = JOB_FN(b);
    half->job.arg = b_arg;
    atomic_init(&half->waiter, NULL);
}

static int join_on(worker *self, rouse_fn a, void *a_arg, rouse_fn b, void *b_arg, job_runner run);

__attribute__((cold, noinline)) static int join_at_limit(worker *self, rouse_fn a, void *a_arg,
                                                         rouse_fn b, void *b_arg, job_runner run) {
    if (deque_make_room(&self->jobs))
        return join_on(self, a, a_arg, b, b_arg, run);
    /* B must stay open to thieves, since A may be waiting for it. */
    joined half;
    prepare(&half, self, b, b_arg, run);
    record_clock(self->trace);
    pool_inject(self->pool, self->trace, &half.job, ADDRESS(&half));
    return finish(self, &half, a(a_arg), NULL);
}

__attribute__((noinline)) static int publish_and_call(worker *self, rouse_fn a, void *a_arg) {
    worker_publish(self);
    return a(a_arg);
}

/* Shaped so that little is live across A, and B is a tail call. */
static inline __attribute__((always_inline)) int join_on(worker *self, rouse_fn a, void *a_arg,
                                                         rouse_fn b, void *b_arg, job_runner run) {
    uint32_t bottom = deque_bottom(&self->jobs);
    if (unlikely(bottom == self->jobs.limit))
        return join_at_limit(self, a, a_arg, b, b_arg, run);
    {
        joined half;
        prepare(&half, self, b, b_arg, run);
        bool must_publish = deque_push_at(&self->jobs, bottom, &half.job);
        int status = unlikely(must_publish) ? publish_and_call(self, a, a_arg) : a(a_arg);
        job *popped = worker_pop(self);
        if (unlikely(popped != &half.job) || unlikely(status != 0))
            return finish(self, &half, status, popped);
        b = (rouse_fn)half.job.fn;
        b_arg = half.job.arg;
    }
    return b(b_arg);
}

int join_halves(worker *self, rouse_fn fn, void *a, void *b) {
    return join_on(self, fn, a, fn, b, run_loop_half);
}

typedef struct join_call {
    rouse_fn a, b;
    void *a_arg, *b_arg;
} join_call;

static int join_in_pool(void *arg) {
    const join_call *call = arg;
    return rouse_join(call->a, call->a_arg, call->b, call->b_arg);
}

__attribute__((cold, noinline)) static int join_from_outside(rouse_fn a, void *a_arg, rouse_fn b,
                                                             void *b_arg) {
    if (!a || !b)
        return refuse_null_function("rouse_join");
    rouse_pool *pool = rouse_pool_global();
    if (!pool)
        return error_not_run();
    return install_as(pool, join_in_pool, &(join_call){a, b, a_arg, b_arg}, JOB_FN(a));
}

int rouse_join(rouse_fn a, void *a_arg, rouse_fn b, void *b_arg) {
    worker *self = this_thread.job_worker;
    if (unlikely(!self))
        return join_from_outside(a, a_arg, b, b_arg);
    if (unlikely(!a) || unlikely(!b))
        return refuse_null_function(__func__);
    return join_on(self, a, a_arg, b, b_arg, run_joined);
}
