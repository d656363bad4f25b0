/* Decoding the events that name a process, its pools, threads, texts and loaded objects. */
#ifndef ROUSE_NO_LTTNG

#include "trace/read/lttng_decode.h"

#include <stdio.h>
#include <string.h>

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

static void read_process(wire_detail *detail, const bt_field *payload) {
    detail->process.slow_ns = (int64_t)number(payload, "threshold_ns");
    detail->process.untraced = (cap_gap){.from = (int64_t)number(payload, "untraced_from"),
                                         .to = (int64_t)number(payload, "untraced_to"),
                                         .thread = CAP_ALL_THREADS};
}

static void read_pool(wire_detail *detail, const bt_field *payload) {
    detail->pool = (cap_pool){.id = (uint32_t)number(payload, "pool"),
                              .threads = (uint32_t)number(payload, "threads"),
                              .current_thread = number(payload, "current_thread") != 0,
                              .enable_io = number(payload, "enable_io") != 0,
                              .enable_time = number(payload, "enable_time") != 0};
}

static void read_text(wire_detail *detail, const bt_field *payload) {
    detail->index = (uint32_t)number(payload, "index");
}

static void read_object(wire_detail *detail, const bt_field *payload) {
    cap_module *module = &detail->object;
    *module = (cap_module){.bias = number(payload, "bias"),
                           .start = number(payload, "start"),
                           .end = number(payload, "end")};
    const bt_field *id = bt_field_structure_borrow_member_field_by_name_const(payload, "build_id");
    uint64_t size = is_a(id, BT_FIELD_CLASS_TYPE_ARRAY) ? bt_field_array_get_length(id) : 0;
    module->build_id_size = size <= sizeof module->build_id ? (uint32_t)size : 0;
    for (uint32_t i = 0; i < module->build_id_size; i++)
        module->build_id[i] =
            (uint8_t)value_of(bt_field_array_borrow_element_field_by_index_const(id, i));
}

void decode_name(FILE *to, const char *subject, const bt_field *payload, int64_t time) {
    static const struct {
        const char *subject, *text_field;
        wire_type type;
        void (*read)(wire_detail *detail, const bt_field *payload);
    } kinds[] = {{"process", "name", WIRE_PROCESS, read_process},
                 {"pool", "name", WIRE_POOL, read_pool},
                 {"thread", "name", WIRE_THREAD, NULL},
                 {"text", "name", WIRE_TEXT, read_text},
                 {"object", "path", WIRE_OBJECT, read_object}};
    wire_record record = {.event.time = (uint64_t)time,
                          .owner = {(uint32_t)number(payload, "pid"),
                                    (uint32_t)number(payload, "tid"), number(payload, "lane")}};
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        if (strcmp(subject, kinds[i].subject) != 0)
            continue;
        wire_detail detail = {0};
        record.type = kinds[i].type;
        snprintf(detail.text, sizeof detail.text, "%s", string(payload, kinds[i].text_field));
        if (kinds[i].read)
            kinds[i].read(&detail, payload);
        wire_send(to, &record, &detail);
    }
}

#endif
