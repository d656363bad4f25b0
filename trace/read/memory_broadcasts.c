/* From a recorder to a capture: the latest broadcasts, and the notes of what was slow. */
#include "trace/read/memory.h"

#include <stdlib.h>

static cap_share share_of(const memory *from, const rec_share *row, unsigned worker) {
    return (cap_share){.pushed = memory_time(from, row->pushed),
                       .notified = memory_time(from, row->notified),
                       .awake = memory_time(from, row->awake),
                       .started = memory_time(from, row->started),
                       .ended = memory_time(from, row->ended),
                       .worker = (uint16_t)worker,
                       .was_blocked = row->notified != 0,
                       .withdrawn = row->ended && !row->started};
}

/* The worker writes a share's row only when it starts it, and reuses the row 64 shares later.
 * Returns false if nothing is known of the share any more. */
static bool find_share(const memory *from, const rec_thread *worker, const rec_broadcast *broadcast,
                       cap_share *share) {
    const rec_marks *marks = &worker->marks;
    rec_share row = worker->shares[broadcast->sequence % RECORD_SHARES];
    bool queued = row.broadcast < broadcast->id &&
                  (marks->pushed_broadcast < broadcast->id ||
                   marks->shares_pushed != worker->shares_taken + marks->shares_withdrawn);
    if (row.broadcast != broadcast->id) {
        row =
            (rec_share){.pushed = marks->pushed_broadcast < broadcast->id ? 0 : broadcast->pushed,
                        .notified = marks->woken_broadcast == broadcast->id ? marks->woken_at : 0,
                        .awake = worker->unparked_at > broadcast->pushed ? worker->unparked_at : 0};
        for (uint32_t i = 0; i < worker->depth && i < CAP_MAX_FRAMES; i++) {
            const rec_frame *frame = &worker->frames[i];
            if (!frame->wait && frame->job == JOB_SHARE && frame->id == broadcast->id)
                row = (rec_share){.pushed = broadcast->pushed, .started = frame->since};
        }
        if (!broadcast->open || (!queued && !row.started))
            return false;
    }
    *share = share_of(from, &row, worker->worker);
    return true;
}

/* A broadcast that is over but has lost rows is left to the notes, which have it if it was slow. */
static void add_latest(memory *from, const rec_pool *pool, const rec_broadcast *record,
                       const rec_thread *const *workers) {
    capture *cap = from->cap;
    cap_broadcast broadcast = {.id = record->id,
                               .function = record->function,
                               .began = memory_time(from, record->pushed),
                               .first_share = (uint32_t)cap->shares.count,
                               .threads = (uint16_t)pool->threads,
                               .pool = pool->id,
                               .caller_tid = record->caller_tid,
                               .detached = record->detached};
    cap_share *rows = CAPTURE_ADD(cap, shares, pool->threads);
    bool open = false;
    for (unsigned i = 0; rows && i < pool->threads; i++) {
        cap_share *row = &rows[broadcast.share_count];
        if (!workers[i] || !find_share(from, workers[i], record, row))
            continue;
        broadcast.share_count++;
        open |= !row->ended;
        broadcast.ended = row->ended > broadcast.ended ? row->ended : broadcast.ended;
    }
    if (open)
        broadcast.ended = 0;
    bool worth_keeping = open ? record->open : rows && broadcast.share_count == pool->threads;
    cap_broadcast *added = worth_keeping ? CAPTURE_ADD(cap, broadcasts, 1) : NULL;
    cap->shares.count = broadcast.first_share + (added ? broadcast.share_count : 0U);
    if (added)
        *added = broadcast;
}

static void add_pool_broadcasts(memory *from, const rec_pool *pool) {
    const rec_thread *workers[CAP_MAX_WORKERS] = {0};
    CAP_EACH(copy, from->threads)
        if (copy->slot.thread.pool == pool->id)
            workers[copy->slot.thread.worker] = &copy->slot.thread;
    for (unsigned i = 0; i < RECORD_BROADCASTS; i++)
        if (pool->broadcasts[i].id && pool->broadcasts[i].pushed)
            add_latest(from, pool, &pool->broadcasts[i], workers);
}

static void add_delay(memory *from, const rec_delay *noted, uint64_t repeats) {
    cap_delay *delay =
        noted->to && noted->kind < DELAY_KINDS ? CAPTURE_ADD(from->cap, delays, 1) : NULL;
    if (!delay)
        return;
    *delay = (cap_delay){.from = memory_time(from, noted->from),
                         .to = memory_time(from, noted->to),
                         .object = noted->object,
                         .waiter = noted->waiter,
                         .repeats = repeats,
                         .window = noted->window,
                         .usage = usage_bounds(&noted->usage, memory_time(from, noted->usage.from),
                                               memory_time(from, noted->usage.to)),
                         .pool = noted->pool,
                         .tid = noted->tid,
                         .tasks = noted->tasks,
                         .timers = noted->timers,
                         .descriptors = noted->descriptors,
                         .worker = noted->worker,
                         .kind = noted->kind,
                         .wait = noted->wait};
    window_summary *window = &delay->window;
    window->holder.since = (uint64_t)memory_time(from, window->holder.since);
    window->holder.until = (uint64_t)memory_time(from, window->holder.until);
    uint64_t *durations[] = {&window->holder.held, &window->holder.waited, &window->busiest_time,
                             &window->local_time, &window->shares_time};
    for (size_t i = 0; i < sizeof durations / sizeof *durations; i++)
        *durations[i] = (uint64_t)memory_duration(from, *durations[i]);
}

static int by_worker(const void *a, const void *b) {
    return ((const cap_share *)a)->worker - ((const cap_share *)b)->worker;
}

/* `latest` is how many broadcasts, sorted, came from the pools' own tables. */
static void add_noted(memory *from, const rec_broadcast_note *noted, size_t latest) {
    capture *cap = from->cap;
    if (noted->share_count > NOTE_SHARES || noted->threads > CAP_MAX_WORKERS || !noted->ended)
        return;
    add_delay(from, &noted->late, 0);
    add_delay(from, &noted->handler, 0);
    capture sorted = {.broadcasts = {cap->broadcasts.items, latest, latest}};
    cap_broadcast *broadcast = (cap_broadcast *)capture_broadcast(&sorted, noted->id);
    if (broadcast && broadcast->ended) {
        broadcast->repeats = (uint32_t)noted->note.repeats;
        return;
    }
    cap_share *rows = CAPTURE_ADD(cap, shares, noted->share_count);
    if (!rows || (!broadcast && !(broadcast = CAPTURE_ADD(cap, broadcasts, 1))))
        return;
    for (unsigned i = 0; i < noted->share_count; i++)
        rows[i] = share_of(from, &noted->shares[i], noted->workers[i] % CAP_MAX_WORKERS);
    qsort(rows, noted->share_count, sizeof *rows, by_worker);
    *broadcast = (cap_broadcast){.id = noted->id,
                                 .function = noted->function,
                                 .began = memory_time(from, noted->pushed),
                                 .ended = memory_time(from, noted->ended),
                                 .first_share = (uint32_t)(rows - cap->shares.items),
                                 .share_count = noted->share_count,
                                 .threads = noted->threads,
                                 .pool = noted->pool,
                                 .caller_tid = noted->caller_tid,
                                 .repeats = (uint32_t)noted->note.repeats,
                                 .detached = noted->detached != 0};
}

/* False if the place is empty, or a writer was at it during the copy. */
static bool read_note(memory *from, rec_table_id table, const uint32_t *written, uint32_t index,
                      rec_note *note) {
    uint32_t per_ring = table == TABLE_DELAYS ? NOTE_DELAYS_PER_RING : NOTE_BROADCASTS_PER_RING;
    if (written[index / per_ring] <= index % per_ring)
        return false;
    memory_read(from, table, index, 0, note, from->header.tables[table].stride);
    return note->sequence && !(note->sequence & 1) &&
           note->sequence == memory_word(from, table, index, offsetof(rec_note, sequence));
}

void memory_read_broadcasts(memory *from) {
    const rec_header *header = &from->header;
    CAP_EACH(pool, from->pools)
        add_pool_broadcasts(from, pool);
    capture_sort(from->cap);
    size_t latest = from->cap->broadcasts.count;
    for (uint32_t i = 0; i < header->tables[TABLE_BROADCASTS].used; i++) {
        rec_broadcast_note noted;
        if (read_note(from, TABLE_BROADCASTS, header->broadcasts_written, i, &noted.note))
            add_noted(from, &noted, latest);
    }
    for (uint32_t i = 0; i < header->tables[TABLE_DELAYS].used; i++) {
        rec_delay_note noted;
        if (read_note(from, TABLE_DELAYS, header->delays_written, i, &noted.note))
            add_delay(from, &noted.delay, noted.note.repeats);
    }
}
