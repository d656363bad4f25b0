#include "web/server/labels.h"

#include "web/server/lanes.h"
#include "web/server/lists.h"

#include <string.h>

static void describe(cJSON *json, const capture *cap, const trace_event *what) {
    char text[CAP_LABEL_SIZE];
    bool is_slice = true;
    switch (what->kind) {
    case EVENT_job_begin:
        json_word(json, "type", "job");
        json_word(json, "job", trace_job_name(what->e));
        json_word(json, "source", trace_source_name(what->d));
        json_function(json, cap, what->a);
        break;
    case EVENT_wait_begin:
        json_word(json, "type", "wait");
        break;
    case EVENT_span_begin:
        json_word(json, "type", "span");
        break;
    case EVENT_park:
        json_word(json, "type", "park");
        json_word(json, "ended", trace_ended_name(what->d));
        break;
    default:
        is_slice = false;
        json_word(json, "type", "event");
        event_fields_json(json_object(json, "fields"), cap, what);
    }
    json_text(json, "name", is_slice ? slice_name(cap, what, text) : trace_kind_name(what->kind));
}

int label_of(labels *table, trace_event what) {
    what.time = 0;
    uint64_t small = (uint64_t)what.c << 32 | (uint32_t)what.d << 16 | what.e << 8 | what.kind;
    uint64_t hash = (what.a * 31 + what.b * 8191 + small) * UINT64_C(0x9e3779b97f4a7c15);
    size_t slot = (hash >> 40) % (2 * LABELS_MAX);
    for (; table->slots[slot]; slot = (slot + 1) % (2 * LABELS_MAX))
        if (memcmp(&table->known[table->slots[slot] - 1], &what, sizeof what) == 0)
            return table->slots[slot] - 1;
    if (table->count == LABELS_MAX)
        return NO_LABEL;
    table->known[table->count++] = what;
    table->slots[slot] = (uint16_t)table->count;
    describe(json_object(table->list, NULL), table->cap, &what);
    return (int)table->count - 1;
}
