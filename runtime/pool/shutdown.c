/* Closing a pool, and waiting for its work to end. */
#include "runtime/base/symbol.h"
#include "runtime/base/threads.h"
#include "runtime/pool/lifecycle.h"
#include "runtime/task/suspend.h"

#include <stdio.h>
#include <string.h>

#define FIRST_PAUSE ROUSE_US(20)
#define LONGEST_PAUSE ROUSE_MS(2)

/* Once it is closed and unpinned, only work makes more work. The counts only grow, so if an earlier
 * sum of ends equals a later sum of beginnings, there was a moment with nothing left. A worker pins
 * its own pool only from counted work, so the pins are read again afterwards. */
static bool pool_is_drained(const rouse_pool *pool) {
    if (pool->pins != POOL_CLOSED)
        return false;
    uint64_t finished = 0;
    for (unsigned i = 0; i < pool->threads; i++)
        finished += pool->workers[i].finished;
    uint64_t accepted = pool->accepted;
    for (unsigned i = 0; i < pool->threads; i++)
        accepted += pool->workers[i].accepted;
    return finished == accepted && pool->pins == POOL_CLOSED;
}

static void close_pool(rouse_pool *pool) {
    if (atomic_fetch_or(&pool->pins, POOL_CLOSED) & POOL_CLOSED)
        return;
    pool->closing = true;
    pool->trace->closing = true;
    for (unsigned i = 0; pool->has_tasks && i < pool->threads; i++)
        task_post(&pool->workers[i], &pool->workers[i].shutdown_notice, REASON_SHUTDOWN);
}

/* The worker writes its frames as this reads them, and the worst outcome is a stale name. */
__attribute__((no_sanitize("thread"), noinline)) static bool
innermost_job(const rec_thread *trace, uint64_t *function, uint32_t *name) {
    uint32_t depth = trace->depth;
    for (depth = depth < RECORD_FRAMES ? depth : RECORD_FRAMES - 1; depth-- > 0;) {
        *function = trace->frames[depth].function;
        *name = trace->frames[depth].name;
        if (*function)
            return true;
    }
    return false;
}

static int report_timeout(const rouse_pool *pool) {
    char running[ERROR_SIZE / 2] = "";
    unsigned tasks = 0;
    for (const worker *each = pool->workers; each < pool->workers + pool->threads; each++) {
        char symbol[96];
        uint64_t function;
        uint32_t name;
        tasks += each->task_count;
        size_t used = strlen(running);
        if (used + 1 == sizeof running || !innermost_job(each->trace, &function, &name))
            continue;
        symbol_describe(function, symbol, sizeof symbol);
        const char *given = record_name_text(name);
        snprintf(running + used, sizeof running - used, "worker %u is in %s%s%s%s; ", each->index,
                 symbol, given ? " (" : "", given ? given : "", given ? ")" : "");
    }
    return error_set(-ETIMEDOUT,
                     "pool \"%s\" still has work at the deadline: %s%u tasks are live. End that "
                     "work, then destroy the pool",
                     pool->name, running, tasks);
}

typedef struct shutdown_call {
    rouse_pool *pool;
    int64_t deadline; /* monotonic */
    bool freed;
    latch done;
} shutdown_call;

/* It polls, so that finishing a job never has to ask whether anybody is waiting for the last. */
static void drain_and_free(shutdown_call *call) {
    rouse_pool *pool = call->pool;
    for (int64_t pause = FIRST_PAUSE; !pool_is_drained(pool);) {
        int64_t now = monotonic_ns();
        if (now >= call->deadline)
            return;
        latch never;
        latch_init_on(&never, pool, WAIT_SHUTDOWN, pool->id);
        never.no_spin = true;
        pause = pause < call->deadline - now ? pause : call->deadline - now;
        latch_await_until(&never, rouse_now() + pause);
        pause = pause * 2 < LONGEST_PAUSE ? pause * 2 : LONGEST_PAUSE;
    }
    pool_free(pool);
    call->freed = true;
}

static void *helper_main(void *arg) {
    shutdown_call *call = arg;
    drain_and_free(call);
    latch_set(&call->done);
    return NULL;
}

/* Joining threads blocks, so a task has another thread do it. */
static int drain_and_free_for_task(shutdown_call *call) {
    pthread_t helper;
    latch_init(&call->done, WAIT_BLOCKING, ADDRESS(call));
    int status = thread_create(&helper, NULL, helper_main, call);
    if (status == 0) {
        latch_await(&call->done);
        pthread_join(helper, NULL);
    }
    return status;
}

static int check_caller(rouse_pool *pool) {
    if (pool->generation != process_generation)
        return pool_enter(pool);
    if (pool->is_global)
        return error_fixed(-EPERM, "the global pool lasts as long as the process; create a pool of "
                                   "your own to destroy");
    if (pool_worker(pool))
        return error_set(-EDEADLK,
                         "pool \"%s\" cannot be destroyed from its own worker; destroy it from "
                         "another thread",
                         pool->name);
    if (pool->owner && (pool->owner != &this_thread || this_thread.worker))
        return error_set(-EPERM,
                         "pool \"%s\" belongs to the thread that made it; destroy it there, "
                         "outside any job or task",
                         pool->name);
    if (atomic_exchange(&pool->shutting_down, true))
        return error_fixed(-EBUSY, "another thread is destroying the pool; destroy it once");
    return 0;
}

int rouse_pool_shutdown(rouse_pool *pool, rouse_deadline deadline) {
    if (!pool)
        return 0;
    int status = check_caller(pool);
    if (status != 0)
        return status;
    shutdown_call call = {.pool = pool, .deadline = monotonic_deadline(deadline.at)};
    close_pool(pool);
    if (this_thread.task)
        status = drain_and_free_for_task(&call);
    else
        drain_and_free(&call);
    if (call.freed)
        return 0;
    if (status == 0)
        status = report_timeout(pool);
    pool->shutting_down = false;
    return status;
}

int rouse_pool_destroy(rouse_pool *pool) {
    return rouse_pool_shutdown(pool, ROUSE_FOREVER);
}
