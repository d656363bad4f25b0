/* The sleeper's side of the protocol. wake.c has the waker's. */
#include "runtime/sched/sleep.h"

#include "runtime/sched/counters.h"
#include "runtime/sched/job_memory.h"
#include "runtime/sched/pool.h"

/* Work for anyone, outside this worker's own queues. */
static trace_sight look_for_shared_work(const worker *self) {
    const rouse_pool *pool = self->pool;
    if (job_queue_length(&pool->injector.queue))
        return SIGHT_INJECTOR;
    bool has_tasks = pool->has_tasks;
    for (const worker *other = pool->workers; other < pool->workers + pool->threads; other++) {
        if (other != self && deque_shows_work(&other->jobs))
            return SIGHT_DEQUE;
        if (other != self && has_tasks && worker_offers_task(other))
            return SIGHT_TASK;
    }
    return SIGHT_NOTHING;
}

static trace_sight last_look(worker *self) {
    if (latch_is_set(self->awaited))
        return SIGHT_LATCH;
    if (self->isolation)
        return injector_has_isolated(self->pool, self->isolation) ? SIGHT_INJECTOR : SIGHT_NOTHING;
    if (share_queue_is_ready(&self->shares) && !fault_is_on(ROUSE_FAULT_LAST_LOOK, self->index))
        return SIGHT_BROADCAST;
    if (self->ready.head || self->inbox || job_queue_length(&self->new_tasks))
        return SIGHT_TASK;
    if (driver_has_mail(&self->driver))
        return SIGHT_TIMER;
    if (!deque_is_empty(&self->jobs)) /* a park hook may have spawned */
        return SIGHT_DEQUE;
    return look_for_shared_work(self);
}

static void start_looking(worker *self) {
    idle_state *idle = &self->idle;
    rouse_pool *pool = self->pool;
    idle->searches = 0;
    idle->searching_since = self->trace->now;
    record_phase(self->trace, PHASE_SEARCHING);
    if (self->isolation)
        return;
    if (pool->has_tasks && !idle->advertised) {
        idle->advertised = true;
        /* Needs no order: a spawner that misses it announces its task to everyone. */
        atomic_store_explicit(&self->is_idle, true, memory_order_relaxed);
    }
    /* A searcher is counted only to spare sleepers a wake, so without any the word stays cold. */
    if (!idle->counted && counters_sleeping(pool->counters) > 0) {
        idle->counted = true;
        pool->counters += COUNTERS_SEARCHER;
    }
}

static void record_searches(worker *self) {
    idle_state *idle = &self->idle;
    if (idle->searches)
        record_to_ring(self->trace, EVENT_searches,
                       EVENT(searches, idle->searching_since, idle->searches));
    idle->searches = 0;
}

/* A spawner's task, or the rest of a stolen batch, may have been posted in this worker's queues. */
static bool has_work_for_others(const worker *self) {
    return job_queue_length(&self->new_tasks) || !deque_is_empty(&self->jobs);
}

static void stop_looking(worker *self) {
    idle_state *idle = &self->idle;
    rouse_pool *pool = self->pool;
    bool work_remains = false;
    record_searches(self);
    record_waking(self->trace);
    record_phase(self->trace, PHASE_RUNNING);
    if (idle->advertised) {
        /* Thieves left this worker's new tasks alone while it was idle. */
        idle->advertised = false;
        atomic_exchange(&self->is_idle, false);
        fence_after_swap(); /* is_idle before the queue; pairs with the fence in task_announce. */
        work_remains = job_queue_length(&self->new_tasks);
    }
    if (idle->counted) {
        /* Posters that saw this searcher woke nobody, so the last one to leave answers for them. */
        idle->counted = false;
        pause_point(ROUSE_POINT_STOP_SEARCHING, self->index);
        uint64_t counters =
            atomic_fetch_sub(&pool->counters, COUNTERS_SEARCHER) - COUNTERS_SEARCHER;
        fence_after_swap(); /* The count before the look; pairs with the fence in sleep_new_work. */
        work_remains |= counters_need_wake(counters) &&
                        (look_for_shared_work(self) || has_work_for_others(self));
    }
    if (work_remains)
        sleep_new_work(pool, self->trace);
    record_woke(self->trace);
}

__attribute__((noinline)) void sleep_work_found(worker *self) {
    idle_state *idle = &self->idle;
    if (!idle->active)
        return;
    idle->active = false;
    idle->sleepy = false;
    spin_learn(&idle->spinning, idle->habit, self->trace->now);
    stop_looking(self);
    worker_restart_turn(self);
    if (unlikely(idle->owes_unpark_hook)) {
        idle->owes_unpark_hook = false;
        worker_run_hook(self, self->pool->config.on_thread_unpark);
    }
}

/* Makes the JEC even, so that the next poster changes it. */
static void get_sleepy(worker *self) {
    uint64_t counters = self->isolation ? self->pool->counters : counters_flip_jec(self->pool, 1);
    rec_thread *trace = self->trace;
    self->idle.sleepy = true;
    self->idle.jec = counters_jec(counters);
    self->next_probe = 0;
    record_searches(self);
    trace->sleepy_at = trace->now;
    record_phase(trace, PHASE_SLEEPY);
    TRACE(trace, sleepy, counters_jec(counters), (uint64_t)counters_searching(counters),
          counters_sleeping(counters));
}

/* Joins the sleepers, unless work was posted since this worker got sleepy. */
static bool join_sleepers(worker *self, uint64_t *counters) {
    uint64_t change = COUNTERS_SLEEPER - (self->idle.counted ? COUNTERS_SEARCHER : 0);
    *counters = self->pool->counters;
    if (self->isolation)
        return true;
    do {
        if (counters_jec(*counters) != self->idle.jec)
            return false;
    } while (!atomic_compare_exchange_weak(&self->pool->counters, counters, *counters + change));
    *counters += change;
    self->idle.counted = false;
    return true;
}

/* Whoever clears is_blocked takes the worker off the sleepers. Returns false if a waker did. */
static bool leave_sleepers(worker *self, bool as_searcher) {
    bool by_itself = atomic_exchange(&self->is_blocked, WORKER_AWAKE) != WORKER_AWAKE;
    if (self->isolation)
        return by_itself;
    self->idle.counted = as_searcher || !by_itself;
    if (by_itself)
        self->pool->counters += (as_searcher ? COUNTERS_SEARCHER : 0) - COUNTERS_SLEEPER;
    return by_itself;
}

static void park(worker *self, int64_t deadline) {
    record_phase(self->trace, PHASE_BLOCKED);
    pause_point(ROUSE_POINT_PARK, self->index);
    if (self->isolation) { /* the drivers' wakers are unrelated work too */
        futex_wait(&self->is_blocked, WORKER_BLOCKED_APART, deadline);
        record_clock(self->trace);
    } else {
        driver_park(&self->driver, deadline);
    }
}

/* Returns why the sleep ended or was called off. */
static trace_sight block(worker *self, int64_t deadline, bool *parked) {
    rec_thread *trace = self->trace;
    uint64_t counters;
    if (!join_sleepers(self, &counters))
        return SIGHT_JEC;
    atomic_exchange(&self->is_blocked, self->isolation ? WORKER_BLOCKED_APART : WORKER_BLOCKED);
    fence_after_swap(); /* is_blocked before the last look; pairs with the fence in every waker. */
    pause_point(ROUSE_POINT_LAST_LOOK, self->index);
    trace->looked_at = record_clock(trace);
    trace_sight saw = last_look(self);
    trace->saw = (uint8_t)saw;
    TRACE(trace, blocked, counters_jec(counters), (uint64_t)counters_searching(counters),
          counters_sleeping(counters), saw);
    *parked = saw == SIGHT_NOTHING;
    if (*parked)
        park(self, deadline);
    /* Having seen work, it counts as a searcher, and so passes on what it does not take. */
    bool by_itself = leave_sleepers(self, !*parked);
    if (!*parked)
        return saw;
    if (by_itself)
        return SIGHT_DRIVER;
    uint64_t woken_at = RECORD_GET(trace->marks.woken_at);
    if (woken_at >= trace->sleepy_at)
        record_duration(&trace->wake_latency, record_elapsed(woken_at, trace->now));
    return SIGHT_NOTIFIED;
}

static void run_park_hook(worker *self, void (*hook)(void *, unsigned), trace_phase after) {
    if (!hook || self->isolation)
        return;
    self->idle.active = false;
    stop_looking(self);
    worker_run_hook(self, hook);
    self->idle.active = true;
    start_looking(self);
    record_phase(self->trace, after);
}

static void fall_asleep(worker *self, int64_t deadline) {
    const rouse_pool_config *config = &self->pool->config;
    latch *awaited = self->awaited;
    bool parked = false;
    trace_sight why = SIGHT_LATCH;
    self->idle.sleepy = false;
    job_memory_settle();
    if (!self->isolation)
        deque_trim(&self->jobs);
    if (stack_trim(&self->pool->stacks)) {
        record_clock(self->trace);
        start_looking(self);
        return;
    }
    run_park_hook(self, config->on_thread_park, PHASE_SLEEPY);
    worker_ask_for_date(self);
    pause_point(ROUSE_POINT_SLEEPY, self->index);
    if (latch_fall_asleep(awaited)) {
        why = block(self, deadline, &parked);
        latch_wake_up(awaited);
    }
    TRACE(self->trace, awake, why);
    start_looking(self);
    self->next_probe = 0;
    self->idle.missed_work = why != SIGHT_DRIVER;
    /* The hook waits for one search, or this worker would pass on the job that woke it. */
    self->idle.owes_unpark_hook = config->on_thread_unpark && !self->isolation;
    if (parked && !self->isolation)
        driver_dispatch(&self->driver);
    else if (why == SIGHT_TIMER)
        driver_poll(&self->driver);
}

static void begin_spinning(worker *self) {
    idle_state *idle = &self->idle;
    /* A paused clock advances only in a park. */
    bool may_spin = !self->pool->config.disable_spinning && !driver_is_paused(&self->driver);
    idle->missed_work = false;
    spin_begin(&idle->spinning, *idle->habit, may_spin, self->trace->now);
}

static void begin_idling(worker *self) {
    idle_state *idle = &self->idle;
    idle->active = true;
    idle->habit = self->awaited == &self->terminate ? &idle->idle_habit : &idle->result_habit;
    begin_spinning(self);
    start_looking(self);
}

__attribute__((noinline)) void sleep_no_work_found(worker *self, int64_t deadline) {
    idle_state *idle = &self->idle;
    if (!idle->active)
        begin_idling(self);
    if (unlikely(idle->owes_unpark_hook)) {
        idle->owes_unpark_hook = false;
        run_park_hook(self, self->pool->config.on_thread_unpark, PHASE_SEARCHING);
    }
    if (idle->sleepy) {
        fall_asleep(self, deadline);
        return;
    }
    /* Work came and went. Sleeping again at once would make each of its like pay for a wake. */
    if (unlikely(idle->missed_work)) {
        spin_learn(&idle->spinning, idle->habit, self->trace->now);
        begin_spinning(self);
    }
    idle->searches++;
    if (!spin_once(&idle->spinning, &self->trace->now))
        get_sleepy(self);
    else if (driver_is_serving(&self->driver) && !self->isolation)
        driver_poll(&self->driver);
}
