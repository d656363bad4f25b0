/* Notes of what was slow, written by the thread that saw it end. They hold evidence only: the
 * conclusions are drawn in trace/diagnose, for every source alike. */
#include "trace/record/frames.h"
#include "trace/record/region.h"

#include <string.h>

/* Reads what another thread may be writing. The caller checks the copy, or can live with a mix. */
static __attribute__((no_sanitize("thread"), noinline)) void peek(void *to, const void *from,
                                                                  size_t size) {
    typedef uint64_t __attribute__((may_alias)) word;
    for (size_t i = 0; i < size / sizeof(word); i++)
        ((word *)to)[i] = ((const volatile word *)from)[i];
}

static uint64_t mix(uint64_t key, uint64_t value) {
    key = (key ^ value) * UINT64_C(0x9e3779b97f4a7c15);
    return key ^ key >> 32;
}

/* Returns a note of the right ring, marked as being written, or NULL if a preempted writer still
 * has it. Each magnitude is twice the one before. Once a ring is full, a culprit that is already in
 * it replaces only its own notes. */
static void *claim(rec_table_id table, uint32_t *written, uint64_t duration, uint64_t key) {
    unsigned per_ring = region->tables[table].capacity / NOTE_RINGS;
    unsigned magnitude = 63 - (unsigned)__builtin_clzll(duration / recorder.notable | 1);
    unsigned ring = (magnitude < NOTE_MAGNITUDES ? magnitude : NOTE_MAGNITUDES - 1) * NOTE_LANES +
                    (unsigned)(key % NOTE_LANES);
    uint32_t turn = __atomic_fetch_add(&written[ring], 1, __ATOMIC_SEQ_CST);
    rec_note *note = region_item(table, (size_t)ring * per_ring + turn % per_ring);
    for (unsigned i = 0; turn >= per_ring && i < per_ring && RECORD_GET(note->key) != key; i++)
        note = region_item(table, (size_t)ring * per_ring + (turn + i + 1) % per_ring);
    if (__atomic_fetch_or(&note->sequence, 1, __ATOMIC_SEQ_CST) & 1)
        return NULL;
    note->repeats = note->key == key ? note->repeats + 1 : 0;
    RECORD_SET(note->key, key);
    return note;
}

static void advance(uint64_t *sequence) {
    __atomic_fetch_add(sequence, 1, __ATOMIC_SEQ_CST);
}

static void note_delay(const rec_delay *delay) {
    uint64_t key = mix(mix(delay->kind + 1U, delay->pool), delay->window.busiest);
    rec_delay_note *note =
        claim(TABLE_DELAYS, region->delays_written, record_elapsed(delay->from, delay->to), key);
    if (note) {
        note->delay = *delay;
        advance(&note->note.sequence);
    }
}

static window_job job_of(const rec_frame *frame) {
    return (window_job){.function = frame->function,
                        .id = frame->id,
                        .since = frame->since,
                        .name = frame->name,
                        .job = frame->job,
                        .source = frame->source};
}

static window_summary summarise(rec_thread *self, uint64_t from) {
    if (self->unwritten)
        record_catch_up(self);
    window_walk walk = {.from = from, .cursor = self->now};
    for (uint32_t i = 0; i < self->depth && i < RECORD_FRAMES - 1; i++)
        window_enter(&walk, job_of(&self->frames[i]), self->frames[i].wait);
    if (self->depth >= RECORD_FRAMES)
        return walk.summary;
    uint64_t first = self->head > self->ring_mask ? self->head - self->ring_mask : 0;
    return window_finish(&walk, (const trace_event *)(uintptr_t)self->ring, self->ring_mask, first,
                         self->head, first == 0);
}

static rec_delay gather(rec_thread *self, delay_kind kind, uint64_t from, uint64_t object) {
    return (rec_delay){.from = from,
                       .to = self->now,
                       .object = object,
                       .window = summarise(self, from),
                       .usage = usage_since(self, from),
                       .pool = self->pool,
                       .tid = self->tid,
                       .worker = self->worker,
                       .kind = (uint8_t)kind};
}

static void keep_for_broadcast(rec_slot *slot, rec_delay *latest, const rec_delay *delay) {
    advance(&slot->evidence_sequence);
    *latest = *delay;
    advance(&slot->evidence_sequence);
    note_delay(delay);
}

void record_late_share(rec_thread *self, const rec_share *share) {
    rec_slot *slot = slot_of(self);
    if (!is_recording(self) || window_is_covered(share->pushed, slot->late.to, self->now))
        return;
    rec_delay delay = gather(self, DELAY_SHARE, share->pushed, share->broadcast);
    keep_for_broadcast(slot, &slot->late, &delay);
}

static const rec_slot *worker_slot(const rec_pool_slot *pool, unsigned index) {
    uint16_t position = RECORD_GET(pool->workers[index]);
    return position ? region_item(TABLE_THREADS, position - 1U) : NULL;
}

/* Since when another worker has done nothing but stay inside one job, which goes in `job`; `now` if
 * it is not in one. */
static __attribute__((no_sanitize("thread"), noinline)) uint64_t
held_since(const volatile rec_thread *worker, uint64_t now, rec_frame *job) {
    uint32_t depth = worker->depth;
    if (worker->phase != PHASE_RUNNING || depth == 0 || depth >= RECORD_FRAMES)
        return now;
    depth -= worker->frames[depth - 1].wait && depth > 1;
    peek(job, (const void *)&worker->frames[depth - 1], sizeof *job);
    return record_held_since((const rec_thread *)worker, job);
}

/* When the work that now waits in the pool's queues began to, or `now`. */
static __attribute__((no_sanitize("thread"), noinline)) uint64_t
queued_since(const rec_pool_slot *slot, uint64_t now, uint64_t *queued) {
    const volatile rec_pool *pool = &slot->pool;
    uint64_t oldest = now;
    int64_t count = (int64_t)(pool->injected - pool->taken);
    if (count > 0) {
        *queued += (uint64_t)count;
        oldest = record_injected_since(&slot->pool);
    }
    for (unsigned i = 0; i < pool->threads; i++) {
        const volatile rec_thread *worker = &worker_slot(slot, i)->thread;
        count = (int64_t)(worker->jobs_pushed - worker->jobs_popped - worker->marks.jobs_stolen);
        if (count > 0) {
            *queued += (uint64_t)count;
            oldest = worker->queued_since < oldest ? worker->queued_since : oldest;
        }
    }
    return oldest;
}

/* The first worker to come out of a long job finds all the others still inside theirs. */
static void note_if_starved(rec_thread *self, uint64_t from) {
    const rec_pool_slot *pool = slot_of(self)->pool;
    const uint64_t limit = STARVED_AFTER_MS * ticks.per_ms;
    for (unsigned i = 0; i < pool->pool.threads; i++) {
        const rec_slot *other = worker_slot(pool, i);
        if (!other || record_elapsed(from, self->now) < limit)
            return;
        rec_frame job;
        uint64_t since = i == self->worker ? from : held_since(&other->thread, self->now, &job);
        from = since > from ? since : from;
    }
    uint64_t queued = 0, oldest = queued_since(pool, self->now, &queued);
    from = oldest > from ? oldest : from;
    if (record_elapsed(from, self->now) >= limit) {
        rec_delay delay = gather(self, DELAY_STARVED, from, queued);
        note_delay(&delay);
    }
}

/* A ready descriptor cannot be seen without polling, so any at all count as kept waiting. */
static void note_if_stalled(rec_thread *self, uint64_t from) {
    uint64_t ready_since = self->now, held = record_elapsed(from, self->now);
    uint32_t tasks = record_ready_tasks(&ready_since);
    int64_t timer_late = self->timers ? monotonic_ns() - self->next_timer : 0;
    int64_t late = ticks_to_ns(record_elapsed(ready_since, self->now));
    late = timer_late > late ? timer_late : late;
    if (held <= recorder.notable || (!self->descriptors && late <= recorder.slow_ns / 2))
        return;
    rec_delay delay = gather(self, DELAY_STALL, from, (uint64_t)late);
    delay.tasks = tasks;
    delay.timers = timer_late > 0 ? self->timers : 0;
    delay.descriptors = self->descriptors;
    note_delay(&delay);
}

static void note_slow_job(rec_thread *self, const rec_frame *frame) {
    rec_slot *slot = slot_of(self);
    if (frame->job == JOB_SHARE) {
        rec_delay delay = gather(self, DELAY_HANDLER, frame->since, frame->id);
        keep_for_broadcast(slot, &slot->handler, &delay);
    }
    note_if_stalled(self, record_held_since(self, frame));
    note_if_starved(self, record_held_since(self, frame));
}

static void note_if_buried(rec_thread *self, const rec_frame *wait) {
    if (!wait_takes_work(wait->wait))
        return;
    rec_delay delay = gather(self, DELAY_BURIED, RECORD_GET(wait->over_at), wait->id);
    delay.wait = wait->wait;
    delay.waiter = self->depth ? self->frames[self->depth - 1].function : 0;
    if (delay.window.holder.since >= wait->since)
        note_delay(&delay);
}

void record_slow_frame(rec_thread *self, const rec_frame *frame) {
    if (!is_recording(self) || !self->pool)
        return;
    if (frame->wait)
        note_if_buried(self, frame);
    else
        note_slow_job(self, frame);
}

/* A share that was withdrawn, or whose row has been reused, is not there. */
static bool peek_share(const rec_slot *worker, const rec_broadcast *broadcast, rec_share *share) {
    if (!worker)
        return false;
    peek(share, &worker->thread.shares[broadcast->sequence % RECORD_SHARES], sizeof *share);
    return share->broadcast == broadcast->id;
}

static void peek_evidence(const rec_slot *worker, rec_delay *late, rec_delay *handler) {
    uint64_t sequence = __atomic_load_n(&worker->evidence_sequence, __ATOMIC_SEQ_CST);
    peek(late, &worker->late, sizeof *late);
    peek(handler, &worker->handler, sizeof *handler);
    if (sequence & 1 || sequence != __atomic_load_n(&worker->evidence_sequence, __ATOMIC_SEQ_CST))
        late->to = handler->to = 0;
}

static void add_share(rec_broadcast_note *note, unsigned worker, const rec_share *share) {
    unsigned at = note->share_count;
    if (at < NOTE_SHARES) {
        note->share_count++;
    } else {
        at = 0;
        for (unsigned i = 1; i < NOTE_SHARES; i++)
            at = note->shares[i].ended < note->shares[at].ended ? i : at;
        if (note->shares[at].ended > share->ended)
            return;
    }
    note->workers[at] = (uint16_t)worker;
    note->shares[at] = *share;
}

/* A worker that has not reached this broadcast never will: its share was withdrawn. The row says
 * so by having an end and no start. What holds the worker is the evidence. */
static bool describe_withdrawn(const rec_slot *worker, const rec_broadcast *broadcast, uint64_t now,
                               rec_share *share, rec_delay *late) {
    if (!worker || share->broadcast > broadcast->id)
        return false;
    *share = (rec_share){.broadcast = broadcast->id, .pushed = broadcast->pushed, .ended = now};
    rec_frame frame = {0};
    uint64_t since = held_since(&worker->thread, now, &frame);
    if (since >= now)
        return true;
    *late = (rec_delay){.from = broadcast->pushed,
                        .to = now,
                        .object = broadcast->id,
                        .window.holder = job_of(&frame),
                        .pool = worker->thread.pool,
                        .worker = worker->thread.worker};
    late->window.holder.until = now;
    late->window.holder.held = now - (since > late->from ? since : late->from);
    late->window.busiest = frame.function;
    return true;
}

void record_slow_broadcast(rec_thread *self, const rec_pool *pool, const rec_broadcast *broadcast) {
    if (!region_holds(pool) || region->ring_size < RECORD_LEAST_RING)
        return;
    rec_broadcast_note draft = {.id = broadcast->id,
                                .function = broadcast->function,
                                .pushed = broadcast->pushed,
                                .ended = self->now,
                                .pool = pool->id,
                                .caller_tid = broadcast->caller_tid,
                                .threads = (uint16_t)pool->threads,
                                .detached = broadcast->detached};
    uint64_t latest_end = 0;
    for (unsigned i = 0; i < pool->threads; i++) {
        const rec_slot *worker = worker_slot(pool_slot_of(pool), i);
        rec_share share = {0};
        rec_delay held = {0};
        if (!peek_share(worker, broadcast, &share) &&
            !describe_withdrawn(worker, broadcast, self->now, &share, &held))
            continue;
        add_share(&draft, i, &share);
        if (share.ended <= latest_end)
            continue;
        latest_end = share.ended;
        if (share.started)
            peek_evidence(worker, &draft.late, &draft.handler);
        else
            draft.late = held;
    }
    if (draft.late.to <= draft.pushed)
        draft.late = (rec_delay){0};
    if (draft.handler.object != draft.id)
        draft.handler = (rec_delay){0};
    uint64_t key = mix(mix(draft.function, draft.pool), draft.late.window.busiest);
    rec_broadcast_note *note = claim(TABLE_BROADCASTS, region->broadcasts_written,
                                     record_elapsed(draft.pushed, draft.ended), key);
    if (!note)
        return;
    memcpy(&note->id, &draft.id,
           offsetof(rec_broadcast_note, shares) - offsetof(rec_broadcast_note, id) +
               draft.share_count * sizeof(rec_share));
    advance(&note->note.sequence);
}
