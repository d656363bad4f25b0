/* Starting, switching and ending tasks, and what they wait on besides channels. */
#include "tests/bench/rouse/cases.h"

#include <stdatomic.h>

#define TURNS 100

static int spawn_batches(void *pool) {
    size_t size = bench_size();
    (void)pool;
    BENCH_LOOP(size) {
        run_tasks(size, count_job, NULL);
    }
    bench_await_counts(1);
    return 0;
}
TASK_CASE(task_spawn, spawn_batches)

static int spawn_groups(void *pool) {
    size_t size = bench_size();
    BENCH_LOOP(size) {
        rouse_group *group;
        must(rouse_group_create(&group));
        for (size_t i = 0; i < size; i++)
            must(rouse_group_spawn(group, pool, NULL, count_job, NULL));
        must(rouse_group_wait(group, ROUSE_FOREVER, NULL));
        must(rouse_group_destroy(group));
    }
    bench_await_counts(1);
    return 0;
}
TASK_CASE(task_group, spawn_groups)

static int yield_turns(void *unused) {
    for (int i = 0; i < TURNS; i++) {
        must(rouse_task_yield());
        count_job(unused);
    }
    return 0;
}

static void take_turns(rouse_fn turns, void *arg) {
    size_t size = bench_size();
    BENCH_LOOP(size * TURNS) {
        run_tasks(size, turns, arg);
    }
    bench_await_counts(1);
}

static int yield_batches(void *pool) {
    take_turns(yield_turns, pool);
    return 0;
}
TASK_CASE(task_yield, yield_batches)

static atomic_size_t sleepers;

static int sleep_until_cancelled(void *unused) {
    count_job(unused);
    sleepers++;
    bench_require(rouse_sleep(ROUSE_SEC(3600)) == -ECANCELED, "the sleep was not cancelled");
    return 0;
}

static rouse_group *start_sleepers(size_t count) {
    rouse_group *group;
    must(rouse_group_create(&group));
    sleepers = 0;
    for (size_t i = 0; i < count; i++)
        must(rouse_group_spawn(group, NULL, NULL, sleep_until_cancelled, NULL));
    while (sleepers < count)
        must(rouse_task_yield());
    return group;
}

static int cancel_batches(void *pool) {
    size_t size = bench_size();
    (void)pool;
    BENCH_LOOP(size) {
        must(rouse_group_destroy(start_sleepers(size)));
    }
    bench_await_counts(1);
    return 0;
}
TASK_CASE(task_cancel, cancel_batches)

static int weigh_sleepers(void *pool) {
    size_t size = bench_size(), before = bench_resident();
    rouse_group *group = start_sleepers(size);
    bench_report("resident", (double)(bench_resident() - before) / (double)size);
    (void)pool;
    return rouse_group_destroy(group);
}
TASK_CASE(task_memory, weigh_sleepers)

static void block_on(void) {
    rouse_pool *pool = start_pool();
    BENCH_LOOP(1) {
        must(rouse_block_on(pool, count_job, NULL));
    }
    bench_await_counts(1);
}

static int call_compute_pool(void *pool) {
    (void)pool;
    BENCH_LOOP(1) {
        must(rouse_install(rouse_pool_global(), count_job, NULL));
    }
    bench_await_counts(1);
    return 0;
}
TASK_CASE(task_compute, call_compute_pool)

static int call_blocking(void *pool) {
    BENCH_LOOP(1) {
        must(rouse_blocking(count_job, pool, ROUSE_FOREVER));
    }
    bench_await_counts(1);
    return 0;
}
TASK_CASE(blocking, call_blocking)

/* With more than one task, each yields while it holds the lock, so that the rest queue up. */
static bool contended;

static int lock_turns(void *mutex) {
    for (int i = 0; i < TURNS; i++) {
        must(rouse_mutex_lock(mutex, ROUSE_FOREVER));
        bench_count();
        if (contended)
            must(rouse_task_yield());
        must(rouse_mutex_unlock(mutex));
    }
    return 0;
}

static int share_mutex(void *pool) {
    rouse_mutex *mutex;
    (void)pool;
    contended = bench_size() > 1;
    must(rouse_mutex_create(&mutex));
    take_turns(lock_turns, mutex);
    return 0;
}
TASK_CASE(mutex, share_mutex)

static int permit_turns(void *semaphore) {
    for (int i = 0; i < TURNS; i++) {
        must(rouse_semaphore_acquire(semaphore, ROUSE_FOREVER));
        bench_count();
        must(rouse_task_yield());
        must(rouse_semaphore_release(semaphore, 1));
    }
    return 0;
}

static int share_semaphore(void *pool) {
    rouse_semaphore *semaphore;
    (void)pool;
    must(rouse_semaphore_create(&semaphore, 4));
    take_turns(permit_turns, semaphore);
    return 0;
}
TASK_CASE(semaphore, share_semaphore)

static int answer_notifies(void *arg) {
    rouse_notify **pair = arg;
    while (rouse_notify_wait(pair[0], ROUSE_FOREVER) == 0) {
        bench_count();
        rouse_notify_one(pair[1]);
    }
    return 0;
}

static int exchange_notifies(void *pool) {
    static rouse_notify *pair[2];
    must(rouse_notify_create(&pair[0]));
    must(rouse_notify_create(&pair[1]));
    must(rouse_task_spawn(pool, NULL, answer_notifies, pair));
    BENCH_LOOP(1) {
        rouse_notify_one(pair[0]);
        must(rouse_notify_wait(pair[1], ROUSE_FOREVER));
    }
    bench_await_counts(1);
    return 0;
}
TASK_CASE(notify, exchange_notifies)

const bench_case task_cases[] = {
    {"task_spawn", task_spawn},   {"task_group", task_group},   {"task_yield", task_yield},
    {"task_cancel", task_cancel}, {"task_memory", task_memory}, {"task_compute", task_compute},
    {"block_on", block_on},       {"blocking", blocking},       {"mutex", mutex},
    {"semaphore", semaphore},     {"notify", notify},           {NULL, NULL},
};
