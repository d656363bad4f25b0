#include "trace/read/lttng_build.h"

#include "trace/lttng/lane.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

static int order(uint64_t a, uint64_t b) {
    return (a > b) - (a < b);
}

static int by_pid(const void *left, const void *right) {
    const traced_process *a = left;
    const traced_process *b = right;
    return a->pid != b->pid ? order(a->pid, b->pid) : order(a->instance, b->instance);
}

static int by_serial(const void *left, const void *right) {
    return order(((const traced_thread *)left)->identity.serial,
                 ((const traced_thread *)right)->identity.serial);
}

static traced_process *add_process(trace_builder *self, const traced_process *key, int64_t time) {
    traced_process **slot = TABLE_ADD(self->processes, 1, &self->out_of_memory);
    traced_process *process = slot ? *slot = malloc(sizeof *process) : NULL;
    if (process) {
        *process = *key;
        process->cap = capture_create();
    }
    if (!process || !process->cap || !tsearch(process, &self->by_pid, by_pid)) {
        self->out_of_memory = true;
        return NULL;
    }
    process->cap->process = (cap_process){.started_at = time,
                                          .slow_ns = CAP_DEFAULT_SLOW_NS,
                                          .pid = key->pid,
                                          .inner_pid = key->pid,
                                          .parts = PARTS_ALL,
                                          .origin = ORIGIN_LTTNG};
    return process;
}

static void note_life(cap_process *process, int64_t time) {
    if (time < process->started_at)
        process->started_at = time;
    if (time > process->now)
        process->now = time;
}

/* This and thread_of count as a sign of life. They give NULL for a process that is left out. */
static traced_process *process_of(trace_builder *self, const event_owner *owner, int64_t time) {
    if (self->only_pid && owner->pid != self->only_pid)
        return NULL;
    traced_process key = {.pid = owner->pid, .instance = lane_instance(owner->lane)};
    traced_process **known = tfind(&key, &self->by_pid, by_pid);
    traced_process *process = known ? *known : add_process(self, &key, time);
    if (process)
        note_life(&process->cap->process, time);
    return process;
}

/* A trace may be too short, or too wrapped, to hold the name of a pool. Pools mostly come in the
 * order of their ids, so the search starts at the end. */
static cap_pool *pool_of(capture *cap, uint32_t id) {
    size_t place = cap->pools.count;
    while (place && cap->pools.items[place - 1].id > id)
        place--;
    if (place && cap->pools.items[place - 1].id == id)
        return &cap->pools.items[place - 1];
    if (!CAPTURE_ADD(cap, pools, 1))
        return NULL;
    cap_pool *pool = &cap->pools.items[place];
    memmove(pool + 1, pool, (cap->pools.count - 1 - place) * sizeof *pool);
    *pool = (cap_pool){.id = id};
    snprintf(pool->name, sizeof pool->name, "pool-%u", id);
    return pool;
}

static traced_thread *find_thread(trace_builder *self, traced_process *process,
                                  const event_owner *owner) {
    uint32_t id = lane_pool(owner->lane);
    uint16_t worker = lane_worker(owner->lane);
    bool is_worker = id && worker != TRACE_NO_WORKER;
    traced_thread key = {
        .identity = {.serial = is_worker ? (uint64_t)id << 32 | worker : owner->tid,
                     .pool = is_worker ? id : 0,
                     .worker = is_worker ? worker : TRACE_NO_WORKER}};
    traced_thread **known = tfind(&key, &process->by_owner, by_serial);
    if (known)
        return *known;
    cap_pool *pool = is_worker ? pool_of(process->cap, id) : NULL;
    if (pool && pool->threads <= worker)
        pool->threads = worker + 1u;
    traced_thread **slot = TABLE_ADD(process->threads, 1, &self->out_of_memory);
    traced_thread *thread = slot ? *slot = malloc(sizeof *thread) : NULL;
    if (thread)
        *thread = key;
    if (thread && tsearch(thread, &process->by_owner, by_serial))
        return thread;
    self->out_of_memory = true;
    return NULL;
}

static traced_thread *thread_of(trace_builder *self, const event_owner *owner, int64_t time) {
    __auto_type recent = &self->recent[(owner->tid + lane_pool(owner->lane) * 31) % BUILDER_RECENT];
    if (!recent->thread || memcmp(&recent->owner, owner, sizeof *owner) != 0) {
        recent->owner = *owner;
        recent->process = process_of(self, owner, time);
        recent->thread = recent->process ? find_thread(self, recent->process, owner) : NULL;
        if (recent->thread && owner->tid)
            recent->thread->identity.tid = owner->tid;
    }
    if (recent->thread)
        note_life(&recent->process->cap->process, time);
    return recent->thread;
}

static void take_event(trace_builder *self, unsigned share, const wire_record *record) {
    traced_thread *thread = thread_of(self, &record->owner, (int64_t)record->event.time);
    event_run *run = thread ? &thread->runs[share] : NULL;
    if (run && run->count < run->room)
        run->items[run->count++] = record->event;
    else if (run && TABLE_ADD(*run, 1, &self->out_of_memory))
        run->items[run->count - 1] = record->event;
}

static void copy_name(char name[CAP_NAME_SIZE], const wire_detail *detail) {
    snprintf(name, CAP_NAME_SIZE, "%.*s", CAP_NAME_SIZE - 1, detail->text);
}

static void name_process(traced_process *process, const wire_detail *detail) {
    capture *cap = process->cap;
    copy_name(cap->process.name, detail);
    if (detail->process.slow_ns > 0)
        cap->process.slow_ns = detail->process.slow_ns;
    CAP_EACH(known, process->pauses)
        if (known->from == detail->process.untraced.from)
            return;
    cap_gap *pause = TABLE_ADD(process->pauses, 1, &cap->out_of_memory);
    if (pause)
        *pause = detail->process.untraced;
}

static void name_pool(capture *cap, const wire_detail *detail) {
    cap_pool *pool = pool_of(cap, detail->pool.id);
    if (pool) {
        *pool = detail->pool;
        copy_name(pool->name, detail);
    }
}

static void name_object(capture *cap, const wire_detail *detail) {
    CAP_EACH(known, cap->modules)
        if (known->start == detail->object.start &&
            memcmp(known->build_id, detail->object.build_id, sizeof known->build_id) == 0)
            return;
    cap_text path = capture_add_text(cap, detail->text, sizeof detail->text);
    cap_module *module = CAPTURE_ADD(cap, modules, 1);
    if (module) {
        *module = detail->object;
        module->path = path;
    }
}

/* Names repeat, so most of these are known already. */
static void take_name(trace_builder *self, const wire_record *record, const wire_detail *detail) {
    int64_t time = (int64_t)record->event.time;
    traced_process *process = process_of(self, &record->owner, time);
    traced_thread *thread =
        record->type == WIRE_THREAD ? thread_of(self, &record->owner, time) : NULL;
    if (thread)
        copy_name(thread->identity.name, detail);
    else if (process && record->type == WIRE_PROCESS)
        name_process(process, detail);
    else if (process && record->type == WIRE_POOL)
        name_pool(process->cap, detail);
    else if (process && record->type == WIRE_OBJECT)
        name_object(process->cap, detail);
    else if (process && record->type == WIRE_TEXT && !*capture_name(process->cap, detail->index))
        capture_set_name(process->cap, detail->index, detail->text);
}

static void take_gap(trace_builder *self, const cap_gap *lost) {
    cap_gap *gap = TABLE_ADD(self->gaps, 1, &self->out_of_memory);
    if (gap)
        *gap = *lost;
}

static void take_end(trace_extent *all, const trace_extent *part) {
    if (part->whole_from > all->whole_from)
        all->whole_from = part->whole_from;
    if (part->whole_to < all->whole_to)
        all->whole_to = part->whole_to;
    if (part->wall_offset) {
        all->wall_offset = part->wall_offset;
        memcpy(all->host, part->host, sizeof all->host);
    }
    for (unsigned kind = 0; kind < EVENT_KINDS; kind++)
        all->recorded[kind] |= part->recorded[kind];
}

void builder_take(trace_builder *self, unsigned share, const wire_record *record,
                  const wire_detail *detail) {
    if (record->type == WIRE_EVENT)
        take_event(self, share, record);
    else if (record->type == WIRE_GAP)
        take_gap(self, &detail->gap);
    else if (record->type == WIRE_END)
        take_end(&self->extent, &detail->end);
    else
        take_name(self, record, detail);
}

void builder_init(trace_builder *self, uint32_t only_pid) {
    *self = (trace_builder){.only_pid = only_pid, .extent.whole_to = INT64_MAX};
}

static void keep(void *node) {
    (void)node;
}

static void free_process(traced_process *process) {
    tdestroy(process->by_owner, keep);
    CAP_EACH(each, process->threads) {
        for (unsigned i = 0; *each && i < WIRE_MAX_DECODERS; i++)
            free((*each)->runs[i].items);
        free(*each);
    }
    free(process->threads.items);
    free(process->pauses.items);
    capture_free(process->cap);
    free(process);
}

void builder_free(trace_builder *self) {
    tdestroy(self->by_pid, keep);
    CAP_EACH(each, self->processes)
        if (*each)
            free_process(*each);
    free(self->processes.items);
    free(self->gaps.items);
}
