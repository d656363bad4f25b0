/* The `events` report: all threads' events in order of time, decoded by the catalogue. */
#include "web/server/lists.h"
#include "web/server/text.h"

#include <stdlib.h>

static void field_func(cJSON *json, const char *key, const capture *cap, uint64_t address) {
    char label[CAP_LABEL_SIZE];
    json_name(json, key, capture_function(cap, address, label));
}

#define FIELD_num(key, value) json_uint(json, key, value);
#define FIELD_signed(key, value) json_int(json, key, (int64_t)(value));
#define FIELD_addr(key, value) json_hex(json, key, value);
#define FIELD_func(key, value) field_func(json, key, cap, value);
#define FIELD_time(key, value) json_instant(json, key, cap, (int64_t)(value));
#define FIELD_deadline FIELD_time
#define FIELD_name(key, value) json_name(json, key, capture_name(cap, value));
#define FIELD(slot, type, name) FIELD_##type(#name, event->slot)
#define WORD(slot, type, name) json_word(json, #name, trace_##type##_name(event->slot));
#define DECODE(name, level, fields, text) \
    case EVENT_##name:                    \
        fields break;

void event_fields_json(cJSON *json, const capture *cap, const trace_event *event) {
    switch (event->kind) {
        TRACE_EVENTS(DECODE, FIELD, WORD)
    default:
        break;
    }
}

/* For each kind, which slots hold a function and a name. */
enum {
    SLOT_a = 1,
    SLOT_b = 2,
    SLOT_c = 4,
    SLOT_d = 0,
    SLOT_e = 0,
    IS_func = 1,
    IS_name = 8,
    IS_num = 0,
    IS_signed = 0,
    IS_addr = 0,
    IS_time = 0,
    IS_deadline = 0
};
#define SLOT_BIT(slot, type, name) +SLOT_##slot *IS_##type
#define NO_BIT(slot, type, name)
#define SLOTS(name, level, fields, text) [EVENT_##name] = 0 fields,
static const uint8_t slots[UINT8_MAX + 1] = {TRACE_EVENTS(SLOTS, SLOT_BIT, NO_BIT)};

uint64_t event_function(const trace_event *event) {
    unsigned held = slots[event->kind];
    return held & SLOT_a * IS_func ? event->a : held & SLOT_b * IS_func ? event->b : 0;
}

uint32_t event_name(const trace_event *event) {
    return slots[event->kind] & SLOT_c * IS_name ? event->c : 0;
}

#define VERDICTS 4096

typedef struct verdict {
    uint64_t function;
    uint32_t name;
    uint8_t kind;
    bool matches;
} verdict;

typedef struct hit {
    const trace_event *event;
    const cap_thread *thread;
} hit;

typedef struct search {
    const capture *cap;
    event_query query; /* its range shrinks as hits rule out what lies beyond them */
    size_t wanted, count;
    verdict verdicts[VERDICTS]; /* a search asks about the same few functions millions of times */
    hit hits[];                 /* room for twice `wanted` */
} search;

static bool matches(search *self, const trace_event *event) {
    const char *text = self->query.search;
    if (self->query.kind != EVENT_NONE && event->kind != self->query.kind)
        return false;
    if (!text)
        return true;
    uint64_t function = event_function(event);
    uint32_t name = event_name(event);
    verdict *known = &self->verdicts[(function / 8 * 67 + name * 131ULL + event->kind) % VERDICTS];
    if (known->kind != event->kind || known->function != function || known->name != name) {
        char label[CAP_LABEL_SIZE];
        /* A job's end would make each job match twice. */
        bool found = text_contains(trace_kind_name(event->kind), text) ||
                     (event->kind != EVENT_job_end && event->kind != EVENT_span_end &&
                      (text_contains(capture_function(self->cap, function, label), text) ||
                       text_contains(capture_name(self->cap, name), text)));
        *known = (verdict){function, name, event->kind, found};
    }
    return known->matches;
}

static int compare_hits(const void *left, const void *right, void *descending) {
    const trace_event *a = ((const hit *)left)->event, *b = ((const hit *)right)->event;
    int order = a->time != b->time ? (a->time < b->time ? -1 : 1) : (a > b) - (a < b);
    return *(bool *)descending ? -order : order;
}

static void search_thread(search *self, const cap_thread *thread) {
    event_query *query = &self->query;
    size_t first = capture_seek(self->cap, thread, query->from);
    size_t end = capture_seek(self->cap, thread, query->to + 1);
    size_t before = self->count;
    for (size_t i = first; i < end && self->count - before < self->wanted; i++) {
        size_t at = query->descending ? end - 1 - (i - first) : i;
        if (matches(self, &self->cap->events.items[at]))
            self->hits[self->count++] = (hit){&self->cap->events.items[at], thread};
    }
    if (self->count > before)
        qsort_r(self->hits, self->count, sizeof(hit), compare_hits, &query->descending);
    if (self->count >= self->wanted) {
        self->count = self->wanted;
        *(query->descending ? &query->from : &query->to) =
            (int64_t)self->hits[self->count - 1].event->time;
    }
}

static void add_event(cJSON *list, const capture *cap, hit found) {
    cJSON *json = json_object(list, NULL);
    json_int(json, "time", (int64_t)found.event->time - cap->process.started_at);
    json_uint(json, "thread", found.thread->serial);
    json_uint(json, "tid", found.thread->tid);
    json_word(json, "kind", trace_kind_name(found.event->kind));
    event_fields_json(json_object(json, "fields"), cap, found.event);
}

/* Many events share a time, so the next page starts at a time and skips those already sent. */
static void add_next(cJSON *json, const search *self) {
    if (self->count < self->wanted) {
        json_null(json, "next");
        return;
    }
    size_t next = self->wanted - 1, first = next;
    uint64_t time = self->hits[next].event->time;
    while (first > 0 && self->hits[first - 1].event->time == time)
        first--;
    cJSON *page = json_object(json, "next");
    json_int(page, self->query.descending ? "to" : "from",
             (int64_t)time - self->cap->process.started_at);
    json_uint(page, "offset", next - first);
}

cJSON *events_json(const capture *cap, const event_query *query) {
    size_t wanted = query->offset + query->limit + 1;
    search *self = calloc(1, sizeof *self + 2 * wanted * sizeof(hit));
    if (!self)
        return NULL;
    self->cap = cap;
    self->query = *query;
    self->wanted = wanted;
    CAP_EACH(thread, cap->threads)
        if (query->thread < 0 || thread->serial == (uint64_t)query->thread)
            search_thread(self, thread);

    cJSON *json = json_begin();
    cJSON *list = json_array(json, "events");
    for (size_t i = query->offset; i < self->count && i < wanted - 1; i++)
        add_event(list, cap, self->hits[i]);
    add_next(json, self);
    free(self);
    return json_finish(json);
}
