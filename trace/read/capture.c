/* Building a capture, and looking things up in one. */
#include "trace/read/capture.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_NAMES 65536

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

int read_fail(read_error *error, int code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->text, sizeof error->text, format, arguments);
    va_end(arguments);
    return code;
}

capture *capture_create(void) {
    capture *cap = calloc(1, sizeof *cap);
    if (cap && !CAPTURE_ADD(cap, text, 1)) {
        free(cap);
        return NULL;
    }
    if (cap)
        cap->process.slow_ns = CAP_DEFAULT_SLOW_NS;
    return cap;
}

void capture_free(capture *cap) {
    if (!cap)
        return;
#define FREE_TABLE(type, table) free(cap->table.items);
    CAPTURE_TABLES(FREE_TABLE)
    free(cap);
}

void *table_grow(void *table, size_t item_size, size_t more, bool *failed) {
    CAP_TABLE(char) any;
    memcpy(&any, table, sizeof any);
    size_t count;
    if (__builtin_add_overflow(any.count, more, &count)) {
        *failed = true;
        return NULL;
    }
    if (count > any.room || !any.items) {
        size_t room = any.room + any.room / 2 + 4;
        room = room > count ? room : count;
        char *items = reallocarray(any.items, room, item_size);
        if (!items) {
            *failed = true;
            return NULL;
        }
        any.items = items;
        any.room = room;
    }
    void *added = memset(any.items + any.count * item_size, 0, more * item_size);
    any.count = count;
    memcpy(table, &any, sizeof any);
    return added;
}

cap_text capture_add_text(capture *cap, const char *text, size_t limit) {
    size_t length = text ? strnlen(text, limit) : 0, offset = cap->text.count;
    if (length == 0 || offset + length >= UINT32_MAX)
        return 0;
    char *copy = CAPTURE_ADD(cap, text, length + 1);
    if (!copy)
        return 0;
    memcpy(copy, text, length);
    return (cap_text)offset;
}

void capture_set_name(capture *cap, uint32_t name, const char *text) {
    if (name == 0 || name >= MAX_NAMES ||
        strncmp(capture_name(cap, name), text, CAP_NAME_SIZE - 1) == 0)
        return;
    if (name < cap->names.count || CAPTURE_ADD(cap, names, name + 1 - cap->names.count))
        cap->names.items[name] = capture_add_text(cap, text, CAP_NAME_SIZE - 1);
}

/* Tasks, mutexes, broadcasts and symbols all begin with their 64-bit key. */
static int by_key(const void *a, const void *b) {
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static int by_pool_id(const void *a, const void *b) {
    return COMPARE(((const cap_pool *)a)->id, ((const cap_pool *)b)->id);
}

static int by_tid_then_time(const void *left, const void *right) {
    const cap_sample *a = left, *b = right;
    return a->tid != b->tid ? COMPARE(a->tid, b->tid) : COMPARE(a->at, b->at);
}

static int by_worker_then_end(const void *left, const void *right) {
    const cap_delay *a = left, *b = right;
    return a->pool != b->pool       ? COMPARE(a->pool, b->pool)
           : a->worker != b->worker ? COMPARE(a->worker, b->worker)
           : a->kind != b->kind     ? COMPARE(a->kind, b->kind)
                                    : COMPARE(a->to, b->to);
}

#define SORT(table, order) \
    ((table).count ? qsort((table).items, (table).count, sizeof *(table).items, order) : (void)0)
#define FIND(table, key, order)                                                               \
    ((table).count ? bsearch(key, (table).items, (table).count, sizeof *(table).items, order) \
                   : NULL)

void capture_sort(capture *cap) {
    SORT(cap->pools, by_pool_id);
    SORT(cap->tasks, by_key);
    SORT(cap->mutexes, by_key);
    SORT(cap->broadcasts, by_key);
    SORT(cap->symbols, by_key);
    SORT(cap->delays, by_worker_then_end);
    SORT(cap->samples, by_tid_then_time);
}

const char *capture_text(const capture *cap, cap_text text) {
    return text < cap->text.count ? cap->text.items + text : "";
}

const char *capture_name(const capture *cap, uint64_t name) {
    return name < cap->names.count ? capture_text(cap, cap->names.items[name]) : "";
}

const cap_pool *capture_pool(const capture *cap, uint64_t id) {
    return id <= UINT32_MAX ? FIND(cap->pools, &(cap_pool){.id = (uint32_t)id}, by_pool_id) : NULL;
}

const cap_thread *capture_worker(const capture *cap, uint64_t pool, unsigned worker) {
    CAP_EACH(thread, cap->threads)
        if (thread->worker == worker && thread->pool == pool && pool)
            return thread;
    return NULL;
}

/* The kernel reuses tids, and one thread may be a caller and several pools' worker. */
static int presence(const cap_thread *thread) {
    return thread->exited ? 0 : thread->phase == PHASE_AWAY ? 1 : thread->pool ? 3 : 2;
}

const cap_thread *capture_thread(const capture *cap, uint64_t tid) {
    const cap_thread *best = NULL;
    CAP_EACH(thread, cap->threads)
        if (thread->tid == tid && tid && (!best || presence(thread) > presence(best)))
            best = thread;
    return best;
}

const cap_task *capture_task(const capture *cap, uint64_t id) {
    return FIND(cap->tasks, &id, by_key);
}

const cap_mutex *capture_mutex(const capture *cap, uint64_t address) {
    return FIND(cap->mutexes, &address, by_key);
}

const cap_broadcast *capture_broadcast(const capture *cap, uint64_t id) {
    return FIND(cap->broadcasts, &id, by_key);
}

const cap_symbol *capture_symbol(const capture *cap, uint64_t address) {
    return FIND(cap->symbols, &address, by_key);
}

const cap_delay *capture_delay(const capture *cap, uint32_t pool, unsigned worker, delay_kind kind,
                               int64_t time) {
    const cap_delay key = {
        .to = time, .pool = pool, .worker = (uint16_t)worker, .kind = (uint8_t)kind};
    size_t low = 0, high = cap->delays.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (by_worker_then_end(&cap->delays.items[middle], &key) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    const cap_delay *found = low < cap->delays.count ? &cap->delays.items[low] : NULL;
    return found && found->pool == pool && found->worker == worker && found->kind == kind ? found
                                                                                          : NULL;
}

size_t capture_seek(const capture *cap, const cap_thread *thread, int64_t time) {
    size_t low = thread->first_event, high = low + thread->event_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if ((int64_t)cap->events.items[middle].time < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const char *capture_function(const capture *cap, uint64_t address, char buffer[CAP_LABEL_SIZE]) {
    const cap_symbol *symbol = capture_symbol(cap, address);
    if (!address)
        return "";
    if (symbol && symbol->function)
        return capture_text(cap, symbol->function);
    snprintf(buffer, CAP_LABEL_SIZE, "0x%" PRIx64, address);
    CAP_EACH(module, cap->modules)
        if (address >= module->start && address < module->end)
            snprintf(buffer, CAP_LABEL_SIZE, "%.200s+0x%" PRIx64,
                     basename(capture_text(cap, module->path)), address - module->bias);
    return buffer;
}

/* The function in an event, by the catalogue: no event has more than one. */
static uint64_t function_in(const trace_event *event) {
#define IS_FUNCTION(slot, type, name) +(strcmp(#type, "func") == 0 ? (uint64_t)event->slot : 0)
#define NO_FUNCTION(slot, type, name)
#define FUNCTION_CASE(name, level, fields, text) \
    case EVENT_##name:                           \
        return 0 fields;
    switch (event->kind) {
        TRACE_EVENTS(FUNCTION_CASE, IS_FUNCTION, NO_FUNCTION)
    default:
        return 0;
    }
}

void capture_each_function(const capture *cap, void (*visit)(void *arg, uint64_t address),
                           void *arg) {
    uint64_t latest = 0;
#define VISIT(address)                 \
    do {                               \
        uint64_t next = (address);     \
        if (next && next != latest)    \
            visit(arg, latest = next); \
    } while (0)
    CAP_EACH(frame, cap->frames)
        VISIT(frame->function);
    CAP_EACH(task, cap->tasks)
        VISIT(task->function);
    CAP_EACH(broadcast, cap->broadcasts)
        VISIT(broadcast->function);
    CAP_EACH(delay, cap->delays) {
        VISIT(delay->waiter);
        VISIT(delay->window.holder.function);
        VISIT(delay->window.busiest);
    }
    CAP_EACH(event, cap->events)
        VISIT(function_in(event));
}

#define WORD_OF(value, ...)                           \
    static const char *const words[] = {__VA_ARGS__}; \
    return (value) < sizeof words / sizeof *words ? words[value] : "unknown"

#define ENUM_WORD(constant, label) #label,
#define DEFINE_NAMER(name)                            \
    const char *trace_##name##_name(uint64_t value) { \
        WORD_OF(value, TRACE_ENUM_##name(ENUM_WORD)); \
    }
TRACE_ENUMS(DEFINE_NAMER)

#define KIND_WORD(name, level, fields, text) #name,
const char *trace_kind_name(uint64_t value) {
    WORD_OF(value, "unknown", TRACE_EVENTS(KIND_WORD, , ));
}

const char *cap_origin_name(unsigned origin) {
    WORD_OF(origin, "live", "recorder_file", "lttng");
}

const char *cap_status_name(unsigned status) {
    WORD_OF(status, "unknown", "running", "stopped", "exited");
}

const char *cap_task_state_name(unsigned state) {
    WORD_OF(state, "new", "ready", "running", "waiting");
}
