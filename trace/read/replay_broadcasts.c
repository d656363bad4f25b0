/* Broadcasts and their shares, from events. One that began before the trace is left out. */
#include "trace/read/replay.h"

static cap_broadcast *open_broadcast(const replay *play, uint64_t id) {
    size_t index = id_map_get(&play->broadcasts, id);
    return index == ID_NOT_FOUND ? NULL : &play->cap->broadcasts.items[index];
}

static cap_share *share_of(const replay *play, uint64_t id, unsigned worker) {
    const cap_broadcast *broadcast = open_broadcast(play, id);
    return broadcast && worker < broadcast->share_count
               ? &play->cap->shares.items[broadcast->first_share + worker]
               : NULL;
}

static size_t number_of(const replay *play, const cap_share *share) {
    return (size_t)(share - play->cap->shares.items) + 1;
}

/* Each share has several events, which bounds the rows that a damaged trace can ask for. */
static void begin(replay *play, const lane *own, const trace_event *event) {
    capture *cap = play->cap;
    cap_pool *pool = (cap_pool *)capture_pool(cap, event->c);
    uint16_t threads = event->d < CAP_MAX_WORKERS ? event->d : CAP_MAX_WORKERS;
    bool has_rows =
        (int64_t)event->time > play->trusted_from && cap->shares.count < cap->events.count;
    cap_share *rows = CAPTURE_ADD(cap, shares, has_rows ? threads : 0);
    cap_broadcast *broadcast = rows ? CAPTURE_ADD(cap, broadcasts, 1) : NULL;
    if (!broadcast)
        return;
    *broadcast = (cap_broadcast){.id = event->a,
                                 .function = event->b,
                                 .began = (int64_t)event->time,
                                 .first_share = (uint32_t)(rows - cap->shares.items),
                                 .share_count = has_rows ? threads : 0,
                                 .threads = threads,
                                 .pool = event->c,
                                 .caller_tid = own->thread->tid,
                                 .detached = event->e};
    for (uint16_t i = 0; i < broadcast->share_count; i++)
        rows[i].worker = i;
    replay_remember(play, &play->broadcasts, event->a, cap->broadcasts.count - 1);
    if (pool)
        pool->broadcasts++;
}

static void end(replay *play, const trace_event *event) {
    cap_broadcast *broadcast = open_broadcast(play, event->a);
    cap_pool *pool = broadcast ? (cap_pool *)capture_pool(play->cap, broadcast->pool) : NULL;
    if (!broadcast)
        return;
    broadcast->ended = (int64_t)event->time;
    for (unsigned i = 0; i < broadcast->share_count; i++)
        if (broadcast->began <= play->trusted_from ||
            !play->cap->shares.items[broadcast->first_share + i].ended)
            broadcast->share_count = 0;
    if (pool)
        histogram_add(&pool->broadcast_latency, broadcast->ended - broadcast->began);
    id_map_remove(&play->broadcasts, event->a);
}

static void push_or_withdraw(replay *play, const trace_event *event) {
    cap_share *share = share_of(play, event->a, event->d);
    lane *target = share ? replay_worker(play, event->c, event->d) : NULL;
    bool is_push = event->kind == EVENT_broadcast_push;
    if (share && is_push) {
        share->pushed = (int64_t)event->time;
    } else if (share) {
        share->ended = (int64_t)event->time;
        share->withdrawn = true;
    }
    if (target && is_push) {
        target->thread->shares_queued++;
        target->thread->pushed_at = share->pushed;
        target->thread->pushed_broadcast = event->a;
    } else if (target && target->thread->shares_queued) {
        target->thread->shares_queued--;
    }
}

static void notify(replay *play, lane *own, const trace_event *event) {
    cap_share *share = event->a ? share_of(play, event->a, event->d) : NULL;
    lane *target = share && !share->started ? replay_worker(play, event->c, event->d) : NULL;
    own->unparking = 0;
    if (!target)
        return;
    share->notified = (int64_t)event->time;
    share->was_blocked = event->e != 0;
    if (share->was_blocked)
        own->unparking = number_of(play, share);
    else if (!target->passed_share)
        target->passed_share = number_of(play, share);
}

static void unpark(replay *play, lane *own, const trace_event *event) {
    cap_share *share = own->unparking ? &play->cap->shares.items[own->unparking - 1] : NULL;
    if (share && !share->started && share->worker == event->d) {
        share->notified = (int64_t)event->time;
        share->unparked = true;
    }
    own->unparking = 0;
}

/* If another waker had cleared is_blocked first, the park is that waker's to end. */
static void park(replay *play, const lane *own) {
    cap_share *share = own->passed_share ? &play->cap->shares.items[own->passed_share - 1] : NULL;
    const cap_thread *self = own->thread;
    if (share && !share->ended && self->looked_at > share->notified &&
        self->woken_at < self->sleepy_at)
        share->slept_through = true;
}

static void start_share(replay *play, lane *own, const trace_event *event) {
    cap_thread *self = own->thread;
    cap_share *share = share_of(play, event->b, self->worker);
    int64_t time = (int64_t)event->time;
    own->passed_share = 0;
    if (!share || !share->pushed)
        return;
    self->shares_queued -= self->shares_queued != 0;
    share->started = time;
    share->awake = self->park_ended_at >= share->pushed ? self->park_ended_at : 0;
    if (time - share->pushed > play->notable_ns &&
        !window_is_covered((uint64_t)share->pushed, (uint64_t)own->late_until, event->time)) {
        own->late_until = time;
        replay_delay(play, own, DELAY_SHARE, share->pushed, event->b);
    }
}

static void end_share(replay *play, lane *own, const trace_event *event) {
    cap_share *share = share_of(play, event->b, own->thread->worker);
    if (!share || !share->started)
        return;
    share->ended = (int64_t)event->time;
    if (share->ended - share->started > play->notable_ns)
        replay_delay(play, own, DELAY_HANDLER, share->started, event->b);
}

void replay_broadcasts(replay *play, lane *own, const trace_event *event) {
    switch (event->kind) {
    case EVENT_broadcast_begin:
        begin(play, own, event);
        break;
    case EVENT_broadcast_end:
        end(play, event);
        break;
    case EVENT_broadcast_push:
    case EVENT_broadcast_withdraw:
        push_or_withdraw(play, event);
        break;
    case EVENT_notify_worker_latch_is_set:
        notify(play, own, event);
        break;
    case EVENT_unpark:
        unpark(play, own, event);
        break;
    case EVENT_park:
        park(play, own);
        break;
    case EVENT_job_begin:
        if (event->e == JOB_SHARE)
            start_share(play, own, event);
        break;
    case EVENT_job_end:
        if (event->e == JOB_SHARE)
            end_share(play, own, event);
        break;
    default:
        break;
    }
}
