/* A worker. Its own thread alone touches the first part; what others may touch is atomic or locked,
 * and each such thing has its own cache line. */
#ifndef ROUSE_SCHED_WORKER_H
#define ROUSE_SCHED_WORKER_H

#include "runtime/base/error.h"
#include "runtime/base/fault.h"
#include "runtime/driver/driver.h"
#include "runtime/driver/list.h"
#include "runtime/sched/deque.h"
#include "runtime/sched/fiber.h"
#include "runtime/sched/job_queue.h"
#include "runtime/sched/shares.h"
#include "runtime/sched/sleep.h"
#include "runtime/sched/thread.h"
#include "runtime/task/stack.h"
#include "trace/record/frames.h"

#include <pthread.h>

/* A busy worker gives its other sources of work a turn this often. */
#define TURN_STEPS 61
#define TURN_MS 1

/* A count of unfinished jobs, which sets its latch at zero. */
typedef struct tally {
    alignas(64) _Atomic size_t pending;
    latch done;
} tally;

typedef struct worker {
    /* Fixed before the thread starts. */
    alignas(64) rouse_pool *pool;
    rec_thread *trace;
    unsigned index;
    char *stack;
    pthread_t thread;

    /* The owner's. */
    alignas(64) uint32_t isolation; /* of the running job */
    int steps_left;                 /* until the next turn */
    uint64_t next_poll;
    uint64_t next_probe; /* of other workers' deques */
    unsigned probe_shift;
    uint64_t stole_at;
    bool refuses_work; /* in a hook, while the pool shuts down */
    latch *awaited;    /* by the innermost wait */
    uint64_t *over_at; /* in that wait's frame, until the latch has been told of it */
    job_list ready;    /* tasks */
    uintptr_t stack_floor;
    /* Units of `credited` that this worker holds, so that most of a scope's spawns and completions
     * touch no shared line. It returns them before it does anything but that scope's work. */
    tally *credited;
    size_t credit;
    tally *running_in; /* the innermost scope that this worker is inside */
    unsigned turn;     /* the stage of the current turn */
    unsigned turn_tasks;
    uint32_t random;
    int *errno_address;
    idle_state idle;
    share claimed;
    job claimed_job;
    fiber own_stack;
    char *spare_stack;
    list_link tasks; /* started and not finished */
    stack_cache stacks;
    job *spare_tasks;
    unsigned spare_task_count;
    uint64_t next_task_id;
    unsigned task_ids_left;
    unsigned next_neighbour; /* to offer a new task to */

    /* Written by the owner, and read by whoever places a task or shuts the pool down. */
    alignas(64) _Atomic uint64_t accepted; /* pieces of detached work */
    _Atomic uint64_t finished;
    _Atomic uint32_t task_count;

    deque jobs;
    share_queue shares;
    alignas(64) _Atomic uint32_t is_blocked;
    alignas(64) atomic_bool is_idle; /* may be clear when it is idle, never the reverse */
    alignas(64) job_queue new_tasks;
    alignas(64) latch *_Atomic inbox; /* latches of its tasks that other threads have set */
    job_fifo fifo;                    /* of rouse_spawn_fifo */
    alignas(64) latch terminate;
    latch shutdown_notice;
    driver driver;
} worker;

/* Makes the calling thread this worker, and returns what worker_leave needs. */
rec_thread *worker_enter(worker *self);
void worker_leave(worker *self, rec_thread *previous);

/* The one worker loop: runs work until the latch is set or the monotonic deadline passes. */
void worker_wait_until(worker *self, latch *awaited, uint64_t *over_at, int64_t deadline);

/* Takes the next piece of work, or returns NULL. With `local_only`, a job or share of its own. */
job *find_work(worker *self, bool local_only, trace_source *source);

/* Runs what find_work or worker_pop gave. worker_return_credit must follow the last of a series. */
void worker_run(worker *self, job *item, trace_source source);

/* Runs `run(job)` with this isolation, and then whatever of that isolation it left in the deque. */
void worker_run_isolated(worker *self, job *item, trace_source source);

void worker_run_hook(worker *self, void (*hook)(void *hook_arg, unsigned index));

/* Makes the deque's jobs public, and wakes a sleeper if nobody is searching. */
void worker_publish(worker *self);
job *worker_pop_contended(worker *self);

/* Queues a spawned job in the deque, which has room. */
static inline __attribute__((always_inline)) void worker_push(worker *self, job *item) {
    rec_thread *trace = self->trace;
    if (unlikely(deque_is_empty(&self->jobs)))
        trace->queued_since = record_clock(trace);
    trace->jobs_pushed++;
    if (unlikely(deque_push(&self->jobs, item)))
        worker_publish(self);
}

/* Puts back what worker_pop has just given. */
void worker_unpop(worker *self, job *item);

static inline job *worker_pop(worker *self) {
    job *item;
    return likely(deque_pop_private(&self->jobs, &item)) ? item : worker_pop_contended(self);
}

/* An idle worker is about to start its new tasks, so thieves leave them to it. */
static inline bool worker_offers_task(const worker *other) {
    return job_queue_length(&other->new_tasks) && !other->is_idle;
}

static inline bool worker_turn_is_due(const worker *self) {
    return self->steps_left <= 0 || self->trace->now >= self->next_poll;
}

static inline void worker_restart_turn(worker *self) {
    self->steps_left = TURN_STEPS;
    self->turn = 0;
}

static inline void worker_ask_for_date(worker *self) {
    if (self->over_at)
        latch_ask_for_date(self->awaited, self->over_at, self->trace->tid);
    self->over_at = NULL;
}

/* For a counter that one thread writes. Its work before the count; pairs with pool_is_drained. */
static inline void count_one(_Atomic uint64_t *counter) {
    atomic_store_explicit(counter, atomic_load_explicit(counter, memory_order_relaxed) + 1,
                          memory_order_release);
}

static inline void tally_subtract(tally *count, size_t units) {
    if (atomic_fetch_sub(&count->pending, units) == units)
        latch_set(&count->done);
}

static inline void worker_return_credit(worker *self) {
    size_t credit = self->credit;
    if (unlikely(credit)) {
        self->credit = 0;
        tally_subtract(self->credited, credit);
    }
}

/* These bracket the user's function in every job. */
static inline void job_begin(worker *self, trace_job kind, trace_source source, uint64_t function,
                             uint64_t id, uint32_t name) {
    error_of_thread.code = 0;
    record_job_begin(self->trace, kind, source, function, id, name);
}

static inline void job_end(worker *self) {
    record_clock(self->trace);
    record_job_end(self->trace);
}

#endif
