/* The order of a replay, its gaps, and the workers' sleep and wakes. */
#include "trace/read/replay.h"

#include <errno.h>
#include <stdlib.h>

lane *replay_worker(const replay *play, uint64_t pool, uint64_t index) {
    size_t found = id_map_get(&play->workers, pool << 16 | index);
    return found == ID_NOT_FOUND ? NULL : &play->lanes[found];
}

void replay_remember(replay *play, id_map *map, uint64_t id, size_t index) {
    play->cap->out_of_memory |= !id_map_put(map, id, index);
}

void histogram_add(cap_histogram *histogram, int64_t ns) {
    unsigned bucket = 0;
    while (bucket < CAP_BUCKETS - 1 && ns > INT64_C(1000) << bucket)
        bucket++;
    histogram->buckets[bucket]++;
    histogram->sum_ns += (uint64_t)ns;
}

static void enter_phase(cap_thread *thread, trace_phase phase, int64_t time) {
    if (thread->phase != phase || !thread->phase_since)
        thread->phase_since = time;
    thread->phase = (uint8_t)phase;
}

static void replay_sleep(replay *play, cap_thread *self, const trace_event *event) {
    int64_t time = (int64_t)event->time, timeout = (int64_t)event->a;
    cap_pool *pool = (cap_pool *)capture_pool(play->cap, self->pool);
    switch (event->kind) {
    case EVENT_sleepy:
        self->sleepy_at = time;
        enter_phase(self, PHASE_SLEEPY, time);
        break;
    case EVENT_blocked:
        self->looked_at = time;
        self->saw = event->e;
        if (event->e == SIGHT_NOTHING)
            enter_phase(self, PHASE_BLOCKED, time);
        if (event->e == SIGHT_NOTHING && pool)
            pool->queued = 0; /* a cancelled job leaves the injector with no event */
        break;
    case EVENT_park:
        self->parks++;
        self->parked_at = time;
        self->park_deadline =
            timeout < 0 || timeout > CAP_MAX_TIME - time ? INT64_MAX : time + timeout;
        self->bottom = event->e;
        self->parker = event->d == PARKER_EMPTY ? PARKER_PARKED : PARKER_NOTIFIED;
        break;
    case EVENT_park_end:
        if (pool && self->woken_at > self->park_ended_at)
            histogram_add(&pool->wake_latency, time - self->woken_at);
        self->park_ended_at = time;
        self->park_ended = event->e;
        self->parker = PARKER_EMPTY;
        break;
    default:
        enter_phase(self, PHASE_SEARCHING, time);
    }
}

static void replay_notify(replay *play, lane *own, const trace_event *event) {
    lane *other = replay_worker(play, event->c, event->d);
    own->notifies_left -= event->a && own->notifies_left;
    own->thread->waking = own->notifies_left || event->e;
    if (!other)
        return;
    cap_thread *target = other->thread;
    target->notified_at = (int64_t)event->time;
    target->notified_broadcast = event->a;
    target->notified_by = own->thread->tid;
    target->notified_reason = (uint8_t)event->b;
    target->notified_was_blocked = event->e;
    if (event->e)
        target->woken_at = target->notified_at;
    else if (!target->phase_since) /* it has been silent since the trace began */
        target->phase = PHASE_RUNNING;
}

static void replay_unpark(replay *play, lane *own, const trace_event *event) {
    lane *other = replay_worker(play, event->c, event->d);
    own->thread->waking = own->notifies_left != 0;
    if (other) {
        other->thread->unparked_at = (int64_t)event->time;
        other->thread->unparked_by = own->thread->tid;
        other->thread->unparked_previous = event->e;
    }
}

static void replay_inject(replay *play, const trace_event *event) {
    cap_pool *pool = (cap_pool *)capture_pool(play->cap, event->c);
    if (!pool)
        return;
    pool->injected++;
    if (pool->queued++ == 0)
        pool->queued_since = (int64_t)event->time;
}

/* A wake counts as in flight until its thread does something that is no part of one. */
static void replay_wakes(replay *play, lane *own, const trace_event *event) {
    switch (event->kind) {
    case EVENT_notify_worker_latch_is_set:
        replay_notify(play, own, event);
        break;
    case EVENT_unpark:
        replay_unpark(play, own, event);
        break;
    case EVENT_broadcast_begin:
        own->notifies_left = event->d;
        own->thread->waking = true;
        break;
    case EVENT_inject:
        replay_inject(play, event);
        /* fall through */
    case EVENT_broadcast_push:
    case EVENT_latch_set:
    case EVENT_task_wake:
        own->thread->waking = true;
        break;
    default:
        own->thread->waking = false;
        own->notifies_left = 0;
    }
}

static void play_event(replay *play, lane *own, const trace_event *event) {
    cap_thread *self = own->thread;
    self->active_at = (int64_t)event->time;
    replay_wakes(play, own, event);
    if (event->kind == EVENT_find_work) {
        self->steals += event->e == SOURCE_STEAL && event->c == OUTCOME_FOUND;
        return;
    }
    if (event->kind >= EVENT_sleepy && event->kind <= EVENT_park_end && self->pool)
        replay_sleep(play, self, event);
    else if (event->kind == EVENT_job_begin || event->kind == EVENT_wait_end)
        enter_phase(self, PHASE_RUNNING, self->active_at);
    self->failures += event->kind == EVENT_job_failed;
    replay_broadcasts(play, own, event);
    replay_tasks(play, own, event);
    replay_frames(play, own, event);
}

/* Before the first event, and on either side of a gap, nothing is known to be in progress. */
static void forget(replay *play) {
    capture *cap = play->cap;
    for (size_t i = 0; i < cap->threads.count; i++) {
        lane *own = &play->lanes[i];
        cap_thread *thread = own->thread;
        own->frames.count = own->deeper = own->passed_share = own->unparking = 0;
        own->trusted_event = own->next;
        thread->phase = thread->pool ? PHASE_BLOCKED : PHASE_RUNNING;
        thread->parker = PARKER_EMPTY;
        thread->phase_since = thread->held_since = thread->woken_at = 0;
        thread->shares_queued = thread->waking = 0;
        thread->next_timer = thread->park_deadline = INT64_MAX;
    }
    CAP_EACH(pool, cap->pools)
        pool->queued = 0;
    cap->tasks.count = cap->mutexes.count = 0;
    id_map_clear(&play->tasks);
    id_map_clear(&play->mutexes);
}

static int by_start(const void *left, const void *right) {
    const cap_gap *a = left, *b = right;
    return (a->from > b->from) - (a->from < b->from);
}

static uint64_t time_of(const replay *play, const lane *own) {
    return play->cap->events.items[own->next].time;
}

static void sift_down(const replay *play, lane **heap, size_t count, size_t at) {
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && time_of(play, heap[child + 1]) < time_of(play, heap[child]);
        if (time_of(play, heap[at]) <= time_of(play, heap[child]))
            return;
        lane *parent = heap[at];
        heap[at] = heap[child];
        heap[child] = parent;
    }
}

/* Returns the next time at which a gap begins or ends. */
static int64_t cross_gaps(replay *play, size_t *gap, int64_t time) {
    const capture *cap = play->cap;
    for (; *gap < cap->gaps.count && cap->gaps.items[*gap].from <= time; ++*gap)
        if (cap->gaps.items[*gap].to > play->trusted_from)
            play->trusted_from = cap->gaps.items[*gap].to;
    forget(play);
    if (play->trusted_from >= time)
        return play->trusted_from + 1;
    return *gap < cap->gaps.count ? cap->gaps.items[*gap].from : INT64_MAX;
}

static void play_all(replay *play, lane **heap) {
    capture *cap = play->cap;
    size_t count = 0, gap = 0;
    int64_t boundary = cross_gaps(play, &gap, 0);
    for (size_t i = 0; i < cap->threads.count; i++)
        if (play->lanes[i].thread->event_count)
            heap[count++] = &play->lanes[i];
    for (size_t i = count / 2; i-- > 0;)
        sift_down(play, heap, count, i);
    while (count && !cap->out_of_memory) {
        lane *own = heap[0];
        const trace_event *event = &cap->events.items[own->next];
        if ((int64_t)event->time >= boundary)
            boundary = cross_gaps(play, &gap, (int64_t)event->time);
        play_event(play, own, event);
        if (++own->next == own->thread->first_event + own->thread->event_count)
            heap[0] = heap[--count];
        sift_down(play, heap, count, 0);
    }
    if (cap->process.now >= boundary || cap->process.now <= play->trusted_from)
        cross_gaps(play, &gap, cap->process.now);
}

static void write_final_state(replay *play) {
    capture *cap = play->cap;
    bool settled = play->trusted_from < cap->process.now;
    for (size_t i = 0; i < cap->threads.count; i++) {
        lane *own = &play->lanes[i];
        own->thread->first_frame = (uint32_t)cap->frames.count;
        own->thread->too_deep = own->deeper != 0;
        cap_frame *frames = CAPTURE_ADD(cap, frames, own->frames.count);
        for (size_t j = 0; frames && j < own->frames.count; j++)
            frames[own->thread->frame_count++] = own->frames.items[j];
        settled = settled && !own->thread->waking;
    }
    cap->process.settled_at = settled ? cap->process.now : 0;
    CAP_EACH(task, cap->tasks) {
        lane *own = replay_worker(play, task->pool, task->worker);
        if (own)
            own->thread->tasks++;
    }
    size_t kept = 0;
    CAP_EACH(broadcast, cap->broadcasts)
        if (broadcast->ended || broadcast->began > play->trusted_from)
            cap->broadcasts.items[kept++] = *broadcast;
    cap->broadcasts.count = kept;
}

/* A clock may step back between two CPUs, and a damaged trace may say anything. */
static void straighten_times(capture *cap, const cap_thread *thread) {
    uint64_t latest = 1;
    for (size_t i = 0; i < thread->event_count; i++) {
        trace_event *event = &cap->events.items[thread->first_event + i];
        if (event->time > latest && event->time <= CAP_MAX_TIME)
            latest = event->time;
        event->time = latest;
    }
}

int capture_derive(capture *cap) {
    replay play = {.cap = cap,
                   .lanes = calloc(cap->threads.count + 1, sizeof(lane)),
                   .notable_ns = cap->process.slow_ns / 2};
    lane **heap = calloc(cap->threads.count + 1, sizeof(lane *));
    cap->out_of_memory |= !play.lanes || !heap;
    capture_sort(cap);
    CAP_EACH(gap, cap->gaps)
        gap->to = gap->to < CAP_MAX_TIME ? gap->to : CAP_MAX_TIME;
    if (cap->gaps.count)
        qsort(cap->gaps.items, cap->gaps.count, sizeof(cap_gap), by_start);
    for (size_t i = 0; play.lanes && heap && i < cap->threads.count; i++) {
        cap_thread *thread = &cap->threads.items[i];
        straighten_times(cap, thread);
        play.lanes[i] = (lane){.thread = thread, .next = thread->first_event};
        if (thread->pool)
            replay_remember(&play, &play.workers, (uint64_t)thread->pool << 16 | thread->worker, i);
    }
    if (play.lanes && heap) {
        play_all(&play, heap);
        write_final_state(&play);
        capture_sort(cap);
    }
    for (size_t i = 0; play.lanes && i < cap->threads.count; i++)
        free(play.lanes[i].frames.items);
    id_map *maps[] = {&play.workers, &play.waiters, &play.broadcasts, &play.tasks, &play.mutexes};
    for (size_t i = 0; i < sizeof maps / sizeof maps[0]; i++)
        id_map_clear(maps[i]);
    free(play.lanes);
    free(heap);
    return cap->out_of_memory ? -ENOMEM : 0;
}
