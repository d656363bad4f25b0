#include "trace/read/samples.h"

#include <errno.h>
#include <stdlib.h>
#include <time.h>

#define INTERVAL_NS 25000000
#define SETTLE_TRIES 8
#define SETTLE_PAUSE_NS 100000

static void pause_for(int64_t ns) {
    struct timespec left = {.tv_nsec = ns};
    while (nanosleep(&left, &left) != 0 && errno == EINTR) {
    }
}

static bool is_before(int64_t time, int64_t limit) {
    return time && time <= limit;
}

static bool looks_stuck(const capture *cap, const cap_thread *thread, int64_t limit) {
    const cap_pool *pool = capture_pool(cap, thread->pool);
    for (uint32_t i = 0; i < thread->frame_count; i++)
        if (is_before(cap->frames.items[thread->first_frame + i].over_at, limit))
            return true;
    if (!pool || thread->phase == PHASE_AWAY)
        return false;
    if (thread->phase != PHASE_BLOCKED)
        return is_before(thread->held_since, limit) || is_before(thread->active_at, limit);
    return (thread->shares_queued && is_before(thread->pushed_at, limit)) ||
           (thread->woken_at >= thread->sleepy_at && is_before(thread->woken_at, limit)) ||
           (thread->shares_queued > 1 && is_before(thread->phase_since, limit)) ||
           is_before(thread->next_timer, limit) || is_before(pool->queued_since, limit);
}

/* Marks the threads that look stuck, and returns how many there are. */
static size_t find_suspects(const capture *cap, int64_t limit, bool *suspects) {
    size_t count = 0;
    for (size_t i = 0; i < cap->threads.count; i++)
        count += suspects[i] = looks_stuck(cap, &cap->threads.items[i], limit);
    const cap_thread *worker = NULL;
    CAP_EACH(task, cap->tasks) {
        if (!is_before(task->state == CAP_TASK_READY ? task->since : task->over_at, limit))
            continue;
        if (!worker || worker->pool != task->pool || worker->worker != task->worker)
            worker = capture_worker(cap, task->pool, task->worker);
        if (worker && !suspects[worker - cap->threads.items])
            count += suspects[worker - cap->threads.items] = true;
    }
    return count;
}

/* A thread that is seen outside a wake even once has finished all those that it began earlier. */
static bool wakes_have_settled(memory *from) {
    unsigned tries = SETTLE_TRIES;
    CAP_EACH(copy, from->threads) {
        uint32_t waking = copy->slot.thread.waking;
        for (; waking && tries; tries--) {
            pause_for(SETTLE_PAUSE_NS);
            memory_read(from, TABLE_THREADS, copy->position, offsetof(rec_slot, thread.waking),
                        &waking, sizeof waking);
        }
        if (waking)
            return false;
    }
    return from->cap->process.unseen_threads == 0;
}

bool sampling_begin(sampling *samples, memory *from, const process *target, int64_t slow_ns) {
    capture *cap = from->cap;
    bool *suspects = calloc(cap->threads.count + 1, sizeof *suspects);
    cap->out_of_memory |= !suspects;
    bool any = suspects && find_suspects(cap, cap->process.now - slow_ns, suspects);
    samples->settled_at = any && wakes_have_settled(from) ? cap->process.now : 0;
    for (size_t i = 0; any && i < cap->threads.count; i++) {
        cap_sample sample, *kept;
        if (suspects[i] && process_sample(target, &cap->threads.items[i], &sample) &&
            (kept = TABLE_ADD(samples->first, 1, &cap->out_of_memory)))
            *kept = sample;
    }
    free(suspects);
    if (any)
        pause_for(INTERVAL_NS);
    return any;
}

/* The kernel adds a wait on the run queue to the total only when it ends. */
static cap_usage usage_up_to(const memory *from, const rec_slot *slot, const cap_sample *sample) {
    const rec_reading *before = &slot->readings[(slot->readings_taken - 1) % RECORD_READINGS];
    rec_reading after = {.at = UINT64_MAX,
                         .cpu_ns = sample->cpu_ns,
                         .runqueue_ns = sample->state == 'R' ? -1 : sample->runqueue_ns,
                         .voluntary_switches = sample->voluntary_switches};
    rec_usage usage = usage_between(before, &after);
    return usage_bounds(&usage, memory_time(from, before->at), sample->at);
}

void sampling_finish(sampling *samples, memory *from, const process *target) {
    capture *cap = from->cap;
    cap->process.settled_at = samples->settled_at;
    CAP_EACH(first, samples->first) {
        cap_thread *thread = (cap_thread *)capture_thread(cap, first->tid);
        cap_sample second, *pair;
        if (!thread || !process_sample(target, thread, &second) ||
            !(pair = CAPTURE_ADD(cap, samples, 2)))
            continue;
        pair[0] = *first;
        pair[1] = second;
        thread->usage =
            usage_up_to(from, &from->threads.items[thread - cap->threads.items].slot, &second);
    }
}

void sampling_free(sampling *samples) {
    free(samples->first.items);
}
