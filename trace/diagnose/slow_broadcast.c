/* Broadcasts that took, or have so far taken, longer than the threshold. */
#include "trace/diagnose/inquiry.h"

#include <inttypes.h>

typedef struct slow_case {
    const cap_broadcast *broadcast;
    const cap_share *share; /* the critical one */
    share_verdict verdict;
    int64_t late; /* from the beginning to the share's start */
} slow_case;

static phrase unexplained(const inquiry *in, const slow_case *slow, const char *is) {
    const share_breakdown *row = &slow->verdict.row;
    const cap_thread *worker = inquiry_worker(in, slow->broadcast->pool, row->worker);
    if (row->push_ns + row->notify_ns > slow->late / 2)
        return phrase_of("the caller was held up before it could notify it");
    if (!row->started && !row->ended && worker && worker->phase == PHASE_AWAY)
        return phrase_of("the pool's thread is not inside a wait on it");
    if (row->wakeup_ns > slow->late / 2)
        return phrase_of("it %s slow to wake, and the evidence does not show why", is);
    return phrase_of("the evidence does not show why");
}

static phrase about_worker(const inquiry *in, const slow_case *slow) {
    const share_breakdown *row = &slow->verdict.row;
    const blame *blamed = &slow->verdict.blamed;
    const char *is = row->started || row->ended ? "was" : "is";
    if (row->running_ns > slow->late)
        return phrase_of("Worker %u started %s, and its share %s for %s in %s%s", row->worker,
                         slow->late < in->options.threshold_ns / 10
                             ? "on time"
                             : phrase_of("after %s", LASTING(slow->late)).text,
                         row->ended ? "ran" : "has been running", LASTING(row->running_ns),
                         function_phrase(in, blamed->function).text,
                         blamed->cause == CAUSE_NO_CPU ? ", mostly kept off the CPU" : "");
    phrase why = blamed->cause || blamed->function
                     ? phrase_of("it %s %s", is, blame_phrase(in, blamed).text)
                     : unexplained(in, slow, is);
    if (row->withdrawn)
        return phrase_of("Worker %u missed the deadline: %s", row->worker, why.text);
    if (!row->started)
        return phrase_of("Worker %u has not started: %s", row->worker, why.text);
    return phrase_of("Worker %u was %s late: %s", row->worker, LASTING(slow->late), why.text);
}

static phrase about_others(const inquiry *in, const slow_case *slow) {
    const cap_broadcast *broadcast = slow->broadcast;
    unsigned others = broadcast->threads > 1 ? broadcast->threads - 1U : 0, also_slow = 0,
             known = 0;
    int64_t slowest = 0;
    for (unsigned i = 0; i < broadcast->share_count; i++) {
        const cap_share *share = &in->cap->shares.items[broadcast->first_share + i];
        if (share == slow->share)
            continue;
        known++;
        if (!share->ended || share->ended - broadcast->began >= in->options.threshold_ns)
            also_slow++;
        else
            slowest = later(slowest, share->ended - broadcast->began);
    }
    if (also_slow)
        return phrase_of(
            " %s%s %s slow too.", also_slow == known && known < others ? "At least " : "",
            count_phrase(also_slow, "other worker").text, also_slow == 1 ? "was" : "were");
    if (!known || (known < others && !broadcast->ended))
        return phrase_of("%s", "");
    return others == 1
               ? phrase_of(" The other worker finished within %s.", LASTING(slowest))
               : phrase_of(" The other %u workers finished within %s.", others, LASTING(slowest));
}

static void tell_chain(inquiry *in, finding *found, const slow_case *slow) {
    const cap_broadcast *broadcast = slow->broadcast;
    const cap_share *share = slow->share;
    const blame *blamed = &slow->verdict.blamed;
    const cap_thread *caller = capture_thread(in->cap, broadcast->caller_tid);
    const cap_thread *worker = capture_worker(in->cap, broadcast->pool, share->worker);
    bool in_handler = slow->verdict.row.running_ns > slow->late;
    bool in_job = blamed->function && !in_handler;
    int64_t start = broadcast->began + slow->late;
    if (in_job && blamed->since && blamed->since < share->pushed)
        say_step(in, found, worker, STEP("job", blamed->since, blamed->until, true),
                 "worker %u starts %s", share->worker, culprit_phrase(in, blamed).text);
    say_step(in, found, caller, STEP("push", share->pushed, share->pushed, false),
             "%s pushes the share of broadcast %" PRIu64,
             tid_phrase(in, broadcast->caller_tid).text, broadcast->id);
    int64_t notified = share->notified ? share->notified : share->pushed;
    if (share->was_blocked || in_job || share->notified)
        say_step(in, found, caller, STEP("notify", notified, notified, false),
                 "the notify finds worker %u %s", share->worker,
                 share->was_blocked ? "blocked" : "awake, and does nothing");
    if (share->awake || share->was_blocked)
        say_step(
            in, found, worker,
            STEP("wake", notified, notified + slow->verdict.row.wakeup_ns, !in_job && !in_handler),
            "worker %u stays parked for %s", share->worker, LASTING(slow->verdict.row.wakeup_ns));
    if (in_job && (!blamed->since || blamed->since >= share->pushed))
        say_step(in, found, worker,
                 STEP("job", later(blamed->since, share->pushed),
                      blamed->since ? blamed->until : start, true),
                 "worker %u runs %s first", share->worker, culprit_phrase(in, blamed).text);
    say_step(in, found, worker,
             STEP("share", share->started, start + slow->verdict.row.running_ns, in_handler),
             "worker %u runs its share", share->worker);
}

static void describe(inquiry *in, finding *found, const slow_case *slow) {
    const cap_broadcast *broadcast = slow->broadcast;
    const share_breakdown *row = &slow->verdict.row;
    const blame *blamed = &slow->verdict.blamed;
    say_summary(in, found, "broadcast %" PRIu64 " on %s %s %s %s %s. %s.%s", broadcast->id,
                pool_phrase(in, broadcast->pool).text, found->open ? "has taken" : "took",
                LASTING(found->to - found->from), found->open ? "since" : "at",
                time_phrase(in, found->from).text, about_worker(in, slow).text,
                about_others(in, slow).text);
    say_evidence(in, found, "worker %u: push %s, notify %s, wake-up %s, waiting %s, running %s.",
                 row->worker, LASTING(row->push_ns), LASTING(row->notify_ns),
                 LASTING(row->wakeup_ns), LASTING(row->waiting_ns), LASTING(row->running_ns));
    say_evidence(in, found, "%s broadcast %s.", tid_phrase(in, broadcast->caller_tid).text,
                 function_phrase(in, broadcast->function).text);
    if (blamed->since && blamed->since < broadcast->began)
        say_evidence(in, found, "the job had been running for %s when the broadcast began.",
                     LASTING(broadcast->began - blamed->since));
    if (slow->verdict.usage.to - slow->verdict.usage.from > (found->to - found->from) / 2)
        say_usage(in, found, &slow->verdict.usage);
    if (found->open)
        say_samples(in, found, inquiry_worker(in, broadcast->pool, row->worker));
    bool in_job = found->cause == CAUSE_BUSY_JOB || (!found->cause && found->function);
    say_advice(in, found, "%s%s", advice_for(found->cause),
               in_job ? " A long job can let broadcasts through by calling rouse_yield_local."
               : found->cause == CAUSE_BLOCKED_JOB && found->open
                   ? " If it waits for something that happens only after the broadcast returns, "
                     "this is a deadlock."
                   : "");
    tell_chain(in, found, slow);
}

static void examine(inquiry *in, const cap_broadcast *broadcast) {
    finding draft = {.kind = FINDING_SLOW_BROADCAST,
                     .open = !broadcast->ended,
                     .from = broadcast->began,
                     .to = broadcast->ended,
                     .pool = broadcast->pool,
                     .worker = TRACE_NO_WORKER,
                     .broadcast = broadcast->id};
    slow_case slow = {.broadcast = broadcast, .share = critical_share(in->cap, broadcast)};
    if (slow.share) {
        slow.verdict = judge_share(in->cap, broadcast, slow.share, in->now);
        const share_breakdown *row = &slow.verdict.row;
        const cap_thread *worker = inquiry_worker(in, broadcast->pool, row->worker);
        slow.late = row->push_ns + row->notify_ns + row->wakeup_ns + row->waiting_ns;
        draft.cause = row->cause;
        draft.lost = slow.verdict.lost;
        draft.worker = row->worker;
        draft.tid = worker ? worker->tid : 0;
        draft.function = row->function;
        draft.task = slow.verdict.blamed.job == JOB_TASK ? slow.verdict.blamed.id : 0;
    }
    finding *found = inquiry_report(in, draft, broadcast->function, broadcast->repeats);
    if (found && slow.share) {
        describe(in, found, &slow);
    } else if (found) {
        say_summary(in, found, "broadcast %" PRIu64 " on %s took %s at %s. Its shares are missing.",
                    broadcast->id, pool_phrase(in, broadcast->pool).text,
                    LASTING(found->to - found->from), time_phrase(in, found->from).text);
        say_advice(in, found, "%s", advice_for(CAUSE_UNKNOWN));
    }
}

void find_slow_broadcasts(inquiry *in) {
    CAP_EACH(broadcast, in->cap->broadcasts) {
        int64_t end = broadcast->ended ? broadcast->ended : in->now;
        const cap_share *share;
        if (broadcast->began && end - broadcast->began >= in->options.threshold_ns)
            examine(in, broadcast);
        else if (!broadcast->ended && in->frozen && (share = critical_share(in->cap, broadcast)))
            say_remark(in,
                       "broadcast %" PRIu64 " on %s was still waiting for worker %u. Nothing ran "
                       "afterwards that would show for how long.",
                       broadcast->id, pool_phrase(in, broadcast->pool).text, share->worker);
    }
}
