/* From a recorder to a capture: the process, its pools, threads, tasks, names and modules. */
#include "trace/read/memory.h"

#include <stdlib.h>
#include <string.h>

#define CHUNK_BYTES 65536

static void copy_name(char to[CAP_NAME_SIZE], const char from[RECORD_NAME_SIZE]) {
    memcpy(to, from, strnlen(from, CAP_NAME_SIZE - 1));
}

static int64_t deadline_of(int64_t deadline) {
    return deadline > CAP_MAX_TIME ? INT64_MAX : clamp_time(deadline);
}

/* Counters that different threads write can be read out of step. */
static uint64_t excess(uint64_t added, uint64_t removed) {
    return (int64_t)(added - removed) > 0 ? added - removed : 0;
}

static void each_item(memory *from, rec_table_id table,
                      void (*visit)(memory *from, const void *item, uint32_t index)) {
    const rec_table *place = &from->header.tables[table];
    char *chunk = aligned_alloc(64, CHUNK_BYTES);
    from->cap->out_of_memory |= !chunk;
    for (uint32_t first = 0, count; chunk && first < place->used; first += count) {
        count = CHUNK_BYTES / place->stride;
        count = count < place->used - first ? count : place->used - first;
        memory_read(from, table, first, 0, chunk, (size_t)count * place->stride);
        for (uint32_t i = 0; i < count; i++)
            visit(from, chunk + (size_t)i * place->stride, first + i);
    }
    free(chunk);
}

static void add_name(memory *from, const void *item, uint32_t index) {
    capture_set_name(from->cap, index, item);
}

static void add_module(memory *from, const void *item, uint32_t index) {
    (void)index;
    const rec_module *loaded = item;
    cap_module *module = loaded->end > loaded->start ? CAPTURE_ADD(from->cap, modules, 1) : NULL;
    if (!module)
        return;
    *module = (cap_module){.bias = loaded->bias,
                           .start = loaded->start,
                           .end = loaded->end,
                           .path = capture_add_text(from->cap, loaded->path, sizeof loaded->path)};
    if (loaded->build_id_size <= sizeof module->build_id) {
        module->build_id_size = loaded->build_id_size;
        memcpy(module->build_id, loaded->build_id, loaded->build_id_size);
    }
}

/* False if the slot is free, or changed hands during the copy. */
static bool read_slot(memory *from, rec_table_id table, uint32_t index, rec_tenancy *slot) {
    memory_read(from, table, index, 0, slot, from->header.tables[table].stride);
    return slot->serial && slot->serial == memory_word(from, table, index, 0);
}

static void add_pool(memory *from, const rec_pool_slot *slot) {
    const rec_pool *state = &slot->pool;
    cap_pool *pool = CAPTURE_ADD(from->cap, pools, 1);
    if (!pool)
        return;
    *pool = (cap_pool){.injected = state->injected,
                       .queued = excess(state->injected, state->taken),
                       .id = state->id,
                       .threads = state->threads,
                       .current_thread = state->current_thread,
                       .enable_io = state->enable_io,
                       .enable_time = state->enable_time,
                       .closing = state->closing,
                       .closed = slot->tenancy.closed != 0};
    copy_name(pool->name, state->name);
    if (pool->queued)
        pool->queued_since = memory_time(from, record_injected_since(state));
    from->pools.items[from->pools.count++] = *state;
}

/* The recorder's buckets are powers of two of ticks. Each goes whole into the first bucket that
 * covers it, so no duration is made to look shorter than it was. */
static void add_histogram(const memory *from, cap_histogram *total, const rec_histogram *part) {
    total->sum_ns += (uint64_t)memory_duration(from, part->sum);
    for (unsigned i = 0, bucket = 0; i < RECORD_BUCKETS; i++) {
        /* The calibrated rate never changes, so a count never moves between buckets. */
        double bound_us = (double)(UINT64_C(1) << i) * 1000 / (double)from->header.ticks_per_ms;
        while (bucket < CAP_BUCKETS - 1 && bound_us > (double)(1U << bucket))
            bucket++;
        total->buckets[bucket] += part->buckets[i];
    }
}

static void add_frames(memory *from, cap_thread *thread, const rec_thread *state) {
    thread->too_deep = state->depth > CAP_MAX_FRAMES;
    uint32_t count = thread->too_deep ? CAP_MAX_FRAMES : state->depth;
    thread->first_frame = (uint32_t)from->cap->frames.count;
    cap_frame *frames = CAPTURE_ADD(from->cap, frames, count);
    for (; frames && thread->frame_count < count; thread->frame_count++) {
        const rec_frame *level = &state->frames[thread->frame_count];
        cap_frame *frame = &frames[thread->frame_count];
        *frame = (cap_frame){.since = memory_time(from, level->since),
                             .deadline = INT64_MAX,
                             .id = level->id,
                             .wait = level->wait};
        if (level->wait) {
            frame->deadline = deadline_of(level->deadline);
            frame->over_at = memory_time(from, level->over_at);
            continue;
        }
        frame->function = level->function;
        frame->name = level->name;
        frame->job = level->job;
        frame->source = level->source;
        thread->held_since = memory_time(from, record_held_since(state, level));
    }
}

static cap_thread thread_of(const memory *from, const rec_slot *slot) {
    const rec_thread *state = &slot->thread;
    const rec_marks *marks = &state->marks;
    return (cap_thread){
        .serial = slot->tenancy.serial,
        .events_written = state->head,
        .phase_since = memory_time(from, state->phase_since),
        .active_at = memory_time(from, state->now),
        .finished = state->finished,
        .steals = state->steals,
        .parks = state->parks,
        .failures = state->failures,
        .queued = excess(state->jobs_pushed, state->jobs_popped + marks->jobs_stolen),
        .queued_since = memory_time(from, state->queued_since),
        .shares_queued =
            excess(marks->shares_pushed, state->shares_taken + marks->shares_withdrawn),
        .next_timer = deadline_of(state->next_timer),
        .tasks = state->tasks,
        .timers = state->timers,
        .descriptors = state->descriptors,
        .saw = state->saw,
        .bottom = state->bottom,
        .parker = state->parker,
        .park_ended = state->park_ended,
        .sleepy_at = memory_time(from, state->sleepy_at),
        .looked_at = memory_time(from, state->looked_at),
        .parked_at = memory_time(from, state->parked_at),
        .park_ended_at = memory_time(from, state->unparked_at),
        .park_deadline = deadline_of(state->park_deadline),
        .pushed_at = memory_time(from, marks->pushed_at),
        .notified_at = memory_time(from, marks->notified_at),
        .woken_at = memory_time(from, marks->woken_at),
        .unparked_at = memory_time(from, marks->unparked_at),
        .pushed_broadcast = marks->pushed_broadcast,
        .notified_broadcast = marks->notified_broadcast,
        .notified_by = marks->notified_by,
        .unparked_by = marks->unparked_by,
        .notified_reason = marks->notified_reason,
        .notified_was_blocked = marks->notified_was_blocked,
        .unparked_previous = marks->unparked_previous,
        .phase = state->phase <= PHASE_AWAY && !slot->tenancy.closed ? state->phase : PHASE_AWAY,
        .waking = state->waking != 0,
        .isolated = state->isolated != 0,
        .exited = slot->tenancy.closed != 0,
        .tid = state->tid,
        .pool = state->pool,
        .worker = state->pool ? state->worker : TRACE_NO_WORKER,
    };
}

static bool add_thread(memory *from, const rec_slot *slot) {
    const rec_thread *state = &slot->thread;
    cap_pool *pool = (cap_pool *)capture_pool(from->cap, state->pool);
    if (state->pool && (!pool || state->worker >= pool->threads))
        return false;
    cap_thread *thread = CAPTURE_ADD(from->cap, threads, 1);
    if (!thread)
        return false;
    *thread = thread_of(from, slot);
    copy_name(thread->name, state->name);
    add_frames(from, thread, state);
    if (pool) {
        if (state->marks.shares_pushed > pool->broadcasts)
            pool->broadcasts = state->marks.shares_pushed;
        add_histogram(from, &pool->wake_latency, &state->wake_latency);
        add_histogram(from, &pool->broadcast_latency, &state->broadcast_latency);
    }
    return true;
}

static void describe_process(memory *from) {
    const rec_header *header = &from->header;
    cap_process *process = &from->cap->process;
    process->started_at = clamp_time(header->first.ns);
    if (header->wall_offset >= -CAP_MAX_TIME && header->wall_offset <= CAP_MAX_WALL)
        process->wall_offset = header->wall_offset;
    if (header->slow_ns > 0)
        process->slow_ns = clamp_time(header->slow_ns);
    process->lost_threads = header->lost_threads;
    process->lost_tasks = header->lost_objects;
    process->lost_names = header->lost_names;
    process->unseen_threads =
        header->unseen_threads < UINT16_MAX ? (uint16_t)header->unseen_threads : UINT16_MAX;
    process->pid = process->inner_pid = header->pid;
    copy_name(process->name, header->program);
    copy_name(process->host, header->host);
}

/* Pools come before threads, so a broadcast that is seen open has rows that are no older. */
void memory_read_state(memory *from) {
    capture *cap = from->cap;
    uint32_t pools = from->header.tables[TABLE_POOLS].used;
    uint32_t threads = from->header.tables[TABLE_THREADS].used;
    describe_process(from);
    from->pools.items = aligned_alloc(alignof(rec_pool), (pools + 1) * sizeof(rec_pool));
    from->threads.items =
        aligned_alloc(alignof(memory_thread), (threads + 1) * sizeof(memory_thread));
    if (!from->pools.items || !from->threads.items) {
        cap->out_of_memory = true;
        return;
    }
    for (uint32_t i = 0; i < pools; i++) {
        rec_pool_slot slot;
        if (read_slot(from, TABLE_POOLS, i, &slot.tenancy) && slot.pool.id &&
            slot.pool.threads <= CAP_MAX_WORKERS)
            add_pool(from, &slot);
    }
    capture_sort(cap);
    for (uint32_t i = 0; i < threads; i++) {
        memory_thread *copy = &from->threads.items[from->threads.count];
        copy->position = i;
        if (read_slot(from, TABLE_THREADS, i, &copy->slot.tenancy) && add_thread(from, &copy->slot))
            from->threads.count++;
    }
    each_item(from, TABLE_NAMES, add_name);
    each_item(from, TABLE_MODULES, add_module);
}

static void add_object(memory *from, const void *item, uint32_t index) {
    (void)index;
    const rec_object *object = item;
    if (object->state == OBJECT_MUTEX && object->object) {
        cap_mutex *mutex = CAPTURE_ADD(from->cap, mutexes, 1);
        bool by_thread = object->object & HOLDER_THREAD;
        if (mutex)
            *mutex = (cap_mutex){.address = object->id,
                                 .task = by_thread ? 0 : object->object,
                                 .since = memory_time(from, object->since),
                                 .tid = by_thread ? (uint32_t)object->object : 0};
    }
    if (object->state < OBJECT_TASK_NEW || object->state > OBJECT_TASK_WAITING)
        return;
    cap_task *task = CAPTURE_ADD(from->cap, tasks, 1);
    bool waiting = object->state == OBJECT_TASK_WAITING;
    if (task)
        *task = (cap_task){.id = object->id,
                           .function = object->function,
                           .object = waiting ? object->object : 0,
                           .since = memory_time(from, object->since),
                           .deadline = waiting ? deadline_of(object->deadline) : INT64_MAX,
                           .over_at = waiting ? memory_time(from, object->over_at) : 0,
                           .name = object->name,
                           .pool = object->pool,
                           .worker = object->worker,
                           .state = object->state - OBJECT_TASK_NEW,
                           .wait = waiting ? object->wait : WAIT_NONE};
}

void memory_read_objects(memory *from) {
    each_item(from, TABLE_OBJECTS, add_object);
}
