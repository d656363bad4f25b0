/* The events that name a process, its pools, threads, texts and loaded objects. They repeat. */
#ifndef ROUSE_NO_LTTNG

#include "trace/read/lttng_decode.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#define MAX_THRESHOLD_NS (INT64_C(1) << 60)

static bool is_a(const bt_field *field, bt_field_class_type type) {
    return field && bt_field_class_type_is(bt_field_get_class_type(field), type);
}

static uint64_t value_of(const bt_field *field) {
    if (is_a(field, BT_FIELD_CLASS_TYPE_SIGNED_INTEGER))
        return (uint64_t)bt_field_integer_signed_get_value(field);
    return is_a(field, BT_FIELD_CLASS_TYPE_UNSIGNED_INTEGER)
               ? bt_field_integer_unsigned_get_value(field)
               : 0;
}

static uint64_t number(const bt_field *payload, const char *name) {
    return value_of(bt_field_structure_borrow_member_field_by_name_const(payload, name));
}

static const char *string(const bt_field *payload, const char *name) {
    const bt_field *field = bt_field_structure_borrow_member_field_by_name_const(payload, name);
    return is_a(field, BT_FIELD_CLASS_TYPE_STRING) ? bt_field_string_get_value(field) : "";
}

static void copy_name(char name[CAP_NAME_SIZE], const bt_field *payload) {
    snprintf(name, CAP_NAME_SIZE, "%s", string(payload, "name"));
}

static void name_process(capture *cap, const bt_field *payload, int64_t time) {
    uint64_t threshold = number(payload, "threshold_ns");
    if (threshold && threshold < MAX_THRESHOLD_NS)
        cap->process.slow_ns = (int64_t)threshold;
    /* The session was stopped and started again, which leaves no other mark in a trace. */
    int64_t from = (int64_t)number(payload, "untraced_from");
    int64_t to = (int64_t)number(payload, "untraced_to");
    bool is_new = !cap->gaps.count || cap->gaps.items[cap->gaps.count - 1].from != from;
    cap_gap *gap = is_new && cap->process.started_at <= from && from < to && to <= time
                       ? CAPTURE_ADD(cap, gaps, 1)
                       : NULL;
    if (gap)
        *gap = (cap_gap){.from = from, .to = to, .thread = CAP_ALL_THREADS};
    copy_name(cap->process.name, payload);
}

static void name_pool(capture *cap, const bt_field *payload) {
    uint32_t id = (uint32_t)number(payload, "pool");
    for (size_t i = cap->pools.count; i--;)
        if (cap->pools.items[i].id == id)
            return;
    cap_pool *pool = CAPTURE_ADD(cap, pools, 1);
    if (!pool)
        return;
    *pool = (cap_pool){.id = id,
                       .threads = (uint32_t)number(payload, "threads"),
                       .current_thread = number(payload, "current_thread") != 0,
                       .enable_io = number(payload, "enable_io") != 0,
                       .enable_time = number(payload, "enable_time") != 0};
    copy_name(pool->name, payload);
}

static void name_text(capture *cap, const bt_field *payload) {
    uint32_t index = (uint32_t)number(payload, "index");
    if (!*capture_name(cap, index))
        capture_set_name(cap, index, string(payload, "name"));
}

static void name_object(capture *cap, const bt_field *payload) {
    cap_module module = {.bias = number(payload, "bias"),
                         .start = number(payload, "start"),
                         .end = number(payload, "end")};
    const bt_field *id = bt_field_structure_borrow_member_field_by_name_const(payload, "build_id");
    uint64_t size = is_a(id, BT_FIELD_CLASS_TYPE_ARRAY) ? bt_field_array_get_length(id) : 0;
    for (; module.build_id_size < size && size <= sizeof module.build_id; module.build_id_size++)
        module.build_id[module.build_id_size] = (uint8_t)value_of(
            bt_field_array_borrow_element_field_by_index_const(id, module.build_id_size));
    CAP_EACH(known, cap->modules)
        if (known->start == module.start &&
            !memcmp(known->build_id, module.build_id, sizeof module.build_id))
            return;
    module.path = capture_add_text(cap, string(payload, "path"), PATH_MAX);
    cap_module *slot = CAPTURE_ADD(cap, modules, 1);
    if (slot)
        *slot = module;
}

void decode_name(trace_builder *builder, const char *subject, const bt_field *payload,
                 int64_t time) {
    event_owner owner = {(uint32_t)number(payload, "pid"), (uint32_t)number(payload, "instance"),
                         (uint32_t)number(payload, "tid"), (uint32_t)number(payload, "own_pool"),
                         (uint16_t)number(payload, "own_worker")};
    traced_process *process = builder_process(builder, &owner, time);
    if (!process)
        return;
    if (strcmp(subject, "thread") == 0) {
        traced_thread *thread = builder_thread(builder, &owner, time);
        if (thread)
            copy_name(thread->identity.name, payload);
    } else if (strcmp(subject, "process") == 0) {
        name_process(process->cap, payload, time);
    } else if (strcmp(subject, "pool") == 0) {
        name_pool(process->cap, payload);
    } else if (strcmp(subject, "text") == 0) {
        name_text(process->cap, payload);
    } else if (strcmp(subject, "object") == 0) {
        name_object(process->cap, payload);
    }
}

#endif
