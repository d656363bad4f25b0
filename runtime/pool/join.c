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
    /* B is stolen, has run in one of A's waits, or lies under A's spawns. Waiting covers all three.
     */
    if (popped)
        worker_unpop(self, popped);
    return outcome_deliver(outcome_first(a, await_thief(half)));
}

/* B must stay open to thieves, since A may be waiting for it. */
__attribute__((cold, noinline)) static int join_without_room(worker *self, rouse_fn a, void *a_arg,
                                                             joined *half) {
    record_clock(self->trace);
    pool_inject(self->pool, self->trace, &half->job, ADDRESS(half));
    return finish(self, half, a(a_arg), NULL);
}

static inline __attribute__((always_inline)) int join_on(worker *self, rouse_fn a, void *a_arg,
                                                         rouse_fn b, void *b_arg, job_runner run) {
    joined half;
    half.job.run = run;
    half.job.isolation = self->isolation;
    half.job.kind = JOB_JOIN;
    half.job.fn = JOB_FN(b);
    half.job.arg = b_arg;
    atomic_init(&half.waiter, NULL);
    if (unlikely(!deque_has_room(&self->jobs)))
        return join_without_room(self, a, a_arg, &half);
    if (unlikely(deque_push(&self->jobs, &half.job)))
        worker_publish(self);
    int status = a(a_arg);
    job *popped = worker_pop(self);
    if (unlikely(popped != &half.job || status != 0))
        return finish(self, &half, status, popped);
    return finish_inline(((rouse_fn)half.job.fn)(half.job.arg));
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
    if (unlikely(!self || !a || !b))
        return join_from_outside(a, a_arg, b, b_arg);
    return join_on(self, a, a_arg, b, b_arg, run_joined);
}
