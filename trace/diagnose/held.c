/* Jobs that hold a worker while something else needs it: stalls, starved pools and buried joins. */
#include "trace/diagnose/inquiry.h"

#include <stdlib.h>

#define MOST_WORKERS_NAMED 8
#define ENDLESS_NS (10 * LONG_NS)

/* What waits for a held worker. */
typedef struct neglected {
    int64_t late_ns; /* how long the first task or timer has been kept waiting */
    uint32_t tasks, timers, descriptors;
} neglected;

typedef struct hold {
    finding draft;
    blame blamed;
    const cap_usage *usage;
    uint64_t repeats;
    const cap_thread *worker; /* NULL if it is gone */
} hold;

/* Since when a worker has not looked for work, though it is not asleep for lack of any; 0 if it
 * has. Outside a job it may be in a signal handler, or under more frames than are recorded. */
static int64_t absent_since(const inquiry *in, const cap_thread *worker) {
    if (holding_job(in->cap, worker))
        return worker->held_since;
    if (worker->phase == PHASE_BLOCKED || worker->phase == PHASE_AWAY)
        return 0;
    return in->now - worker->active_at >= LONG_NS ? worker->active_at : 0;
}

static void lay_blame(hold *held, blame blamed) {
    held->blamed = blamed;
    held->draft.cause = blamed.cause;
    held->draft.function = blamed.function;
    held->draft.task = blamed.job == JOB_TASK ? blamed.id : 0;
}

static hold hold_of(finding_kind kind, blame blamed, finding draft) {
    hold held = {.draft = draft};
    held.draft.kind = kind;
    lay_blame(&held, blamed);
    return held;
}

static hold hold_now(const inquiry *in, finding_kind kind, const cap_thread *worker, int64_t from) {
    hold held = hold_of(kind, blame_holder(in->cap, worker, from, in->now),
                        (finding){.open = true,
                                  .from = from,
                                  .pool = worker->pool,
                                  .worker = worker->worker,
                                  .tid = worker->tid});
    held.usage = &worker->usage;
    held.worker = worker;
    return held;
}

static hold hold_past(const inquiry *in, finding_kind kind, const cap_delay *delay) {
    hold held = hold_of(kind, blame_delay(delay, delay->from, delay->to),
                        (finding){.from = delay->from,
                                  .to = delay->to,
                                  .pool = delay->pool,
                                  .worker = delay->worker,
                                  .tid = delay->tid});
    held.usage = &delay->usage;
    held.repeats = delay->repeats;
    held.worker = inquiry_worker(in, delay->pool, delay->worker);
    return held;
}

/* Adds what all three kinds have to say, once their own summary and evidence are there. */
static void finish(inquiry *in, finding *found, const hold *held, const char *advice) {
    say_usage(in, found, held->usage);
    if (found->open)
        say_samples(in, found, held->worker);
    say_advice(in, found, "%s%s%s", advice, *advice ? " " : "", advice_for(found->cause));
    if (held->blamed.function)
        say_step(
            in, found, held->worker,
            STEP("job", held->blamed.since ? held->blamed.since : found->from, found->to, true),
            "worker %u runs %s", found->worker, culprit_phrase(in, &held->blamed).text);
}

static phrase when_phrase(const inquiry *in, const finding *found) {
    return phrase_of("for %s %s %s", LASTING(found->to - found->from), found->open ? "since" : "at",
                     time_phrase(in, found->from).text);
}

static void report_stall(inquiry *in, const hold *held, const char *victims) {
    finding *found = inquiry_report(in, held->draft, 0, held->repeats);
    if (!found)
        return;
    say_summary(in, found, "worker %u of %s %s held %s: it %s %s. Meanwhile %s.", found->worker,
                pool_phrase(in, found->pool).text, found->open ? "has been" : "was",
                when_phrase(in, found).text, found->open ? "is" : "was",
                blame_phrase(in, &held->blamed).text, victims);
    finish(in, found, held, "");
}

static bool report_if_neglecting(inquiry *in, const hold *held, const neglected *kept) {
    const char *tense = held->draft.open ? "cannot" : "could not";
    bool late = kept->late_ns >= in->options.threshold_ns;
    if (late && kept->tasks)
        report_stall(in, held,
                     phrase_of("%s%s %s run", count_phrase(kept->tasks, "ready task").text,
                               kept->timers ? " and a due timer" : "", tense)
                         .text);
    else if (late)
        report_stall(in, held,
                     phrase_of("a timer %s fire, and %s %s late", tense,
                               held->draft.open ? "is" : "was", LASTING(kept->late_ns))
                         .text);
    else if (kept->descriptors)
        report_stall(
            in, held,
            phrase_of("%s %s be polled", count_phrase(kept->descriptors, "descriptor").text, tense)
                .text);
    return late || kept->descriptors;
}

/* Who waits with no deadline for a job on this worker's stack; "" for nobody. A share is left out,
 * since its broadcast is a finding of its own. */
static phrase awaited_by(const inquiry *in, const cap_thread *worker) {
    const capture *cap = in->cap;
    for (uint32_t i = 0; i < worker->frame_count; i++) {
        const cap_frame *job = &cap->frames.items[worker->first_frame + i];
        if (job->wait || !job->id || job->job == JOB_SHARE)
            continue;
        CAP_EACH(thread, cap->threads)
            for (uint32_t j = 0; thread != worker && j < thread->frame_count; j++) {
                const cap_frame *wait = &cap->frames.items[thread->first_frame + j];
                if (frame_ends_wait(job, wait->wait, wait->id) && wait->deadline == INT64_MAX)
                    return thread_phrase(in, thread);
            }
        CAP_EACH(task, cap->tasks)
            if (frame_ends_wait(job, task->wait, task->object) && task->deadline == INT64_MAX)
                return task_phrase(in, task->id);
    }
    return phrase_of("%s", "");
}

/* Whether the rest of the pool has long been asleep, with nothing to help this worker with. */
static bool is_endless_straggler(const inquiry *in, const cap_thread *worker) {
    const cap_pool *pool = capture_pool(in->cap, worker->pool);
    for (unsigned i = 0; pool && in->now - worker->held_since >= ENDLESS_NS && i < pool->threads;
         i++) {
        const cap_thread *other = inquiry_worker(in, pool->id, i);
        if (other && other->phase == PHASE_BLOCKED && in->now - other->phase_since >= ENDLESS_NS)
            return true;
    }
    return false;
}

/* A long job that computes is most likely doing its work. One that has slept for long is stuck, as
 * soon as anything depends on it or on its worker. */
static void examine_stall(inquiry *in, const cap_thread *worker, neglected kept) {
    int64_t since = absent_since(in, worker);
    if (!is_overdue(in, since))
        return;
    hold held = hold_now(in, FINDING_STALLED_WORKER, worker, since);
    kept.timers = worker->next_timer < in->now;
    kept.late_ns = later(kept.late_ns, kept.timers ? in->now - worker->next_timer : 0);
    kept.descriptors = worker->descriptors;
    if (report_if_neglecting(in, &held, &kept) || in->now - since < LONG_NS)
        return;
    uint32_t own = held.blamed.job == JOB_TASK;
    bool blocked = held.blamed.cause == CAUSE_BLOCKED_JOB;
    phrase waiter =
        blocked || is_endless_straggler(in, worker) ? awaited_by(in, worker) : (phrase){""};
    if (waiter.text[0])
        report_stall(in, &held, phrase_of("%s waits for it", waiter.text).text);
    else if (blocked && worker->tasks > own)
        report_stall(
            in, &held,
            phrase_of("its %s cannot run", count_phrase(worker->tasks - own, "task").text).text);
    else if (!in->frozen)
        say_remark(in, "%s has been %s for %s.", thread_phrase(in, worker).text,
                   blame_phrase(in, &held.blamed).text, LASTING(in->now - since));
}

static void report_starved(inquiry *in, const hold *held, uint64_t queued, const cap_pool *pool) {
    finding *found = inquiry_report(in, held->draft, 0, held->repeats);
    if (!found)
        return;
    bool away = found->open && held->worker->phase == PHASE_AWAY;
    say_summary(in, found, "%s %s nothing %s, with %s queued. Worker %u %s %s.",
                pool_phrase(in, found->pool).text, found->open ? "has finished" : "finished",
                when_phrase(in, found).text, count_phrase(queued, "job").text, found->worker,
                found->open ? "is" : "was",
                away ? "away: the pool's thread is not inside a wait on it"
                     : blame_phrase(in, &held->blamed).text);
    for (unsigned i = 0; pool && !away && i < pool->threads && i < MOST_WORKERS_NAMED; i++) {
        const cap_thread *worker = inquiry_worker(in, pool->id, i);
        blame blamed = blame_holder(in->cap, worker, found->from, in->now);
        say_evidence(in, found, "worker %u has been %s for %s.", i, blame_phrase(in, &blamed).text,
                     LASTING(in->now - absent_since(in, worker)));
    }
    if (pool && pool->threads > MOST_WORKERS_NAMED)
        say_evidence(in, found, "all %u workers are held.", pool->threads);
    if (away)
        say_advice(in, found, "A current-thread pool runs only while its thread waits on it.");
    else
        finish(in, found, held, "Every worker is taken, so nothing else can start.");
}

/* `oldest` and `queued` come in as the pool's tasks that have not started. */
static void examine_pool(inquiry *in, const cap_pool *pool, int64_t oldest, uint64_t queued) {
    const cap_thread *longest = NULL;
    int64_t from = 0;
    queued += pool->queued;
    oldest = pool->queued ? earlier(oldest, pool->queued_since) : oldest;
    for (unsigned i = 0; i < pool->threads; i++) {
        const cap_thread *worker = inquiry_worker(in, pool->id, i);
        bool away = worker && pool->current_thread && worker->phase == PHASE_AWAY;
        int64_t since = away ? worker->phase_since : worker ? absent_since(in, worker) : 0;
        if (!since)
            return;
        from = later(from, since);
        longest = !longest || worker->held_since < longest->held_since ? worker : longest;
        queued += worker->queued;
        oldest = worker->queued ? earlier(oldest, worker->queued_since) : oldest;
    }
    from = later(from, oldest);
    if (longest && queued && in->now - from >= later(LONG_NS, in->options.threshold_ns)) {
        hold held = hold_now(in, FINDING_STARVED_POOL, longest, from);
        report_starved(in, &held, queued, pool);
    }
}

static void report_buried(inquiry *in, const hold *held, uint64_t waiter, unsigned wait) {
    finding *found = inquiry_report(in, held->draft, waiter, held->repeats);
    if (!found)
        return;
    say_summary(in, found,
                "the %s in %s %s over but %s return %s: worker %u of %s took up other work while "
                "it waited, and %s %s.",
                trace_wait_name(wait), function_phrase(in, waiter).text, found->open ? "is" : "was",
                found->open ? "has been unable to" : "could not", when_phrase(in, found).text,
                found->worker, pool_phrase(in, found->pool).text, found->open ? "is" : "was",
                blame_phrase(in, &held->blamed).text);
    finish(in, found, held, "Wait inside rouse_isolate, or give long jobs a pool of their own.");
    say_step(in, found, held->worker, STEP("wait", found->from, found->to, false),
             "the awaited work is over, under that job");
}

/* If the innermost job is young, the one that the wait took up is to blame, for no one cause. */
static void examine_buried(inquiry *in, const cap_thread *worker) {
    for (uint32_t i = 0; i + 1 < worker->frame_count; i++) {
        const cap_frame *wait = &in->cap->frames.items[worker->first_frame + i];
        if (!wait_takes_work(wait->wait) || !is_overdue(in, wait->over_at) ||
            !is_overdue(in, wait[1].since))
            continue;
        const cap_frame *waiter = job_at(in->cap, worker, wait);
        hold held = hold_now(in, FINDING_BURIED_JOIN, worker, wait->over_at);
        if (!holding_job(in->cap, worker) || !is_overdue(in, worker->held_since))
            lay_blame(&held, blame_job(&wait[1], CAUSE_UNKNOWN, in->now));
        report_buried(in, &held, waiter ? waiter->function : 0, wait->wait);
        return;
    }
}

static void examine_past(inquiry *in, const cap_delay *delay) {
    if (delay->to - delay->from < in->options.threshold_ns)
        return;
    if (delay->kind == DELAY_STALL) {
        hold held = hold_past(in, FINDING_STALLED_WORKER, delay);
        report_if_neglecting(
            in, &held,
            &(neglected){(int64_t)delay->object, delay->tasks, delay->timers, delay->descriptors});
    } else if (delay->kind == DELAY_STARVED) {
        hold held = hold_past(in, FINDING_STARVED_POOL, delay);
        report_starved(in, &held, delay->object, NULL);
    } else if (delay->kind == DELAY_BURIED) {
        hold held = hold_past(in, FINDING_BURIED_JOIN, delay);
        if (held.blamed.function)
            report_buried(in, &held, delay->waiter, delay->wait);
    }
}

void find_held_workers(inquiry *in) {
    const capture *cap = in->cap;
    struct unstarted {
        int64_t waited;
        uint64_t count;
    } *unstarted = calloc(cap->pools.count + 1, sizeof *unstarted);
    neglected *kept = calloc(cap->threads.count + 1, sizeof *kept);
    in->out_of_memory |= !unstarted || !kept;
    CAP_EACH(task, cap->tasks) {
        int64_t since = task->state <= CAP_TASK_READY ? task->since : task->over_at;
        const cap_thread *worker = since ? inquiry_worker(in, task->pool, task->worker) : NULL;
        const cap_pool *pool = worker ? capture_pool(cap, task->pool) : NULL;
        if (!pool || !unstarted || !kept)
            continue;
        if (task->state == CAP_TASK_NEW) {
            struct unstarted *new = &unstarted[pool - cap->pools.items];
            new->waited = later(new->waited, in->now - since);
            new->count++;
        }
        if (task->state != CAP_TASK_NEW || pool->threads == 1) { /* others may steal a new one */
            neglected *own = &kept[worker - cap->threads.items];
            own->late_ns = later(own->late_ns, in->now - since);
            own->tasks++;
        }
    }
    for (size_t i = 0; unstarted && i < cap->pools.count; i++)
        examine_pool(in, &cap->pools.items[i], in->now - unstarted[i].waited, unstarted[i].count);
    for (size_t i = 0; kept && i < in->workers.count; i++) {
        const cap_thread *worker = in->workers.items[i];
        examine_stall(in, worker, kept[worker - cap->threads.items]);
        examine_buried(in, worker);
    }
    free(unstarted);
    free(kept);
    CAP_EACH(delay, cap->delays)
        examine_past(in, delay);
}
