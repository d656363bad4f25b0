#include "runtime/pool/lifecycle.h"

#include "runtime/base/cpus.h"
#include "runtime/base/threads.h"
#include "runtime/pool/config.h"
#include "runtime/pool/spawn.h"
#include "runtime/task/blocking.h"
#include "runtime/task/task.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define THREAD_NAME_LENGTH 15

/* ThreadSanitizer keeps its own state at the top of each thread's stack. */
#ifdef FIBER_TSAN
#define STACK_OVERHEAD ((size_t)2 << 20)
#else
#define STACK_OVERHEAD 0
#endif

static size_t thread_stack_size(const rouse_pool *pool) {
    return pool->config.stack_size + STACK_OVERHEAD;
}

/* NAME-INDEX, with the name cut so that the index fits in `length` bytes. */
static void name_worker(const worker *self, char *text, size_t length) {
    char suffix[16];
    size_t extra = (size_t)snprintf(suffix, sizeof suffix, "-%u", self->index);
    memcpy(mempcpy(text, self->pool->name, strnlen(self->pool->name, length - extra)), suffix,
           extra + 1);
}

static void settle_in(worker *self, const char *stack, size_t size) {
    size_t promised = size < self->pool->config.stack_size ? size : self->pool->config.stack_size;
    self->stack_floor = (uintptr_t)stack + promised / 2;
    record_worker_adopt(self->trace);
}

enum {
    LAUNCH_PENDING,
    LAUNCH_GO,
    LAUNCH_FAILED
};

static void *worker_main(void *arg) {
    worker *self = arg;
    rouse_pool *pool = self->pool;
    while (pool->launch == LAUNCH_PENDING)
        futex_wait(&pool->launch, LAUNCH_PENDING, INT64_MAX);
    if (pool->launch == LAUNCH_FAILED)
        return NULL;
    char name[THREAD_NAME_LENGTH + 1];
    name_worker(self, name, THREAD_NAME_LENGTH);
    pthread_setname_np(pthread_self(), name);
    if (pool->config.pin_threads)
        cpus_pin(self->index);
    settle_in(self, self->stack, pool->config.stack_size);
    rec_thread *previous = worker_enter(self);
    worker_run_hook(self, pool->config.on_thread_start);
    if (++pool->started == pool->threads)
        futex_wake(&pool->started, 1);
    worker_wait_until(self, &self->terminate, NULL, INT64_MAX);
    worker_run_hook(self, pool->config.on_thread_exit);
    worker_leave(self, previous);
    return NULL;
}

static void run_hook_as_owner(worker *self, void (*hook)(void *, unsigned)) {
    rec_thread *previous = worker_enter(self);
    worker_run_hook(self, hook);
    worker_leave(self, previous);
}

static int adopt_current_thread(worker *self) {
    pthread_attr_t attributes;
    void *stack = NULL;
    size_t size = 0;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &stack, &size);
        pthread_attr_destroy(&attributes);
    }
    settle_in(self, stack, size);
    self->pool->owner = &this_thread;
    run_hook_as_owner(self, self->pool->config.on_thread_start);
    return 0;
}

/* The stack is ours, because glibc would keep its own mapped after the join. */
static int start_thread(worker *self) {
    size_t size = thread_stack_size(self->pool);
    self->stack = stack_map(size);
    if (!self->stack)
        return error_system(-errno, "cannot map a worker's stack; lower stack_size or threads");
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, self->stack, size);
    int status = thread_create(&self->thread, &attributes, worker_main, self);
    pthread_attr_destroy(&attributes);
    self->pool->launched += status == 0;
    return status;
}

/* No hook runs until every thread exists, since a hook may broadcast. */
static int start_threads(rouse_pool *pool) {
    int status = 0;
    for (unsigned i = 0; i < pool->threads && status == 0; i++)
        status = start_thread(&pool->workers[i]);
    pool->launch = status == 0 ? LAUNCH_GO : LAUNCH_FAILED;
    futex_wake(&pool->launch, ROUSE_MAX_THREADS);
    for (uint32_t started; status == 0 && (started = pool->started) != pool->threads;)
        futex_wait(&pool->started, started, INT64_MAX);
    return status;
}

static int prepare_worker(rouse_pool *pool, unsigned index, bool has_process_fence) {
    worker *self = &pool->workers[index];
    const rouse_pool_config *config = &pool->config;
    char name[RECORD_NAME_SIZE];
    self->pool = pool;
    self->index = index;
    self->random = index * 2654435761U + 1;
    self->claimed_job.kind = JOB_SHARE;
    self->terminate.worker = self;
    fifo_init(&self->fifo, JOB_SPAWN, 0);
    list_init(&self->tasks);
    name_worker(self, name, RECORD_NAME_SIZE - 1);
    if (deque_init(&self->jobs, pool->threads == 1, has_process_fence) != 0)
        return error_fixed(-ENOMEM, "no memory for a worker; use fewer threads");
    self->trace = record_worker_open(pool->trace, index, name);
    int status = driver_init(&self->driver, &(driver_config){.enable_io = config->enable_io,
                                                             .enable_time = config->enable_time,
                                                             .start_paused = config->start_paused,
                                                             .nevents = config->nevents,
                                                             .nevents_busy = config->nevents_busy,
                                                             .worker = index,
                                                             .trace = self->trace});
    if (status == 0) {
        pool->prepared++;
    } else {
        record_worker_close(self->trace);
        deque_destroy(&self->jobs);
    }
    return status;
}

static rouse_pool *allocate_pool(const rouse_pool_config *config, bool is_global) {
    /* Unlike an aligned allocation, calloc leaves untouched the pages that workers never use. */
    size_t alignment = alignof(rouse_pool);
    char *block = calloc(1, alignment + sizeof(rouse_pool) + config->threads * sizeof(worker));
    if (!block)
        return NULL;
    rouse_pool *pool = (rouse_pool *)(block + -(uintptr_t)block % alignment);
    pool->block = block;
    const char *usual = is_global ? "global" : "rouse";
    snprintf(pool->name, sizeof pool->name, "%s",
             config->name && *config->name ? config->name : usual);
    pool->config = *config;
    pool->config.name = pool->name;
    pool->workers = (worker *)(pool + 1);
    pool->threads = config->threads;
    pool->generation = process_generation;
    pool->is_global = is_global;
    pool->has_tasks = config->enable_io || config->enable_time;
    pool->counters = COUNTERS_INIT;
    pool->stacks.size = config->task_stack_size;
    pool->trace = record_pool_open(pool->name, pool->threads, config->use_current_thread,
                                   config->enable_io, config->enable_time);
    pool->id = pool->trace->id;
    return pool;
}

int pool_create(rouse_pool **made, const rouse_pool_config *given, bool is_global) {
    rouse_pool_config config;
    int status = config_resolve(given, &config);
    if (status != 0)
        return status;
    if (config.use_current_thread && (this_thread.worker || is_global))
        return error_fixed(-EINVAL, "use_current_thread needs a plain thread, and a pool of your "
                                    "own; clear it, or create the pool elsewhere");
    bool has_process_fence = config.threads > 1 && process_fence_register();
    recorder_start();
    gate_load();
    rouse_pool *pool = allocate_pool(&config, is_global);
    if (!pool)
        return error_fixed(-ENOMEM, "no memory for a pool; use fewer threads");
    for (unsigned i = 0; i < pool->threads && status == 0; i++)
        status = prepare_worker(pool, i, has_process_fence);
    if (status == 0)
        status =
            config.use_current_thread ? adopt_current_thread(pool->workers) : start_threads(pool);
    if (status == 0)
        *made = pool;
    else
        pool_free(pool);
    return status;
}

int rouse_pool_create(rouse_pool **pool, const rouse_pool_config *config) {
    if (!pool)
        return error_fixed(-EINVAL, "rouse_pool_create needs a place for the pool; pass &pool");
    *pool = NULL;
    return pool_create(pool, config, false);
}

void pool_free(rouse_pool *pool) {
    if (pool->owner)
        run_hook_as_owner(pool->workers, pool->config.on_thread_exit);
    for (unsigned i = 0; i < pool->launched; i++)
        latch_set(&pool->workers[i].terminate);
    for (unsigned i = 0; i < pool->launched; i++)
        pthread_join(pool->workers[i].thread, NULL);
    blocking_shutdown(pool);
    /* A waker may still be on its way out. */
    while (pool->pins & ~POOL_CLOSED)
        sched_yield();
    for (worker *self = pool->workers; self < pool->workers + pool->prepared; self++) {
        driver_destroy(&self->driver);
        deque_destroy(&self->jobs);
        task_free_spares(self);
        stack_unmap(self->stack, thread_stack_size(pool));
        stack_unmap(self->spare_stack, pool->config.stack_size);
        record_worker_close(self->trace);
    }
    stack_arena_destroy(&pool->stacks);
    record_pool_close(pool->trace);
    free(pool->block);
}

unsigned rouse_pool_threads(const rouse_pool *pool) {
    return pool ? pool->threads : 0;
}

rouse_pool *rouse_pool_current(void) {
    return this_thread.worker ? this_thread.worker->pool : NULL;
}

int rouse_worker_index(void) {
    return this_thread.worker ? (int)this_thread.worker->index : -1;
}
