/* A task's life as its spawner sees it: spawn, join, detach and cancel. */
#include "runtime/task/task.h"

#include "runtime/task/context.h"
#include "runtime/task/placement.h"
#include "runtime/task/suspend.h"

#include <stdlib.h>

#ifdef FIBER_ASAN
#define SPARE_TASKS 0 /* so that a stale handle is caught */
#else
#define SPARE_TASKS 256
#endif
#define ID_BLOCK 256

static rouse_task *allocate(void) {
    worker *self = this_thread.worker;
    if (!self || !self->spare_tasks)
        return malloc(sizeof(rouse_task));
    job *spare = self->spare_tasks;
    self->spare_tasks = spare->next;
    self->spare_task_count--;
    return container_of(spare, rouse_task, job);
}

static void recycle(rouse_task *task) {
    worker *self = this_thread.worker;
    if (!self || self->spare_task_count == SPARE_TASKS) {
        free(task);
        return;
    }
    task->job.next = self->spare_tasks;
    self->spare_tasks = &task->job;
    self->spare_task_count++;
}

void task_free_spares(worker *self) {
    for (job *spare = self->spare_tasks, *next; spare; spare = next) {
        next = spare->next;
        free(container_of(spare, rouse_task, job));
    }
}

static uint64_t next_id(void) {
    static _Atomic uint64_t next = 1;
    worker *self = this_thread.worker;
    if (!self)
        return next++;
    if (!self->task_ids_left) {
        self->next_task_id = atomic_fetch_add(&next, ID_BLOCK);
        self->task_ids_left = ID_BLOCK;
    }
    self->task_ids_left--;
    return self->next_task_id++;
}

static void record_spawn(rouse_task *task, const worker *target, rec_thread *self) {
    rec_object *trace = task->trace = record_object_open(self);
    trace->id = task->id;
    trace->function = ADDRESS(task->job.fn);
    /* Behind other new tasks, it is not the oldest, so its age matters little. */
    bool is_behind = target == this_thread.worker &&
                     (target->ready.head || job_queue_length(&target->new_tasks));
    trace->since = is_behind ? self->now : record_clock(self);
    trace->object = 0;
    trace->deadline = INT64_MAX;
    RECORD_SET(trace->over_at, 0);
    trace->name = task->name;
    trace->pool = task->pool_id;
    trace->worker = (uint16_t)target->index;
    trace->wait = WAIT_NONE;
    __atomic_store_n(&trace->state, OBJECT_TASK_NEW, __ATOMIC_RELEASE); /* last, for readers */
    if (target == this_thread.worker)
        TRACE_STEP(self, task_spawn, task->id, trace->function, task->name, target->index);
    else
        TRACE(self, task_spawn, task->id, trace->function, task->name, target->index);
}

static int create(rouse_pool *pool, rouse_task **made, const char *name, rouse_fn fn, void *arg) {
    worker *self = pool_worker(pool);
    if (unlikely(!fn))
        return error_fixed(-EINVAL, "the task's function is NULL; pass one");
    if (unlikely(self && pool->closing))
        return error_set(-ESHUTDOWN, "pool \"%s\" is shutting down, and takes no new tasks",
                         pool->name);
    rouse_task *task = allocate();
    if (unlikely(!task))
        return error_fixed(-ENOMEM, "no memory for another task; spawn fewer at once");
    int status = stack_reserve(&pool->stacks, self ? &self->stacks : NULL);
    if (unlikely(status != 0)) {
        recycle(task);
        return status;
    }
    task->job = (job){.run = task_run, .kind = JOB_TASK, .fn = JOB_FN(fn), .arg = arg};
    task->waiting = NULL;
    task->error = NULL;
    task->id = next_id();
    task->name = name ? record_name(name) : 0;
    task->returned = false;
    task->stays = pool->threads == 1;
    task->no_spin = pool->config.disable_spinning;
    task->generation = pool->generation;
    task->worker = NULL;
    task->pool = pool;
    task->pool_owner = pool->owner;
    task->pool_id = pool->id;
    *made = task;
    return 0;
}

int task_spawn_owned(rouse_pool *pool, rouse_task **handle, const char *name, rouse_fn fn,
                     void *arg, void (*finished)(void *owner, outcome *result), void *owner) {
    if (!pool && !(pool = rouse_pool_current()))
        return error_fixed(-EINVAL, "a plain thread has no pool of its own; name the task's pool");
    int status = pool_enter(pool);
    if (unlikely(status != 0))
        return status;
    rouse_task *task = NULL;
    status = create(pool, &task, name, fn, arg);
    if (likely(task)) {
        worker *target = pool_worker(pool) ? this_thread.worker : pool->workers;
        rec_thread *self = record_self();
        task->finished = finished;
        task->owner = owner;
        atomic_init(&task->flags, handle ? 0 : TASK_RELEASED);
        if (handle)
            *handle = task;
        if (unlikely(!pool->has_tasks))
            pool->has_tasks = true;
        record_spawn(task, target, self);
        pool_accept(pool);
        task_place(task, target, self);
    }
    pool_leave(pool);
    return status;
}

int rouse_task_spawn_named(rouse_pool *pool, rouse_task **task, const char *name, rouse_fn fn,
                           void *arg) {
    return task_spawn_owned(pool, task, name, fn, arg, NULL, NULL);
}

int rouse_task_spawn(rouse_pool *pool, rouse_task **task, rouse_fn fn, void *arg) {
    return task_spawn_owned(pool, task, NULL, fn, arg, NULL, NULL);
}

/* Whoever makes this true frees the task. */
static bool is_over(uint32_t flags) {
    return (flags & (TASK_FINISHED | TASK_RELEASED | TASK_NOTICE)) ==
           (TASK_FINISHED | TASK_RELEASED);
}

static void report_unjoined(const rouse_task *task) {
    if (likely(task->result.status == 0))
        return;
    record_failure(task->pool_id, ADDRESS(task->job.fn), task->result.status);
    if (task->result.status == ROUSE_EPANIC)
        report_panic(task->on_panic, task->hook_arg, task->result.message);
    free(task->result.message);
}

void task_finish(rouse_task *task) {
    worker *self = task->worker;
    if (task->finished) {
        task->finished(task->owner, &task->result);
        task->result = (outcome){0};
    }
    task->on_panic = self->pool->config.on_panic;
    task->hook_arg = self->pool->config.hook_arg;
    uint32_t flags = atomic_fetch_add(&task->flags, TASK_FINISHED) + TASK_FINISHED;
    if (flags & TASK_JOINING)
        latch_set(task->joiner);
    if (flags & TASK_RELEASED)
        report_unjoined(task);
    if (is_over(flags))
        recycle(task);
    if (!(flags & TASK_NOTICE))
        count_one(&self->finished);
}

void task_notice_arrived(rouse_task *task) {
    worker *self = task->worker;
    uint32_t flags = atomic_fetch_sub(&task->flags, TASK_NOTICE) - TASK_NOTICE;
    if (is_over(flags))
        recycle(task);
    if (flags & TASK_FINISHED)
        count_one(&self->finished);
}

static void release_finished(rouse_task *task) {
    if (likely(!(task->flags & TASK_NOTICE)) ||
        is_over(atomic_fetch_or(&task->flags, TASK_RELEASED) | TASK_RELEASED))
        recycle(task);
}

/* Turns one flag on or off, unless the task has finished. */
static bool toggle_while_running(rouse_task *task, uint32_t flag) {
    for (uint32_t flags = task->flags; !(flags & TASK_FINISHED);)
        if (atomic_compare_exchange_weak(&task->flags, &flags, flags ^ flag))
            return true;
    return false;
}

void rouse_task_detach(rouse_task *task) {
    if (!task || toggle_while_running(task, TASK_RELEASED))
        return;
    report_unjoined(task);
    release_finished(task);
}

void rouse_task_cancel(rouse_task *task) {
    if (!task || task->generation != process_generation)
        return;
    uint32_t flags = task->flags, added;
    do {
        if (flags & (TASK_CANCELLED | TASK_FINISHED))
            return;
        added = TASK_CANCELLED | (flags & TASK_STARTED ? TASK_NOTICE : 0);
    } while (!atomic_compare_exchange_weak(&task->flags, &flags, flags | added));
    if (added & TASK_NOTICE) {
        task->cancel_notice.task = task;
        task_post(task->worker, &task->cancel_notice, REASON_TASK);
    }
    rouse_task_cancelled(); /* in case it was the caller */
}

bool rouse_task_cancelled(void) {
    if (!this_thread.task || !task_is_cancelled(this_thread.task))
        return false;
    this_thread.budget = 0;
    return true;
}

uint64_t task_current_id(void) {
    return this_thread.task ? this_thread.task->id : 0;
}

int task_check_job_may_wait(const rouse_task *task) {
    const worker *self = this_thread.job_worker;
    if (!self || self->pool != task->pool ||
        (self->pool->threads > 1 && !(task->flags & TASK_STARTED && task->worker == self)))
        return 0;
    return error_fixed(-EDEADLK, "this job would block the worker that the task needs; wait for it "
                                 "from a task, a plain thread or another pool");
}

static int check_joinable(const rouse_task *task, uint32_t flags, rouse_deadline deadline) {
    if (task->generation != process_generation)
        return error_fixed(-ECHILD, "the task was spawned before fork, and stayed in the parent");
    if (flags & TASK_JOINING)
        return error_fixed(-EBUSY, "the task already has a joiner; join each handle once");
    if (task == this_thread.task)
        return error_fixed(-EDEADLK, "a task cannot join itself");
    return deadline.at == INT64_MAX ? task_check_job_may_wait(task) : 0;
}

/* With `wait` as latch_wait, or as await_regardless. */
static int await_task(rouse_task *task, int (*wait)(latch *, rouse_deadline),
                      rouse_deadline deadline) {
    latch done;
    if (task->pool_owner == &this_thread) /* so nobody else can have destroyed the pool */
        latch_init_on(&done, task->pool, WAIT_TASK, task->id);
    else
        latch_init(&done, WAIT_TASK, task->id);
    done.no_spin = task->no_spin;
    task->joiner = &done;
    if (!toggle_while_running(task, TASK_JOINING))
        return 0;
    int status = wait(&done, deadline);
    if (status != 0 && toggle_while_running(task, TASK_JOINING))
        return status;
    latch_await(&done);
    return 0;
}

static int take_result(rouse_task *task) {
    int status = likely(task->result.status == 0) ? 0 : outcome_deliver(task->result);
    release_finished(task);
    return status;
}

int rouse_task_join(rouse_task *task, rouse_deadline deadline, int *status) {
    if (unlikely(!task))
        return error_fixed(-EINVAL, "the task is NULL; pass a handle from rouse_task_spawn");
    /* A finished task is joined even by a cancelled one, which can thus release its handles. */
    uint32_t flags = task->flags;
    if (!(flags & TASK_FINISHED)) {
        int failure = check_joinable(task, flags, deadline);
        if (failure != 0 || (failure = task_checkpoint()) != 0 ||
            (failure = await_task(task, latch_wait, deadline)) != 0)
            return failure;
    }
    int result = take_result(task);
    if (status)
        *status = result;
    return 0;
}

static int await_regardless(latch *done, rouse_deadline deadline) {
    return latch_await_until(done, deadline.at) ? 0 : -ETIMEDOUT;
}

int rouse_block_on(rouse_pool *pool, rouse_fn fn, void *arg) {
    if (pool_enter_to_wait(pool) != 0)
        return error_not_run();
    rouse_task *task = NULL;
    if (this_thread.job_worker && pool_worker(pool) && pool->threads == 1)
        error_fixed(-EDEADLK, "this job would block the pool's only worker; call rouse_block_on "
                              "from a task, a plain thread or another pool");
    else if (task_spawn_owned(pool, &task, NULL, fn, arg, NULL, NULL) == 0)
        await_task(task, await_regardless, ROUSE_FOREVER);
    pool_leave(pool);
    return task ? take_result(task) : error_not_run();
}
