/* The event catalogue. The tracepoints, the recorder's encoding, the readers' decoding and the
 * table in the docs all derive from TRACE_EVENTS.
 *
 * Saved captures hold these numbers, so events and enum values are only ever appended. */
#ifndef ROUSE_TRACE_EVENTS_H
#define ROUSE_TRACE_EVENTS_H

#include <stdint.h>

/* One event. The catalogue gives the slots a to e their names. */
typedef struct trace_event {
    uint64_t time; /* ticks in the recorder, monotonic nanoseconds in a capture */
    uint64_t a;
    uint64_t b;
    uint32_t c;
    uint16_t d;
    uint8_t e;
    uint8_t kind;
} trace_event;

/* The value of a worker index where there is no worker. */
#define TRACE_NO_WORKER 0xffff

/* clang-format off */
#define TRACE_ENUM_phase(V) \
    V(PHASE_RUNNING, running) V(PHASE_SEARCHING, searching) V(PHASE_SLEEPY, sleepy) \
    V(PHASE_BLOCKED, blocked) V(PHASE_AWAY, away)
#define TRACE_ENUM_source(V) \
    V(SOURCE_LOCAL, local) V(SOURCE_BROADCAST, broadcast) V(SOURCE_TASK, task) \
    V(SOURCE_STEAL, steal) V(SOURCE_INJECTOR, injector) V(SOURCE_INLINE, inline)
#define TRACE_ENUM_outcome(V) \
    V(OUTCOME_FOUND, found) V(OUTCOME_EMPTY, empty) V(OUTCOME_RETRY, retry)
/* A job's id is the object of the wait that it holds up: the job's address for a join or an
 * install, the scope's address, the broadcast's id, the task's id. Otherwise it is 0. */
#define TRACE_ENUM_job(V) \
    V(JOB_SPAWN, spawn) V(JOB_JOIN, join) V(JOB_INSTALL, install) V(JOB_SCOPE, scope) \
    V(JOB_LOOP, loop) V(JOB_SHARE, share) V(JOB_TASK, task) V(JOB_TIMER, timer) \
    V(JOB_BLOCKING, blocking) V(JOB_HOOK, hook)
/* Waits from join to blocking are for work, which is always awaited once it has started. */
#define TRACE_ENUM_wait(V) \
    V(WAIT_NONE, none) V(WAIT_JOIN, join) V(WAIT_SCOPE, scope) V(WAIT_INSTALL, install) \
    V(WAIT_BROADCAST, broadcast) V(WAIT_BLOCKING, blocking) V(WAIT_TASK, task) \
    V(WAIT_GROUP, group) V(WAIT_SLEEP, sleep) V(WAIT_READ, read) V(WAIT_WRITE, write) \
    V(WAIT_SEND, send) V(WAIT_RECV, recv) V(WAIT_MUTEX, mutex) V(WAIT_SEMAPHORE, semaphore) \
    V(WAIT_NOTIFY, notify) V(WAIT_SIGNAL, signal) V(WAIT_PROCESS, process) \
    V(WAIT_TIMER, timer) V(WAIT_SHUTDOWN, shutdown)
#define TRACE_ENUM_reason(V) \
    V(REASON_BROADCAST, broadcast) V(REASON_LATCH, latch) V(REASON_TASK, task) \
    V(REASON_TIMER, timer) V(REASON_NEW_WORK, new_work) V(REASON_SHUTDOWN, shutdown)
/* What a last look saw, or why a sleep ended. */
#define TRACE_ENUM_sight(V) \
    V(SIGHT_NOTHING, nothing) V(SIGHT_LATCH, latch) V(SIGHT_BROADCAST, broadcast) \
    V(SIGHT_TASK, task) V(SIGHT_TIMER, timer) V(SIGHT_INJECTOR, injector) V(SIGHT_DEQUE, deque) \
    V(SIGHT_JEC, jec) V(SIGHT_NOTIFIED, notified) V(SIGHT_DRIVER, driver)
#define TRACE_ENUM_bottom(V) V(BOTTOM_FUTEX, futex) V(BOTTOM_EPOLL, epoll)
#define TRACE_ENUM_parker(V) \
    V(PARKER_EMPTY, empty) V(PARKER_PARKED, parked) V(PARKER_NOTIFIED, notified)
#define TRACE_ENUM_ended(V) \
    V(ENDED_UNPARK, unpark) V(ENDED_TIMEOUT, timeout) V(ENDED_IO, io) V(ENDED_SIGNAL, signal) \
    V(ENDED_SPURIOUS, spurious)
#define TRACE_ENUM_bound(V) V(BOUND_UNKNOWN, unknown) V(BOUND_EXACT, exact) V(BOUND_AT_MOST, at_most)

#define TRACE_ENUMS(N) \
    N(phase) N(source) N(outcome) N(job) N(wait) N(reason) N(sight) N(bottom) N(parker) N(ended) \
    N(bound)

/* E(name, level, fields, text). A field is F(slot, type, name), whose type is one of
 *   num, signed   a number
 *   addr          an address that is only an identity
 *   func          the address of a function
 *   time          an instant, in the unit of trace_event.time
 *   deadline      monotonic nanoseconds in every source; INT64_MAX for none
 *   name          an index into the table of names; 0 for none
 * or N(slot, enum, name).
 *
 * The level is LTTng's log level: ALERT for trouble, COARSE for broadcasts and sleep, FINE for
 * each job and wait, STEP for each step of a search. FOLD events exist only in the recorder, where
 * they stand for runs of FINE and STEP events. */
#define TRACE_EVENTS(E, F, N) \
    E(find_work, STEP, N(e, source, source) F(d, num, victim) N(c, outcome, outcome), \
      "One step of a worker's search") \
    E(searches, FOLD, F(b, time, began) F(c, num, count), \
      "A run of searches that found nothing") \
    E(broadcast_begin, COARSE, \
      F(a, num, broadcast) F(b, func, function) F(c, num, pool) F(d, num, threads) \
      F(e, num, detached), \
      "A broadcast starts") \
    E(broadcast_push, COARSE, F(a, num, broadcast) F(c, num, pool) F(d, num, target), \
      "A share is queued for one worker") \
    E(broadcast_withdraw, COARSE, F(a, num, broadcast) F(c, num, pool) F(d, num, target), \
      "A share that missed its deadline is taken back") \
    E(broadcast_end, COARSE, \
      F(a, num, broadcast) F(b, signed, status) F(c, num, pool) F(d, num, last), \
      "The last share is over") \
    E(slow_broadcast, ALERT, F(a, num, broadcast) F(c, num, pool) F(d, num, pending), \
      "A caller is still waiting as the threshold passes") \
    E(notify_worker_latch_is_set, COARSE, \
      F(a, num, broadcast) F(c, num, pool) F(d, num, target) N(b, reason, reason) \
      F(e, num, was_blocked), \
      "One worker is told of work; nothing happens unless it was blocked") \
    E(sleepy, COARSE, F(a, num, jec) F(b, signed, searching) F(d, num, sleeping), \
      "A worker means to sleep after one more search") \
    E(blocked, COARSE, \
      F(a, num, jec) F(b, signed, searching) F(d, num, sleeping) N(e, sight, saw), \
      "A worker has published is_blocked and taken its last look") \
    E(awake, COARSE, N(e, sight, why), \
      "A sleep ends or is called off") \
    E(park, COARSE, F(a, signed, timeout_ns) N(e, bottom, bottom) N(d, parker, previous), \
      "A worker parks; the timeout is -1 for none") \
    E(park_end, COARSE, N(e, ended, ended) F(c, num, events), \
      "A park returns") \
    E(unpark, COARSE, F(c, num, pool) F(d, num, target) N(e, parker, previous), \
      "This thread unparks a worker") \
    E(inject, FINE, F(a, func, function) F(b, addr, id) F(c, num, pool) N(e, job, job), \
      "A job enters the injector") \
    E(job_push, STEP, F(a, func, function) F(b, addr, id) N(e, job, job), \
      "A spawned job enters this worker's deque") \
    E(job_begin, FINE, \
      F(a, func, function) F(b, addr, id) F(c, name, name) N(d, source, source) N(e, job, job), \
      "A job, a share or one step of a task starts") \
    E(job_end, FINE, F(a, func, function) F(b, addr, id) N(e, job, job), \
      "It ends") \
    E(jobs, FOLD, \
      F(a, func, function) F(b, time, began) F(c, num, count) N(d, source, source) \
      N(e, job, job), \
      "A run of tiny jobs or task steps of one function") \
    E(job_failed, ALERT, F(a, func, function) F(b, signed, status) F(c, num, pool), \
      "Detached work failed") \
    E(wait_begin, FINE, F(a, addr, object) F(b, deadline, deadline) N(e, wait, wait), \
      "A job or a plain thread starts to wait") \
    E(wait_end, FINE, F(a, addr, object) N(e, wait, wait), \
      "It goes on") \
    E(latch_set, FINE, F(a, addr, object) F(c, num, waiter_tid) N(e, wait, wait), \
      "This thread ends the wait of a thread that is asleep or busy with other work") \
    E(task_spawn, FINE, \
      F(a, num, task) F(b, func, function) F(c, name, name) F(d, num, target), \
      "A task is accepted") \
    E(task_wait, FINE, F(a, num, task) F(b, addr, object) F(d, num, timed) N(e, wait, wait), \
      "A task suspends") \
    E(task_wake, FINE, F(a, num, task) F(c, num, pool) F(d, num, target), \
      "This thread wakes a task") \
    E(task_end, FINE, F(a, num, task) F(b, signed, status), \
      "A task returns") \
    E(mutex_holder, FINE, F(a, addr, mutex) F(b, num, task) F(c, num, holder_tid), \
      "A mutex has a new holder, or none") \
    E(timer_set, STEP, F(a, addr, timer) F(b, deadline, deadline), \
      "A timer enters this worker's wheel") \
    E(timers_fired, FINE, F(c, num, count) F(a, num, late_ns), \
      "Due timers fire") \
    E(io_ready, STEP, F(c, num, fd) F(a, num, events), \
      "A descriptor is ready") \
    E(signal_received, COARSE, F(c, num, number), \
      "A signal reaches its listeners") \
    E(process_spawn, COARSE, F(c, num, child), \
      "A child process starts") \
    E(process_exit, COARSE, F(c, num, child) F(a, signed, status) F(e, num, orphan), \
      "A child process is reaped") \
    E(span_begin, COARSE, F(c, name, name) F(a, num, task), \
      "A span of the user's own starts") \
    E(span_end, COARSE, F(c, name, name) F(a, num, task), \
      "It ends") \
    E(mark, COARSE, F(c, name, name) F(a, num, task) F(b, signed, value), \
      "An instant of the user's own") \
    E(cpu_usage, ALERT, \
      F(a, num, span_ns) F(b, num, cpu_ns) F(c, num, runqueue_us) N(e, bound, runqueue_is) \
      F(d, num, slept), \
      "How this thread spent the time just past, after something slow")

#define TRACE_VALUE(constant, label) constant,
#define TRACE_DECLARE(name) typedef enum { TRACE_ENUM_##name(TRACE_VALUE) } trace_##name;
TRACE_ENUMS(TRACE_DECLARE)
#undef TRACE_DECLARE
#undef TRACE_VALUE

#define TRACE_KIND(name, level, fields, text) EVENT_##name,
typedef enum { EVENT_NONE, TRACE_EVENTS(TRACE_KIND, , ) EVENT_KINDS } trace_kind;
#undef TRACE_KIND
/* clang-format on */

#endif
