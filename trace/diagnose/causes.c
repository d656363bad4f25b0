/* From evidence to a cause. A cause is claimed only if it fills more than half of the delay even
 * when everything that the evidence leaves open is counted against it. */
#include "trace/diagnose/inquiry.h"

const cap_frame *top_frame(const capture *cap, const cap_thread *thread) {
    return thread->frame_count ? &cap->frames.items[thread->first_frame + thread->frame_count - 1]
                               : NULL;
}

const cap_frame *job_at(const capture *cap, const cap_thread *thread, const cap_frame *frame) {
    if (!frame || !frame->wait)
        return frame;
    return frame > &cap->frames.items[thread->first_frame] && !frame[-1].wait ? frame - 1 : NULL;
}

const cap_frame *holding_job(const capture *cap, const cap_thread *worker) {
    const cap_frame *top = top_frame(cap, worker);
    if (!top || worker->phase == PHASE_AWAY || worker->frame_count == CAP_MAX_FRAMES ||
        (wait_takes_work(top->wait) && !worker->isolated))
        return NULL;
    return job_at(cap, worker, top);
}

bool frame_ends_wait(const cap_frame *job, unsigned wait, uint64_t object) {
    if (job->wait || job->id != object || !object)
        return false;
    if (job->job == JOB_SHARE || job->job == JOB_TASK)
        return wait == (job->job == JOB_SHARE ? WAIT_BROADCAST : WAIT_TASK);
    return wait >= WAIT_JOIN && wait <= WAIT_BLOCKING && wait != WAIT_BROADCAST;
}

const cap_sample *samples_of(const capture *cap, const cap_thread *thread) {
    for (size_t i = 0; i + 1 < cap->samples.count; i++)
        if (cap->samples.items[i].tid == thread->tid &&
            cap->samples.items[i + 1].tid == thread->tid)
            return &cap->samples.items[i];
    return NULL;
}

static bool is_asleep(const cap_sample *sample) {
    return sample->state == 'S' || sample->state == 'D';
}

bool slept_throughout(const cap_sample *pair) {
    return pair && is_asleep(&pair[0]) && is_asleep(&pair[1]) &&
           pair[0].voluntary_switches == pair[1].voluntary_switches &&
           pair[0].involuntary_switches == pair[1].involuntary_switches;
}

static cap_usage usage_of(const cap_sample *pair) {
    if (slept_throughout(pair))
        return (cap_usage){.from = pair[0].at, .to = pair[1].at};
    if (!pair || pair[0].cpu_ns < 0 || pair[1].cpu_ns < pair[0].cpu_ns || pair[0].state == 'T' ||
        pair[1].state == 'T')
        return (cap_usage){0};
    cap_usage usage = {
        .from = pair[0].at, .to = pair[1].at, .cpu_ns = pair[1].cpu_ns - pair[0].cpu_ns};
    usage.runqueue_most_ns = later(0, usage.to - usage.from - usage.cpu_ns);
    if (pair[0].state == 'R' && pair[0].voluntary_switches == pair[1].voluntary_switches)
        usage.runqueue_least_ns = usage.runqueue_most_ns;
    else if (is_asleep(&pair[1]) && pair[0].runqueue_ns >= 0)
        usage.runqueue_most_ns =
            earlier(usage.runqueue_most_ns, later(0, pair[1].runqueue_ns - pair[0].runqueue_ns));
    return usage;
}

bool kept_off_cpu(const cap_sample *pair) {
    cap_usage usage = usage_of(pair);
    return cause_from_usage(&usage, usage.from, usage.to) == CAUSE_NO_CPU;
}

/* How much of an `amount`, which lay somewhere in [start, end], must have lain in [from, to]. */
static int64_t surely_within(int64_t amount, int64_t start, int64_t end, int64_t from, int64_t to) {
    return amount - later(0, earlier(from, end) - start) - later(0, end - later(to, start));
}

static bool dominates(int64_t amount, int64_t start, int64_t end, int64_t from, int64_t to) {
    return to > from && surely_within(amount, start, end, from, to) > (to - from) / 2;
}

finding_cause cause_from_usage(const cap_usage *usage, int64_t from, int64_t to) {
    int64_t asleep = usage->to - usage->from - usage->cpu_ns - usage->runqueue_most_ns;
    if (!usage->to)
        return CAUSE_UNKNOWN;
    if (dominates(usage->cpu_ns, usage->from, usage->to, from, to))
        return CAUSE_BUSY_JOB;
    if (dominates(asleep, usage->from, usage->to, from, to))
        return CAUSE_BLOCKED_JOB;
    if (dominates(usage->runqueue_least_ns, usage->from, usage->to, from, to))
        return CAUSE_NO_CPU;
    return CAUSE_UNKNOWN;
}

/* The usage may be that of a time in which the job had not begun, or was over. */
static blame blame_one_job(const cap_delay *delay, int64_t start, int64_t from, int64_t to) {
    const window_job *job = &delay->window.holder;
    int64_t until = (int64_t)job->until;
    blame blamed = {.cause =
                        cause_from_usage(&delay->usage, later(from, start), earlier(to, until)),
                    .function = job->function,
                    .id = job->id,
                    .since = (int64_t)job->since,
                    .until = until,
                    .name = job->name,
                    .job = job->job};
    if (dominates((int64_t)job->waited, start, until, from, to)) {
        blamed.cause = CAUSE_BLOCKED_JOB;
        blamed.wait = job->wait;
    }
    return blamed;
}

blame blame_delay(const cap_delay *delay, int64_t from, int64_t to) {
    const window_summary *window = &delay->window;
    int64_t start = later(delay->from, (int64_t)window->holder.since);
    if (dominates((int64_t)window->holder.held, start, (int64_t)window->holder.until, from, to))
        return blame_one_job(delay, start, from, to);
    blame blamed = {.cause = cause_from_usage(&delay->usage, from, to),
                    .function = window->busiest};
    bool one_function = dominates((int64_t)window->busiest_time, delay->from, delay->to, from, to);
    if (blamed.cause == CAUSE_NO_CPU)
        return (blame){.cause = CAUSE_NO_CPU, .function = one_function ? window->busiest : 0};
    if (dominates((int64_t)window->local_time, delay->from, delay->to, from, to))
        blamed.cause = CAUSE_LOCAL_BACKLOG;
    else if (dominates((int64_t)window->shares_time, delay->from, delay->to, from, to))
        blamed.cause = CAUSE_EARLIER_BROADCAST;
    else if (!one_function)
        return (blame){0};
    return blamed;
}

blame blame_job(const cap_frame *job, finding_cause cause, int64_t now) {
    return (blame){.cause = cause,
                   .function = job->function,
                   .id = job->id,
                   .since = job->since,
                   .until = now,
                   .name = job->name,
                   .job = job->job};
}

/* The kernel's totals cover the whole delay. Where they leave it open, the two samples still tell
 * what the worker is doing now. A CPU that is scarce for a moment is no cause, though. */
blame blame_holder(const capture *cap, const cap_thread *worker, int64_t from, int64_t now) {
    const cap_frame *job = holding_job(cap, worker), *top = top_frame(cap, worker);
    const cap_sample *pair = samples_of(cap, worker);
    if (!job)
        return (blame){.cause = kept_off_cpu(pair) ? CAUSE_NO_CPU : CAUSE_UNKNOWN};
    from = later(from, worker->held_since);
    blame blamed = blame_job(job, cause_from_usage(&worker->usage, from, now), now);
    /* The totals count a stop as sleep, so the samples must not contradict them. */
    if (blamed.cause == CAUSE_BLOCKED_JOB && pair && !is_asleep(&pair[0]) && !is_asleep(&pair[1]))
        blamed.cause = CAUSE_UNKNOWN;
    if (top->wait && !top->over_at &&
        (dominates(now - top->since, top->since, now, from, now) || slept_throughout(pair))) {
        blamed.cause = CAUSE_BLOCKED_JOB;
        blamed.wait = top->wait;
    } else if (blamed.cause == CAUSE_UNKNOWN && pair && pair[0].at >= from) {
        cap_usage lately = usage_of(pair);
        finding_cause cause = cause_from_usage(&lately, lately.from, lately.to);
        blamed.cause = cause == CAUSE_NO_CPU ? CAUSE_UNKNOWN : cause;
    }
    return blamed;
}
