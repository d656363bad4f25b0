#include "runtime/sched/worker.h"

#include "runtime/base/threads.h"
#include "runtime/sched/job_memory.h"
#include "runtime/sched/pool.h"

_Thread_local thread_context this_thread;

rec_thread *worker_enter(worker *self) {
    rec_thread *previous = record_current;
    record_current = self->trace;
    this_thread.worker = self;
    this_thread.job_worker = self;
    self->errno_address = &errno;
    record_clock(self->trace);
    record_phase(self->trace, PHASE_RUNNING);
    worker_restart_turn(self);
    return previous;
}

void worker_leave(worker *self, rec_thread *previous) {
    job_memory_settle();
    if (self->trace->unwritten)
        record_catch_up(self->trace);
    record_phase(self->trace, PHASE_AWAY);
    this_thread.worker = NULL;
    this_thread.job_worker = NULL;
    record_current = previous;
}

void worker_run_hook(worker *self, void (*hook)(void *hook_arg, unsigned index)) {
    if (!hook)
        return;
    share claimed = self->claimed; /* a wait in the hook would overwrite it */
    bool refused = self->refuses_work;
    /* Either a shutdown waits for this hook, or the hook may not add work that nobody would run. */
    count_one(&self->accepted);
    full_fence(); /* The count before `closing`; pairs with the store in close_pool. */
    self->refuses_work = self->pool->closing;
    record_clock(self->trace);
    job_begin(self, JOB_HOOK, SOURCE_INLINE, ADDRESS(hook), 0, 0);
    hook(self->pool->config.hook_arg, self->index);
    job_end(self);
    count_one(&self->finished);
    self->refuses_work = refused;
    self->claimed = claimed;
    self->claimed_job.run = claimed.run;
}

__attribute__((noinline, flatten)) void worker_publish(worker *self) {
    record_waking(self->trace);
    deque_publish(&self->jobs);
    sleep_new_work(self->pool, self->trace);
    record_woke(self->trace);
}

__attribute__((noinline, flatten)) job *worker_pop_contended(worker *self) {
    bool published = false;
    job *item = deque_pop_contended(&self->jobs, &published);
    if (published)
        sleep_new_work(self->pool, self->trace);
    return item;
}

void worker_unpop(worker *self, job *item) {
    deque_has_room(&self->jobs); /* it has just left, so this cannot fail */
    if (deque_push(&self->jobs, item))
        worker_publish(self);
}

static void set_isolation(worker *self, uint32_t isolation) {
    self->isolation = isolation;
    self->trace->isolated = isolation != 0;
    self->jobs.no_batches = isolation != 0;
}

__attribute__((noinline)) void worker_run_isolated(worker *self, job *item, trace_source source) {
    uint32_t outer = self->isolation;
    set_isolation(self, item->isolation);
    item->run(item, self, source);
    /* The isolated waiter does not steal, and this worker may block on its lock next. */
    while (self->isolation && (item = find_work(self, true, &source)))
        worker_run(self, item, source);
    set_isolation(self, outer);
}

static inline void run_here(worker *self, job *item, trace_source source) {
    if (likely(item->isolation == self->isolation))
        item->run(item, self, source);
    else
        worker_run_isolated(self, item, source);
}

typedef struct stack_change {
    worker *self;
    job *item;
    trace_source source;
    fiber outer;
    fiber fresh;
} stack_change;

static void fresh_stack_main(void *arg) {
    stack_change *change = arg;
    fiber_started(&change->fresh);
    run_here(change->self, change->item, change->source);
    fiber_exit(&change->fresh, &change->outer);
}

/* Waits nest without limit, so every job is promised half a stack of its own. */
__attribute__((cold, noinline)) static void run_on_fresh_stack(worker *self, job *item,
                                                               trace_source source) {
    size_t size = self->pool->config.stack_size;
    char *stack = self->spare_stack ? self->spare_stack : stack_map(size);
    if (!stack) {
        run_here(self, item, source);
        return;
    }
    uintptr_t floor = self->stack_floor;
    stack_change change = {.self = self, .item = item, .source = source};
    self->spare_stack = NULL;
    self->stack_floor = (uintptr_t)stack + size / 2;
    fiber_create(&change.fresh, stack, size, fresh_stack_main, &change);
    fiber_switch(&change.outer, &change.fresh);
    fiber_destroy(&change.fresh);
    self->stack_floor = floor;
    stack_unmap(self->spare_stack, size);
    self->spare_stack = stack;
}

void worker_run(worker *self, job *item, trace_source source) {
    if (unlikely(self->credit) && item->kind != JOB_SCOPE)
        worker_return_credit(self);
    if (unlikely((uintptr_t)__builtin_frame_address(0) < self->stack_floor))
        run_on_fresh_stack(self, item, source);
    else
        run_here(self, item, source);
}

/* Flattened, because a tiny job costs less than the calls that find and run it. */
__attribute__((flatten)) void worker_wait_until(worker *self, latch *awaited, uint64_t *over_at,
                                                int64_t deadline) {
    latch *outer = self->awaited;
    uint64_t *outer_over_at = self->over_at;
    self->awaited = awaited;
    self->over_at = over_at;
    while (!latch_is_set(awaited)) {
        trace_source source;
        job *item = find_work(self, false, &source);
        if (likely(item)) {
            if (unlikely(self->idle.active))
                sleep_work_found(self);
            /* Any work but the awaited broadcast's own share may bury the wait. */
            if (self->over_at &&
                (source != SOURCE_BROADCAST || self->claimed.id != awaited->object))
                worker_ask_for_date(self);
            worker_run(self, item, source);
        } else if (self->credit) {
            worker_return_credit(self);
        } else {
            sleep_no_work_found(self, deadline);
        }
        if (unlikely(deadline != INT64_MAX) && monotonic_ns() >= deadline)
            break;
    }
    sleep_work_found(self);
    worker_return_credit(self);
    self->awaited = outer;
    self->over_at = outer_over_at;
}
