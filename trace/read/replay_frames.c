/* Each thread's jobs and waits, from events, and the evidence for those that were slow. */
#include "trace/read/memory.h"
#include "trace/read/replay.h"

#include <string.h>

#define MOST_EVENTS_SCANNED 262144
#define STARVED_AFTER_NS (STARVED_AFTER_MS * INT64_C(1000000))

static window_summary summarise(const replay *play, const lane *own, int64_t from) {
    window_walk walk = {.from = (uint64_t)from, .cursor = (uint64_t)own->thread->active_at};
    CAP_EACH(frame, own->frames)
        window_enter(&walk,
                     (window_job){.function = frame->function,
                                  .id = frame->id,
                                  .since = (uint64_t)frame->since,
                                  .name = frame->name,
                                  .job = frame->job,
                                  .source = frame->source},
                     frame->wait);
    bool complete = own->next - own->trusted_event <= MOST_EVENTS_SCANNED;
    return window_finish(&walk, play->cap->events.items, UINT64_MAX,
                         complete ? own->trusted_event : own->next - MOST_EVENTS_SCANNED, own->next,
                         complete);
}

/* Of two reports, the one that began nearer to the delay's own beginning says more about it. */
static void offer_usage(cap_delay *delay, const cap_usage *usage) {
    if (usage->to > delay->from && usage->from < delay->to &&
        (!delay->usage.to || __builtin_llabs(usage->from - delay->from) <
                                 __builtin_llabs(delay->usage.from - delay->from)))
        delay->usage = *usage;
}

cap_delay *replay_delay(replay *play, lane *own, delay_kind kind, int64_t from, uint64_t object) {
    const cap_thread *self = own->thread;
    cap_delay *delay = from > play->trusted_from && !own->deeper && self->pool
                           ? CAPTURE_ADD(play->cap, delays, 1)
                           : NULL;
    if (!delay)
        return NULL;
    *delay = (cap_delay){.from = from,
                         .to = self->active_at,
                         .object = object,
                         .window = summarise(play, own, from),
                         .pool = self->pool,
                         .tid = self->tid,
                         .worker = self->worker,
                         .kind = (uint8_t)kind};
    offer_usage(delay, &own->usage);
    memmove(own->delays + 1, own->delays, sizeof own->delays - sizeof *own->delays);
    own->delays[0] = play->cap->delays.count;
    return delay;
}

static void take_back(replay *play, lane *own) {
    play->cap->delays.count--;
    own->delays[0] = 0;
}

/* A trace shows a stall when its victim runs at last. One job must account for that delay. */
void replay_stall(replay *play, lane *own, int64_t from, bool is_timer) {
    int64_t now = own->thread->active_at, late = now - from;
    if (late <= play->notable_ns || from < own->stalled_until)
        return;
    own->stalled_until = now;
    cap_delay *delay = replay_delay(play, own, DELAY_STALL, from, (uint64_t)late);
    if (delay && (int64_t)delay->window.holder.held <= late / 2) {
        take_back(play, own);
    } else if (delay) {
        delay->tasks = !is_timer;
        delay->timers = is_timer;
    }
}

static cap_frame *top_of(const lane *own) {
    return own->frames.count && !own->deeper ? &own->frames.items[own->frames.count - 1] : NULL;
}

static void note_if_starved(replay *play, lane *own) {
    const cap_pool *pool = capture_pool(play->cap, own->thread->pool);
    int64_t now = own->thread->active_at, from = pool && pool->queued ? pool->queued_since : now;
    for (unsigned i = 0; pool && now - from >= STARVED_AFTER_NS && i < pool->threads; i++) {
        const lane *other = replay_worker(play, pool->id, i);
        const cap_frame *top = other ? top_of(other) : NULL;
        if (!top || wait_takes_work(top->wait))
            return;
        from = other->thread->held_since > from ? other->thread->held_since : from;
    }
    if (pool && now - from >= STARVED_AFTER_NS)
        replay_delay(play, own, DELAY_STARVED, from, pool->queued);
}

static void note_if_buried(replay *play, lane *own, const cap_frame *wait) {
    if (!wait->over_at || !wait_takes_work(wait->wait) ||
        own->thread->active_at - wait->over_at <= play->notable_ns)
        return;
    cap_delay *delay = replay_delay(play, own, DELAY_BURIED, wait->over_at, wait->id);
    if (delay && (int64_t)delay->window.holder.since < wait->since) {
        take_back(play, own);
    } else if (delay) {
        delay->wait = wait->wait;
        delay->waiter = own->frames.count > 1 ? wait[-1].function : 0;
    }
}

static void push(replay *play, lane *own, cap_frame frame) {
    cap_frame *added = own->frames.count < CAP_MAX_FRAMES
                           ? TABLE_ADD(own->frames, 1, &play->cap->out_of_memory)
                           : NULL;
    if (added)
        *added = frame;
    else
        own->deeper++;
}

/* What ends may have begun before the trace. */
static void pop(lane *own) {
    if (own->deeper)
        own->deeper--;
    else if (own->frames.count)
        own->frames.count--;
}

static void begin_job(replay *play, lane *own, const trace_event *event) {
    cap_pool *pool =
        event->d == SOURCE_INJECTOR ? (cap_pool *)capture_pool(play->cap, own->thread->pool) : NULL;
    if (pool && pool->queued) {
        pool->queued--;
        pool->queued_since =
            (int64_t)event->time; /* the next one may be older, but is no younger */
    }
    own->thread->held_since = (int64_t)event->time;
    push(play, own,
         (cap_frame){.since = (int64_t)event->time,
                     .deadline = INT64_MAX,
                     .function = event->a,
                     .id = event->b,
                     .name = event->c,
                     .job = event->e,
                     .source = (uint8_t)event->d});
}

static void begin_wait(replay *play, lane *own, const trace_event *event) {
    int64_t deadline = (int64_t)event->b;
    replay_remember(play, &play->waiters, own->thread->tid, (size_t)(own - play->lanes));
    push(play, own,
         (cap_frame){.since = (int64_t)event->time,
                     .deadline = deadline > CAP_MAX_TIME ? INT64_MAX : clamp_time(deadline),
                     .id = event->a,
                     .wait = event->e});
}

static void set_latch(const replay *play, const trace_event *event) {
    size_t index = id_map_get(&play->waiters, event->c);
    const lane *waiter = index == ID_NOT_FOUND ? NULL : &play->lanes[index];
    for (size_t i = waiter ? waiter->frames.count : 0; i-- > 0;) {
        cap_frame *frame = &waiter->frames.items[i];
        if (frame->wait && frame->wait == event->e && frame->id == event->a) {
            frame->over_at = (int64_t)event->time;
            return;
        }
    }
}

static void report_usage(replay *play, lane *own, const trace_event *event) {
    rec_usage reported = {.to = event->time,
                          .cpu_ns = (int64_t)event->b,
                          .runqueue_ns = event->c * INT64_C(1000),
                          .runqueue_is = event->e,
                          .slept = event->d};
    if (event->a >= event->time)
        return;
    own->usage = usage_bounds(&reported, (int64_t)(event->time - event->a), (int64_t)event->time);
    for (size_t i = 0; i < sizeof own->delays / sizeof *own->delays; i++)
        if (own->delays[i])
            offer_usage(&play->cap->delays.items[own->delays[i] - 1], &own->usage);
}

void replay_frames(replay *play, lane *own, const trace_event *event) {
    cap_thread *self = own->thread;
    switch (event->kind) {
    case EVENT_job_begin:
        begin_job(play, own, event);
        break;
    case EVENT_job_end:
        if (self->active_at - self->held_since >= STARVED_AFTER_NS)
            note_if_starved(play, own);
        self->finished++;
        self->held_since = self->active_at;
        pop(own);
        break;
    case EVENT_wait_begin:
        begin_wait(play, own, event);
        break;
    case EVENT_wait_end:
        if (top_of(own))
            note_if_buried(play, own, top_of(own));
        if (wait_takes_work(event->e))
            self->held_since = self->active_at;
        pop(own);
        break;
    case EVENT_latch_set:
        set_latch(play, event);
        break;
    case EVENT_cpu_usage:
        report_usage(play, own, event);
        break;
    default:
        break;
    }
}
