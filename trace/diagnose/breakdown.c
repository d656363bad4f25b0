/* Where each worker's time went in one broadcast, and why. */
#include "trace/diagnose/inquiry.h"

#define MOST_EVENTS_SCANNED 4096

static bool is_later_than(const cap_share *a, const cap_share *b) {
    if (a->ended || b->ended)
        return b->ended && (!a->ended || a->ended > b->ended);
    return b->started && (!a->started || a->started > b->started);
}

/* Of two workers that have not started, one that is only slow to wake is not the story. */
static int64_t stuck_since(const capture *cap, const cap_broadcast *broadcast,
                           const cap_share *share) {
    const cap_thread *worker = capture_worker(cap, broadcast->pool, share->worker);
    return worker && holding_job(cap, worker) ? worker->held_since : INT64_MAX;
}

const cap_share *critical_share(const capture *cap, const cap_broadcast *broadcast) {
    const cap_share *critical = NULL;
    for (unsigned i = 0; i < broadcast->share_count; i++) {
        const cap_share *share = &cap->shares.items[broadcast->first_share + i];
        if (!critical || is_later_than(share, critical))
            critical = share;
    }
    if (!critical || critical->started || critical->ended)
        return critical;
    int64_t longest = INT64_MAX;
    for (unsigned i = 0; i < broadcast->share_count; i++) {
        const cap_share *share = &cap->shares.items[broadcast->first_share + i];
        int64_t since =
            share->started || share->ended ? INT64_MAX : stuck_since(cap, broadcast, share);
        if (since < longest) {
            longest = since;
            critical = share;
        }
    }
    return critical;
}

/* Each boundary is kept between its neighbours, so the parts add up whatever the clocks did. */
static share_breakdown split(const cap_broadcast *broadcast, const cap_share *share, int64_t now) {
    int64_t began = broadcast->began, end = later(began, share->ended ? share->ended : now);
    int64_t started = share->started ? later(began, earlier(share->started, end)) : end;
    int64_t pushed = share->pushed ? later(began, earlier(share->pushed, started)) : started;
    int64_t notified = later(pushed, earlier(share->notified, started));
    int64_t awake = share->awake ? later(notified, earlier(share->awake, started))
                    : share->was_blocked && !share->started ? started
                                                            : notified;
    return (share_breakdown){.push_ns = pushed - began,
                             .notify_ns = notified - pushed,
                             .wakeup_ns = awake - notified,
                             .waiting_ns = started - awake,
                             .running_ns = end - started,
                             .worker = share->worker,
                             .started = share->started != 0,
                             .ended = share->ended != 0,
                             .withdrawn = share->withdrawn,
                             .was_blocked = share->was_blocked};
}

/* The note that covers most of [from, to]. A worker skips a note that the last one nearly covers.
 */
static const cap_delay *noted_delay(const capture *cap, const cap_broadcast *broadcast,
                                    const cap_share *share, delay_kind kind, int64_t from,
                                    int64_t to) {
    const cap_delay *delay =
        capture_delay(cap, broadcast->pool, share->worker, kind, from + (to - from) / 2);
    for (const cap_delay *next = delay; next && next->from <= to;
         next = capture_delay(cap, broadcast->pool, share->worker, kind, next->to)) {
        if (next->object == broadcast->id)
            return next;
        if (next->to > to)
            break;
        delay = next;
    }
    return delay && kind == DELAY_SHARE && delay->from < to ? delay : NULL;
}

/* A delay that was too short for a note may still be in the events. */
static cap_delay delay_from_events(const capture *cap, const cap_thread *worker, int64_t from,
                                   int64_t to) {
    cap_delay delay = {.from = from, .to = to};
    if (!worker || !worker->event_count)
        return delay;
    size_t end = capture_seek(cap, worker, to + 1);
    size_t first = end - worker->first_event > MOST_EVENTS_SCANNED ? end - MOST_EVENTS_SCANNED
                                                                   : worker->first_event;
    window_walk walk = {.from = (uint64_t)from, .cursor = (uint64_t)to};
    delay.window = window_finish(&walk, cap->events.items, UINT64_MAX, first, end, false);
    return delay;
}

/* A worker that was woken and did not run. If the kernel never saw it runnable, the wake itself
 * was held up, or the process was stopped. */
static finding_cause cause_of_slow_wake(const cap_share *share, const cap_delay *delay,
                                        int64_t wakeup_ns) {
    const cap_usage *usage = &delay->usage;
    if (!usage->to)
        return share->unparked ? CAUSE_NO_CPU : CAUSE_UNKNOWN;
    bool measured = usage->runqueue_least_ns == usage->runqueue_most_ns ||
                    usage->runqueue_most_ns < usage->to - usage->from - usage->cpu_ns;
    return measured && usage->runqueue_most_ns > wakeup_ns / 2 ? CAUSE_NO_CPU : CAUSE_UNKNOWN;
}

static void judge_handler(const capture *cap, const cap_broadcast *broadcast,
                          const cap_share *share, int64_t end, share_verdict *verdict) {
    const cap_delay *delay = noted_delay(cap, broadcast, share, DELAY_HANDLER, share->started, end);
    const cap_thread *worker =
        share->ended ? NULL : capture_worker(cap, broadcast->pool, share->worker);
    verdict->usage = delay ? delay->usage : worker ? worker->usage : (cap_usage){0};
    bool starved = cause_from_usage(&verdict->usage, share->started, end) == CAUSE_NO_CPU;
    verdict->blamed = (blame){.cause = starved ? CAUSE_NO_CPU : CAUSE_SLOW_HANDLER,
                              .function = broadcast->function,
                              .since = share->started,
                              .until = end};
}

static void judge_waiting_now(const capture *cap, const cap_broadcast *broadcast,
                              const cap_share *share, int64_t now, share_verdict *verdict) {
    const cap_thread *worker = capture_worker(cap, broadcast->pool, share->worker);
    if (!worker)
        return;
    const cap_frame *job = holding_job(cap, worker);
    verdict->lost = share_lost_step(cap, worker, broadcast->id, share->pushed);
    if (verdict->lost) {
        verdict->blamed.cause = CAUSE_LOST_WAKEUP;
    } else if (!job || now - worker->held_since > (now - share->pushed) / 2) {
        verdict->blamed = blame_holder(cap, worker, share->pushed, now);
        verdict->usage = job ? worker->usage : verdict->usage;
    } else if (job->job == JOB_SHARE) {
        verdict->blamed = blame_holder(cap, worker, share->pushed, now);
    } else if (job->source == SOURCE_LOCAL && worker->queued_since < (share->pushed + now) / 2) {
        /* It has passed the share over for a deque that has not been empty since. */
        verdict->blamed = (blame){.cause = CAUSE_LOCAL_BACKLOG, .function = job->function};
    }
}

static void judge_waited(const capture *cap, const cap_broadcast *broadcast, const cap_share *share,
                         int64_t start, share_verdict *verdict) {
    const share_breakdown *row = &verdict->row;
    const cap_delay *noted = noted_delay(cap, broadcast, share, DELAY_SHARE, share->pushed, start);
    cap_delay delay =
        noted ? *noted
              : delay_from_events(cap, capture_worker(cap, broadcast->pool, share->worker),
                                  share->pushed, start);
    verdict->usage = delay.usage;
    bool slept = row->wakeup_ns > (start - broadcast->began) / 2 && !share->withdrawn;
    if (slept && share->slept_through) {
        verdict->lost = LOST_LAST_LOOK;
        verdict->blamed.cause = CAUSE_LOST_WAKEUP;
    } else if (slept && share->was_blocked) {
        verdict->blamed.cause = cause_of_slow_wake(share, &delay, row->wakeup_ns);
    } else if (!slept) {
        verdict->blamed = blame_delay(&delay, share->pushed, start);
    }
}

share_verdict judge_share(const capture *cap, const cap_broadcast *broadcast,
                          const cap_share *share, int64_t now) {
    share_verdict verdict = {.row = split(broadcast, share, now)};
    share_breakdown *row = &verdict.row;
    blame *blamed = &verdict.blamed;
    int64_t sending = row->push_ns + row->notify_ns;
    int64_t late = sending + row->wakeup_ns + row->waiting_ns, start = broadcast->began + late;
    if (row->running_ns > late)
        judge_handler(cap, broadcast, share, start + row->running_ns, &verdict);
    else if (sending <= late / 2 && !share->started && !share->ended)
        judge_waiting_now(cap, broadcast, share, start, &verdict);
    else if (sending <= late / 2)
        judge_waited(cap, broadcast, share, start, &verdict);
    if (blamed->job == JOB_SHARE && blamed->id != broadcast->id && blamed->cause != CAUSE_NO_CPU) {
        blamed->cause = CAUSE_EARLIER_BROADCAST;
        row->earlier = blamed->id;
    }
    row->cause = blamed->cause;
    row->function = blamed->function;
    row->name = blamed->name;
    return verdict;
}

void diagnose_broadcast(const capture *cap, const cap_broadcast *broadcast, share_breakdown *rows) {
    const cap_share *critical = critical_share(cap, broadcast);
    int64_t now = cap->process.now;
    for (unsigned i = 0; i < broadcast->share_count; i++) {
        const cap_share *share = &cap->shares.items[broadcast->first_share + i];
        bool prompt =
            (share->ended ? share->ended : now) - broadcast->began < cap->process.slow_ns / 10;
        rows[i] =
            prompt ? split(broadcast, share, now) : judge_share(cap, broadcast, share, now).row;
        rows[i].critical = share == critical;
    }
}
