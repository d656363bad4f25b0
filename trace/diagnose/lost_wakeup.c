/* Sleepers that nobody is going to wake. trace/read/samples.h has the argument for a live process.
 * For a trace or a dead process, the record of the wake itself must show the step that is missing.
 */
#include "trace/diagnose/inquiry.h"

#include <inttypes.h>

/* Something that waits for a sleeper. */
typedef struct pending {
    int64_t since;
    trace_reason reason;
    uint64_t broadcast, task, function;
} pending;

/* A notify has cleared is_blocked, and the park has not ended since. */
static bool was_woken(const cap_thread *worker) {
    return worker->woken_at && worker->woken_at >= worker->sleepy_at &&
           worker->woken_at > worker->park_ended_at;
}

static bool has_settled(const capture *cap, int64_t since) {
    return since && since <= cap->process.settled_at;
}

static bool stays_parked(const capture *cap, const cap_thread *worker) {
    if (worker->phase != PHASE_BLOCKED || worker->parker != PARKER_PARKED || worker->isolated)
        return false;
    if (cap->process.status == STATUS_RUNNING)
        return slept_throughout(samples_of(cap, worker));
    return !was_woken(worker) || worker->unparked_at < worker->woken_at;
}

static lost_step step_lost(const capture *cap, const cap_thread *worker, const pending *work) {
    if (!has_settled(cap, work->since) || !stays_parked(cap, worker))
        return LOST_NOTHING;
    if (was_woken(worker))
        return has_settled(cap, worker->woken_at) ? LOST_UNPARK : LOST_NOTHING;
    switch (work->reason) {
    case REASON_TIMER:
        return LOST_TIMER;
    case REASON_NEW_WORK:
        return worker->looked_at > work->since ? LOST_LAST_LOOK : LOST_NOTIFY;
    case REASON_BROADCAST:
        return worker->notified_broadcast >= work->broadcast || worker->notified_at > work->since
                   ? LOST_LAST_LOOK
                   : LOST_NOTIFY;
    default:
        if (worker->notified_at >= work->since)
            return LOST_LAST_LOOK;
        return work->task ? LOST_TASK_WAKE : LOST_NOTIFY;
    }
}

lost_step share_lost_step(const capture *cap, const cap_thread *worker, uint64_t broadcast,
                          int64_t pushed) {
    return step_lost(
        cap, worker,
        &(pending){.since = pushed, .reason = REASON_BROADCAST, .broadcast = broadcast});
}

static phrase work_phrase(const inquiry *in, const pending *work) {
    switch (work->reason) {
    case REASON_BROADCAST:
        return phrase_of("its share of broadcast %" PRIu64, work->broadcast);
    case REASON_LATCH:
        return phrase_of("the result that %s waits for", function_phrase(in, work->function).text);
    case REASON_TASK:
        return work->task ? task_phrase(in, work->task) : phrase_of("a task");
    case REASON_TIMER:
        return phrase_of("a timer");
    default:
        return phrase_of("queued work");
    }
}

static const char *const what_went_wrong[LOST_STEPS] = {
    [LOST_NOTIFY] = "no notify followed the push",
    [LOST_LAST_LOOK] =
        "the notify found it awake, and its last look before parking missed the work",
    [LOST_UNPARK] = "the notify found it blocked, but the unpark never arrived",
    [LOST_TASK_WAKE] = "the wake never reached the worker",
    [LOST_TIMER] = "its park did not end when the timer was due",
};

static void advise(inquiry *in, finding *found, const cap_thread *thread) {
    say_advice(in, found, "%s%s",
               thread->bottom == BOTTOM_EPOLL && found->lost == LOST_UNPARK
                   ? "Check that the program closes no descriptors that it did not open. "
                   : "",
               advice_for(CAUSE_LOST_WAKEUP));
}

static void sort_chain(finding *found) {
    finding_step *steps = found->chain.items;
    for (size_t i = 1; i < found->chain.count; i++)
        for (size_t j = i; j > 0 && steps[j].from < steps[j - 1].from; j--) {
            finding_step step = steps[j];
            steps[j] = steps[j - 1];
            steps[j - 1] = step;
        }
}

static void tell_interleaving(inquiry *in, finding *found, const cap_thread *worker,
                              const pending *work) {
    const cap_broadcast *broadcast = capture_broadcast(in->cap, work->broadcast);
    lost_step lost = found->lost;
    bool notified =
        lost == LOST_UNPARK || (lost == LOST_LAST_LOOK && worker->notified_at >= work->since);
    uint32_t waker_tid = broadcast ? broadcast->caller_tid : notified ? worker->notified_by : 0;
    const cap_thread *waker = capture_thread(in->cap, waker_tid);
    say_step(in, found, worker, STEP("sleepy", worker->sleepy_at, worker->sleepy_at, false),
             "worker %u finds no work and gets sleepy", worker->worker);
    say_step(in, found, waker,
             STEP("push", work->since, work->since, lost == LOST_NOTIFY || lost == LOST_TASK_WAKE),
             "%s %s%s", work_phrase(in, work).text,
             work->reason == REASON_TIMER       ? "falls due"
             : work->reason == REASON_BROADCAST ? "is pushed"
                                                : "becomes ready",
             lost == LOST_NOTIFY || lost == LOST_TASK_WAKE ? ", and no notify follows" : "");
    int64_t notified_at = lost == LOST_UNPARK ? worker->woken_at : worker->notified_at;
    if (notified)
        say_step(in, found, waker, STEP("notify", notified_at, notified_at, lost == LOST_UNPARK),
                 "the notify finds worker %u %s", worker->worker,
                 lost != LOST_UNPARK ? "awake, and does nothing"
                 : worker->unparked_at < worker->woken_at
                     ? "blocked, but no unpark follows"
                     : "blocked, but the unpark has no effect");
    say_step(in, found, worker,
             STEP("last_look", worker->looked_at, worker->looked_at, lost == LOST_LAST_LOOK),
             "worker %u publishes is_blocked, and its last look sees nothing", worker->worker);
    say_step(in, found, worker, STEP("park", worker->parked_at, found->to, lost == LOST_TIMER),
             "worker %u parks in %s", worker->worker, trace_bottom_name(worker->bottom));
    sort_chain(found);
}

static finding *report(inquiry *in, const cap_thread *thread, const pending *work, lost_step lost,
                       int64_t ended) {
    return inquiry_report(in,
                          (finding){.kind = FINDING_LOST_WAKEUP,
                                    .cause = CAUSE_LOST_WAKEUP,
                                    .lost = lost,
                                    .open = !ended,
                                    .from = work->since,
                                    .to = ended,
                                    .pool = thread->pool,
                                    .worker = thread->worker,
                                    .tid = thread->tid,
                                    .function = work->function,
                                    .broadcast = work->broadcast,
                                    .task = work->task},
                          0, 0);
}

static bool examine(inquiry *in, const cap_thread *worker, pending work) {
    lost_step lost =
        in->frozen || is_overdue(in, work.since) ? step_lost(in->cap, worker, &work) : LOST_NOTHING;
    finding *found = lost ? report(in, worker, &work, lost, 0) : NULL;
    if (!found)
        return lost != LOST_NOTHING;
    say_summary(in, found, "%s is asleep, though %s has waited for it since %s (%s): %s.",
                thread_phrase(in, worker).text, work_phrase(in, &work).text,
                time_phrase(in, work.since).text, LASTING(found->to - found->from),
                what_went_wrong[lost]);
    if (work.broadcast && work.function)
        say_evidence(in, found, "the broadcast is of %s.", function_phrase(in, work.function).text);
    say_evidence(in, found, "no thread is between a push and its wake.");
    say_samples(in, found, worker);
    advise(in, found, worker);
    tell_interleaving(in, found, worker, &work);
    return true;
}

/* A full trace also shows a share that was slept through until something else woke the worker. */
static void examine_past_share(inquiry *in, const cap_thread *worker, const cap_share *share,
                               const pending *work) {
    finding *found =
        share->slept_through && share->awake - share->pushed >= in->options.threshold_ns
            ? report(in, worker, work, LOST_LAST_LOOK, share->awake)
            : NULL;
    if (!found)
        return;
    say_summary(in, found, "%s slept for %s at %s while %s waited for it: %s.",
                thread_phrase(in, worker).text, LASTING(found->to - found->from),
                time_phrase(in, found->from).text, work_phrase(in, work).text,
                what_went_wrong[LOST_LAST_LOOK]);
    say_evidence(in, found, "the share ran only when something else ended the park.");
    advise(in, found, worker);
    say_step(in, found, worker, STEP("park", share->notified, share->awake, true),
             "worker %u misses the share in its last look, and parks", worker->worker);
}

static void examine_shares(inquiry *in) {
    CAP_EACH(broadcast, in->cap->broadcasts)
        for (unsigned i = 0; i < broadcast->share_count; i++) {
            const cap_share *share = &in->cap->shares.items[broadcast->first_share + i];
            bool waiting = !share->started && !share->ended;
            const cap_thread *worker = waiting || share->slept_through
                                           ? inquiry_worker(in, broadcast->pool, share->worker)
                                           : NULL;
            pending work = {share->pushed, REASON_BROADCAST, broadcast->id, 0, broadcast->function};
            if (worker && waiting)
                examine(in, worker, work);
            else if (worker)
                examine_past_share(in, worker, share, &work);
        }
}

/* A worker that keeps waking for other reasons still cannot see a wake that never reached it. Its
 * last look must be later than the first sample, by which time every wake had settled. */
static void examine_unseen_task(inquiry *in, const cap_thread *worker, const pending *work) {
    const cap_sample *pair = samples_of(in->cap, worker);
    if (!pair || !has_settled(in->cap, work->since) || !is_overdue(in, work->since) ||
        worker->phase != PHASE_BLOCKED || worker->isolated || worker->looked_at <= pair[0].at)
        return;
    finding *found = report(in, worker, work, LOST_TASK_WAKE, 0);
    if (!found)
        return;
    say_summary(in, found, "%s on %s is asleep, though it was woken at %s (%s ago): %s.",
                task_phrase(in, work->task).text, thread_phrase(in, worker).text,
                time_phrase(in, work->since).text, LASTING(found->to - found->from),
                what_went_wrong[LOST_TASK_WAKE]);
    say_evidence(in, found,
                 "no wake is in flight, and the worker has since looked and seen nothing.");
    advise(in, found, worker);
    tell_interleaving(in, found, worker, work);
}

/* A task that has not started is left out: it is on record a moment before it is queued. */
static void examine_tasks(inquiry *in) {
    CAP_EACH(task, in->cap->tasks) {
        pending work = {task->state == CAP_TASK_READY ? task->since : task->over_at, REASON_TASK, 0,
                        task->id, task->function};
        const cap_thread *worker = work.since ? inquiry_worker(in, task->pool, task->worker) : NULL;
        if (worker && !examine(in, worker, work) && task->state == CAP_TASK_WAITING)
            examine_unseen_task(in, worker, &work);
    }
}

/* Injected work may rightly wait while any worker is searching, or is on its way to. */
static void examine_injector(inquiry *in, const cap_pool *pool) {
    const cap_thread *sleeper = NULL;
    for (unsigned i = 0; i < pool->threads; i++) {
        const cap_thread *worker = inquiry_worker(in, pool->id, i);
        if (worker && stays_parked(in->cap, worker))
            sleeper = !sleeper || (was_woken(worker) && !was_woken(sleeper)) ? worker : sleeper;
        else if (!worker || worker->phase != PHASE_RUNNING || !holding_job(in->cap, worker) ||
                 worker->held_since > in->cap->process.settled_at)
            return;
    }
    if (sleeper)
        examine(in, sleeper, (pending){.since = pool->queued_since, .reason = REASON_NEW_WORK});
}

/* A plain thread, or a job that blocks its worker, sleeps on its latch itself. */
static void examine_latch(inquiry *in, const cap_thread *thread) {
    const cap_frame *wait = top_frame(in->cap, thread), *job = job_at(in->cap, thread, wait);
    if (!wait || !wait->over_at || thread->exited || thread->frame_count == CAP_MAX_FRAMES)
        return;
    pending work = {wait->over_at, REASON_LATCH, 0, 0, job ? job->function : 0};
    if (thread->pool && thread->phase != PHASE_RUNNING) {
        examine(in, thread, work);
        return;
    }
    if (!is_overdue(in, work.since) || !has_settled(in->cap, work.since) ||
        (thread->pool && wait_takes_work(wait->wait)) ||
        !slept_throughout(samples_of(in->cap, thread)))
        return;
    finding *found = report(in, thread, &work, LOST_UNPARK, 0);
    if (!found)
        return;
    say_summary(in, found, "%s is asleep, though its wait for %s ended at %s (%s ago).",
                thread_phrase(in, thread).text, wait_phrase(in, wait->wait, wait->id).text,
                time_phrase(in, work.since).text, LASTING(found->to - found->from));
    say_samples(in, found, thread);
    say_advice(in, found, "It may be blocked in a signal handler; its stack will tell. If not: %s",
               advice_for(CAUSE_LOST_WAKEUP));
    say_step(in, found, thread, STEP("wait", wait->since, found->to, true), "the wait begins");
}

static bool is_reported(const inquiry *in, const cap_thread *worker) {
    CAP_EACH(found, in->result->findings)
        if (found->kind == FINDING_LOST_WAKEUP && found->open && found->pool == worker->pool &&
            found->lost == LOST_UNPARK)
            return true;
    return false;
}

void find_lost_wakeups(inquiry *in) {
    examine_shares(in);
    examine_tasks(in);
    CAP_EACH(pool, in->cap->pools)
        if (pool->queued)
            examine_injector(in, pool);
    CAP_EACH(thread, in->cap->threads)
        examine_latch(in, thread);
    CAP_EACH(each, in->workers) {
        const cap_thread *worker = *each;
        /* A hypervisor can hold a timer back for a good while. */
        if (worker->next_timer < in->now - LONG_NS && samples_of(in->cap, worker))
            examine(in, worker, (pending){.since = worker->next_timer, .reason = REASON_TIMER});
        if (was_woken(worker) && !is_reported(in, worker))
            examine(in, worker, (pending){.since = worker->woken_at, .reason = REASON_NEW_WORK});
    }
}
