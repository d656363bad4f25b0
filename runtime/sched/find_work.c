/* Where a worker looks for work, and in what order. */
#include "runtime/sched/pool.h"
#include "runtime/task/suspend.h"

#define PROBE_US 1 /* probing more often keeps taking lines from busy owners */
#define MAX_PROBE_SHIFT 4
#define WORTH_STEALING_US 2
#define TURN_MIN_STEPS 8 /* so that a handful of jobs always runs in the documented order */

static inline __attribute__((always_inline)) job *
searched(worker *self, job *item, trace_source source, trace_source *found_in) {
    TRACE_STEP(self->trace, find_work, source, TRACE_NO_WORKER,
               item ? OUTCOME_FOUND : OUTCOME_EMPTY);
    *found_in = source;
    return item;
}

static inline __attribute__((always_inline)) job *pop_local(worker *self) {
    job *item = likely(!deque_is_empty(&self->jobs)) ? worker_pop(self) : NULL;
    if (item)
        self->trace->jobs_popped += item->kind != JOB_JOIN;
    else if (unlikely((deque_word(&self->jobs) & (DEQUE_PRIVATE | DEQUE_ALONE)) == DEQUE_PRIVATE))
        deque_settle(&self->jobs);
    return item;
}

static job *take_share(worker *self) {
    if (!share_queue_is_ready(&self->shares) || !share_queue_take(&self->shares, &self->claimed))
        return NULL;
    self->claimed_job.run = self->claimed.run;
    return &self->claimed_job;
}

static job *take_new_task(worker *owner) {
    return job_queue_length(&owner->new_tasks) ? job_queue_take(&owner->new_tasks) : NULL;
}

static job *take_ready_task(worker *self) {
    if (self->inbox)
        task_read_inbox(self);
    return job_list_take(&self->ready);
}

static job *take_task(worker *self) {
    job *item = take_new_task(self);
    return item ? item : take_ready_task(self);
}

static job *take_injected(worker *self) {
    return job_queue_length(&self->pool->injector.queue) ? injector_take(self->pool) : NULL;
}

/* Keeps the oldest job to run, and makes the rest this worker's own. */
static job *keep_loot(worker *self, worker *victim, const deque_loot *loot) {
    uint64_t spawned = loot->jobs[0]->kind != JOB_JOIN;
    for (unsigned i = loot->count - 1; i > 0; i--) {
        bool is_spawned = loot->jobs[i]->kind != JOB_JOIN;
        spawned += is_spawned;
        self->trace->jobs_pushed += is_spawned;
        deque_has_room(&self->jobs); /* it was empty, so this cannot fail */
        deque_push(&self->jobs, loot->jobs[i]);
    }
    if (spawned)
        __atomic_fetch_add(&victim->trace->marks.jobs_stolen, spawned, __ATOMIC_RELAXED);
    if (loot->count > 1) {
        self->trace->queued_since = self->trace->now;
        worker_publish(self);
    }
    return loot->jobs[0];
}

static void schedule_probe(worker *self) {
    uint64_t interval = PROBE_US * ticks.per_us * (1 + self->pool->threads / 16);
    self->next_probe = self->trace->now + (interval << self->probe_shift);
}

/* Jobs come and go too fast to steal. Asleep, this worker would only be woken for the next. */
static void probe_less(worker *self) {
    self->probe_shift =
        self->probe_shift + 2 < MAX_PROBE_SHIFT ? self->probe_shift + 2 : MAX_PROBE_SHIFT;
    self->idle.missed_work = true;
    schedule_probe(self);
}

/* The latest stolen job is over, with all that it left in the deque. A probe stalls the owner,
 * which can make even a tiny job seem to linger. */
static void judge_steal(worker *self) {
    if (self->trace->now - self->stole_at >= WORTH_STEALING_US * ticks.per_us) {
        self->probe_shift = 0;
        self->next_probe = 0;
    } else if (self->next_probe) {
        probe_less(self);
    }
    self->stole_at = 0;
}

static job *steal_from(worker *self, worker *victim) {
    trace_outcome result = OUTCOME_EMPTY;
    job *item = NULL;
    if (deque_shows_work(&victim->jobs)) {
        deque_loot loot;
        result = deque_steal(&victim->jobs, self->index, DEQUE_BATCH, &loot);
        record_clock(self->trace);
        if (result == OUTCOME_FOUND)
            item = keep_loot(self, victim, &loot);
        if (!item)
            probe_less(self);
        else if (loot.count == 1)
            self->stole_at = self->trace->now;
        else
            self->next_probe = self->probe_shift = 0;
        if (loot.published)
            sleep_new_work(self->pool, self->trace);
    }
    if (!item && self->pool->has_tasks && worker_offers_task(victim))
        item = take_new_task(victim);
    if (item)
        TRACE(self->trace, find_work, SOURCE_STEAL, victim->index, OUTCOME_FOUND);
    else
        TRACE_STEP(self->trace, find_work, SOURCE_STEAL, victim->index, result);
    self->trace->steals += item != NULL;
    return item;
}

/* The caller's deque is empty. */
__attribute__((noinline)) static job *steal(worker *self, trace_source *source) {
    unsigned threads = self->pool->threads;
    if (self->stole_at)
        judge_steal(self);
    if (threads == 1 || self->trace->now < self->next_probe)
        return NULL;
    schedule_probe(self);
    self->probe_shift -= self->probe_shift > 0 && self->random >> 31;
    self->random = self->random * 1664525 + 1013904223;
    unsigned victim = (unsigned)((uint64_t)self->random * threads >> 32);
    *source = SOURCE_STEAL;
    for (unsigned tried = 0; tried < threads; tried++) {
        job *item = victim != self->index ? steal_from(self, &self->pool->workers[victim]) : NULL;
        if (item)
            return item;
        victim = victim + 1 < threads ? victim + 1 : 0;
    }
    return NULL;
}

__attribute__((noinline)) static job *find_isolated_work(worker *self, bool local_only,
                                                         trace_source *source) {
    job *item = pop_local(self);
    if (item && item->isolation != self->isolation) {
        /* It is from before the isolation, and so is everything under it. */
        self->trace->jobs_popped -= item->kind != JOB_JOIN;
        worker_unpop(self, item);
        item = NULL;
    }
    if (searched(self, item, SOURCE_LOCAL, source) || local_only)
        return item;
    return searched(self, injector_take_isolated(self->pool, self->isolation), SOURCE_INJECTOR,
                    source);
}

enum {
    TURN_DRIVER,
    TURN_READY_TASKS,
    TURN_INJECTOR,
    TURN_STEAL
};

/* Each source that the usual order could starve gets a turn, one piece of work for each call. */
__attribute__((noinline)) static job *take_turn(worker *self, trace_source *source) {
    job *item = NULL;
    if (self->turn == TURN_DRIVER) {
        self->next_poll = self->trace->now + TURN_MS * ticks.per_ms;
        if (driver_is_serving(&self->driver)) {
            worker_return_credit(self); /* a timer's callback may take long */
            driver_poll(&self->driver);
        }
        if (self->idle.active || self->steps_left > TURN_STEPS - TURN_MIN_STEPS)
            return NULL;
        bool passed_over = !deque_is_empty(&self->jobs) || share_queue_is_ready(&self->shares) ||
                           job_queue_length(&self->new_tasks);
        self->turn_tasks = passed_over ? TURN_STEPS : 0;
        self->steps_left = 0;
        self->turn = TURN_READY_TASKS;
    }
    if (self->turn == TURN_READY_TASKS) {
        if (self->turn_tasks > 0 && (item = take_ready_task(self))) {
            self->turn_tasks--;
            return searched(self, item, SOURCE_TASK, source);
        }
        self->turn = TURN_INJECTOR;
        if ((item = take_new_task(self)))
            return searched(self, item, SOURCE_TASK, source);
    }
    if (self->turn == TURN_INJECTOR) {
        self->turn = TURN_STEAL;
        if (searched(self, item = take_injected(self), SOURCE_INJECTOR, source))
            return item;
    }
    worker_restart_turn(self);
    return !deque_is_empty(&self->jobs) ? NULL : steal(self, source);
}

job *find_work(worker *self, bool local_only, trace_source *source) {
    job *item;
    if (unlikely(self->isolation))
        return find_isolated_work(self, local_only, source);
    if (unlikely(worker_turn_is_due(self)) && !local_only && (item = take_turn(self, source)))
        return item;
    if ((item = searched(self, pop_local(self), SOURCE_LOCAL, source)) ||
        (item = searched(self, take_share(self), SOURCE_BROADCAST, source)) || local_only ||
        (item = searched(self, take_task(self), SOURCE_TASK, source)) ||
        (item = steal(self, source)) ||
        (item = searched(self, take_injected(self), SOURCE_INJECTOR, source)))
        self->steps_left -= self->steps_left > 0;
    return item;
}
