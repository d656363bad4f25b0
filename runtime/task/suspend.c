/* Running tasks on a worker: starting, switching and suspending them. wake.c has the way back. */
#include "runtime/task/suspend.h"

#include "runtime/task/placement.h"
#include "trace/record/steps.h"

#include <sched.h>

#define CHECKPOINT_BUDGET 128
#define CACHED_TASKS 256  /* about as many as the CPU's caches hold */
#define RESUMED_BYTES 384 /* of stack, about what the runtime's own frames take in a wait */
#define STACK_COLOURS 16  /* offsets, so that the tops of stacks do not share cache sets */

#define ALWAYS_INLINE static inline __attribute__((always_inline))

ALWAYS_INLINE void make_current(rouse_task *task, uint64_t now) {
    rec_object *trace = task->trace;
    this_thread.task = task;
    this_thread.budget = task_is_cancelled(task) ? 0 : CHECKPOINT_BUDGET;
    error_of_task = task->error;
    trace->since = now;
    trace->state = OBJECT_TASK_RUNNING;
}

ALWAYS_INLINE void begin_step(worker *self, rouse_task *task, trace_source source) {
    make_current(task, self->trace->now);
    record_job_begin(self->trace, JOB_TASK, source, ADDRESS(task->job.fn), task->id, task->name);
}

/* Among thousands of tasks, each has left the cache by the time that its turn comes again. */
__attribute__((noinline)) static void warm_up(const job *item) {
    const rouse_task *task = item ? container_of(item, rouse_task, job) : NULL;
    if (!task || !task->worker)
        return;
    for (size_t offset = 0; offset < RESUMED_BYTES; offset += 64)
        __builtin_prefetch((char *)task->fiber.stack_pointer + offset);
    __builtin_prefetch(task->trace);
    __builtin_prefetch(task->job.next);
}

/* Takes the task that find_work would give next, if that is plain to see, so that one task can
 * follow another without a detour over the worker's stack. Only a new one can follow a
 * task that has returned. */
ALWAYS_INLINE rouse_task *take_successor(worker *self, bool has_returned) {
    if (unlikely(worker_turn_is_due(self) || self->inbox || deque_length(&self->jobs) ||
                 share_queue_is_ready(&self->shares) || latch_is_set(self->awaited)))
        return NULL;
    job *next = self->ready.head;
    if (unlikely(job_queue_length(&self->new_tasks))) {
        if (!(next = job_queue_take(&self->new_tasks)) ||
            task_moves_on(self, container_of(next, rouse_task, job),
                          self->trace->tasks - has_returned))
            return NULL;
    } else if (!next || (has_returned && container_of(next, rouse_task, job)->worker)) {
        return NULL;
    } else {
        job_list_take(&self->ready);
        if (unlikely(self->trace->tasks > CACHED_TASKS))
            warm_up(self->ready.head);
    }
    self->steps_left--;
    TRACE_STEP(self->trace, find_work, SOURCE_TASK, TRACE_NO_WORKER, OUTCOME_FOUND);
    return container_of(next, rouse_task, job);
}

static void count_tasks(worker *self, int change) {
    self->trace->tasks += (uint32_t)change;
    atomic_store_explicit(&self->task_count, self->trace->tasks, memory_order_relaxed); /* a hint */
}

static inline void admit(worker *self, rouse_task *task) {
    task->worker = self;
    list_append(&self->tasks, &task->link);
    task->trace->worker = (uint16_t)self->index;
    task->flags |= TASK_STARTED;
}

static inline void dismiss(worker *self, rouse_task *task) {
    list_remove(&task->link);
    TRACE_STEP(self->trace, task_end, task->id, (uint64_t)task->result.status);
    record_object_close(self->trace, task->trace);
    task_finish(task);
}

/* Passes the stack of a task that has returned straight to a new one, or returns NULL. A failure
 * may reach the panic handler, which runs on the worker's stack. */
static inline rouse_task *pass_stack_on(worker *self, rouse_task *task) {
    bool may_end_wait = self->awaited->object == task->id;
    rouse_task *next = task->result.status || may_end_wait ? NULL : take_successor(self, true);
    if (!next)
        return NULL;
    next->fiber = task->fiber;
    next->stack = task->stack;
    next->error = task->error;
    stack_end_reservation(&self->pool->stacks, &self->stacks);
    dismiss(self, task);
    admit(self, next);
    begin_step(self, next, SOURCE_TASK);
    return next;
}

static void task_main(void *arg) {
    rouse_task *task = arg;
    worker *self = task->worker;
    fiber_started(&task->fiber);
    last_error error;
    error_of_task = task->error = &error;
    for (rouse_task *next = task; next; next = pass_stack_on(self, task)) {
        task = next;
        error.code = 0;
        error.fixed = "no error";
        *self->errno_address = 0;
        int status = ((rouse_fn)task->job.fn)(task->job.arg);
        task->result = likely(status == 0) ? (outcome){0} : outcome_capture(status);
        job_end(self);
    }
    task->returned = true;
    fiber_exit(&task->fiber, &self->own_stack);
}

__attribute__((noinline)) static void start(worker *self, rouse_task *task) {
    stack_arena *arena = &self->pool->stacks;
    task->stack = stack_take(arena, &self->stacks);
    size_t colour = (uintptr_t)task->stack / 4096 % STACK_COLOURS * 64;
    fiber_create(&task->fiber, task->stack, arena->size - colour, task_main, task);
    count_tasks(self, 1);
    admit(self, task);
}

static void retire(worker *self, rouse_task *task) {
    fiber_destroy(&task->fiber);
    stack_give_back(&self->pool->stacks, &self->stacks, task->stack);
    count_tasks(self, -1);
    dismiss(self, task);
}

void task_run(job *item, worker *self, trace_source source) {
    rouse_task *task = container_of(item, rouse_task, job);
    if (!task->worker) {
        if (task_moves_on(self, task, self->trace->tasks))
            return;
        start(self, task);
    }
    this_thread.job_worker = NULL;
    begin_step(self, task, source);
    fiber_switch(&self->own_stack, &task->fiber);
    task = this_thread.task; /* the last of a run of tasks that followed each other */
    this_thread.task = NULL;
    this_thread.job_worker = self;
    error_of_task = NULL;
    if (task->returned)
        retire(self, task);
}

/* Ends the step, and leaves the task in `state`. */
ALWAYS_INLINE void suspend(worker *self, rouse_task *task, rec_object_state state) {
    int *errno_address = self->errno_address;
    int saved_errno = *errno_address;
    uint64_t now = record_clock(self->trace);
    rouse_task *next = take_successor(self, false);
    if (likely(next)) {
        if (unlikely(!next->worker))
            start(self, next);
        record_next_step(self->trace, ADDRESS(next->job.fn), next->id, next->name);
    } else {
        record_job_end(self->trace);
    }
    rec_object *trace = task->trace;
    trace->since = now;
    trace->state = state;
    if (likely(next))
        make_current(next, now);
    if (next != task)
        fiber_switch(&task->fiber, next ? &next->fiber : &self->own_stack);
    *errno_address = saved_errno;
}

static int cancelled(void) {
    this_thread.budget = 0;
    return error_fixed(-ECANCELED, "the task was cancelled, or its pool is shutting down");
}

int rouse_task_yield(void) {
    rouse_task *task = this_thread.task;
    if (unlikely(!task)) {
        sched_yield();
        return 0;
    }
    worker *self = task->worker;
    job_list_push(&self->ready, &task->job);
    suspend(self, task, OBJECT_TASK_READY);
    return likely(this_thread.budget) ? 0 : cancelled();
}

typedef struct timeout {
    timer_entry timer;
    rouse_task *task;
} timeout;

static void time_out(waker *fired) {
    rouse_task *task = container_of(fired, timeout, timer.waker)->task;
    if (task->waiting)
        task_make_ready(task->worker, task, task->worker->trace->now);
}

static void suspend_on(latch *wait, int64_t deadline, bool cancellable) {
    rouse_task *task = wait->task;
    worker *self = wait->worker;
    rec_object *trace = task->trace;
    task->waiting = wait;
    task->cancellable = cancellable;
    TRACE_STEP(self->trace, task_wait, task->id, wait->object, deadline != INT64_MAX, wait->wait);
    trace->object = wait->object;
    trace->deadline = deadline;
    trace->wait = wait->wait;
    suspend(self, task, OBJECT_TASK_WAITING);
}

__attribute__((noinline)) static int suspend_until(latch *wait, int64_t deadline,
                                                   bool cancellable) {
    driver *drivers = &wait->worker->driver;
    if (driver_has_seen(drivers, deadline))
        return 0;
    timeout limit = {.timer.waker.wake = time_out, .task = wait->task};
    int status = driver_timer_start(drivers, &limit.timer, deadline);
    if (status != 0)
        return status;
    suspend_on(wait, deadline, cancellable);
    driver_timer_stop(drivers, &limit.timer);
    return 0;
}

int task_wait(latch *wait, int64_t deadline, bool cancellable) {
    const rouse_task *task = wait->task;
    int status = 0;
    if (unlikely(task_is_cancelled(task)) && cancellable)
        return cancelled();
    if (deadline == INT64_MAX)
        suspend_on(wait, deadline, cancellable);
    else
        status = suspend_until(wait, deadline, cancellable);
    if (likely(latch_is_set(wait)) || status != 0)
        return status;
    return cancellable && task_is_cancelled(task) ? cancelled() : -ETIMEDOUT;
}
