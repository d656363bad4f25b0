#ifndef ROUSE_NO_LTTNG

#include "trace/read/lttng_decode.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PREFIX "rouse:"
#define NAME_PREFIX "rouse:name_"
#define PLAN_BITS 12
#define CLOCK_HZ 1000000000

typedef enum {
    SLOT_a,
    SLOT_b,
    SLOT_c,
    SLOT_d,
    SLOT_e,
    SLOT_pid,
    SLOT_tid,
    SLOT_lane,
    SLOTS
} slot;

typedef struct field_name {
    const char *name;
    slot to;
} field_name;

#define FIELD(slot, type, name) {#name, SLOT_##slot},
#define KIND(name, level, fields, text) [EVENT_##name] = {PREFIX #name, {fields}},
static const struct {
    const char *name;
    field_name fields[SLOT_pid + 1];
} catalogue[EVENT_KINDS] = {TRACE_EVENTS(KIND, FIELD, FIELD)};

static const field_name owner_fields[] = {
    {"pid", SLOT_pid}, {"tid", SLOT_tid}, {"lane", SLOT_lane}, {NULL, SLOTS}};

/* How to read the events of one class. */
typedef struct plan {
    const bt_event_class *class;
    const char *subject; /* of a name event */
    uint8_t kind;        /* EVENT_NONE for a name, or for another provider's event */
    uint8_t count;
    struct {
        uint16_t member;
        uint8_t to;
        bool is_signed;
    } fields[SLOTS];
} plan;

/* A stream of a channel that records rouse's events. */
typedef struct stream_span {
    const bt_stream *stream;
    int64_t from, to;
} stream_span;

struct trace_decoder {
    FILE *to;
    trace_extent extent;
    bool out_of_memory;
    bool foreign_clock;
    CAP_TABLE(stream_span) streams;
    size_t plan_count;
    plan plans[1 << PLAN_BITS];
};

static trace_kind kind_of(const bt_event_class *class) {
    const char *name = bt_event_class_get_name(class);
    if (!name || strncmp(name, PREFIX, strlen(PREFIX)) != 0)
        return EVENT_NONE;
    for (trace_kind kind = EVENT_NONE + 1; kind < EVENT_KINDS; kind++)
        if (strcmp(name, catalogue[kind].name) == 0)
            return kind;
    return EVENT_NONE;
}

static void plan_fields(plan *how, const bt_field_class *payload, const field_name *wanted) {
    uint64_t members = bt_field_class_structure_get_member_count(payload);
    for (; wanted->name; wanted++) {
        for (uint16_t i = 0; i < members && i < UINT16_MAX; i++) {
            const bt_field_class_structure_member *member =
                bt_field_class_structure_borrow_member_by_index_const(payload, i);
            bt_field_class_type type = bt_field_class_get_type(
                bt_field_class_structure_member_borrow_field_class_const(member));
            if (!bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_INTEGER) ||
                strcmp(bt_field_class_structure_member_get_name(member), wanted->name) != 0)
                continue;
            how->fields[how->count].member = i;
            how->fields[how->count].to = (uint8_t)wanted->to;
            how->fields[how->count++].is_signed =
                bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_SIGNED_INTEGER);
            break;
        }
    }
}

static void make_plan(plan *how, const bt_event_class *class) {
    const char *name = bt_event_class_get_name(class);
    const bt_field_class *payload = bt_event_class_borrow_payload_field_class_const(class);
    *how = (plan){.class = class};
    if (!name || !payload)
        return;
    if (strncmp(name, NAME_PREFIX, strlen(NAME_PREFIX)) == 0)
        how->subject = name + strlen(NAME_PREFIX);
    how->kind = (uint8_t)kind_of(class);
    if (how->kind != EVENT_NONE) {
        plan_fields(how, payload, owner_fields);
        plan_fields(how, payload, catalogue[how->kind].fields);
    }
}

static const plan *plan_for(trace_decoder *self, const bt_event_class *class) {
    const size_t size = sizeof self->plans / sizeof *self->plans;
    if (self->plan_count > size / 2) {
        memset(self->plans, 0, sizeof self->plans);
        self->plan_count = 0;
    }
    size_t at = (uintptr_t) class * UINT64_C(0x9e3779b97f4a7c15) >> (64 - PLAN_BITS);
    while (self->plans[at].class && self->plans[at].class != class)
        at = (at + 1) % size;
    if (!self->plans[at].class) {
        make_plan(&self->plans[at], class);
        self->plan_count++;
    }
    return &self->plans[at];
}

/* The value is in cycles. Those of LTTng's own clock are nanoseconds of CLOCK_MONOTONIC, like a
 * capture's times and the times inside events. */
static int64_t time_of(const bt_clock_snapshot *snapshot) {
    uint64_t value = bt_clock_snapshot_get_value(snapshot);
    return value < CAP_MAX_TIME ? (int64_t)value : CAP_MAX_TIME;
}

static void take_event(trace_decoder *self, const bt_message *message) {
    const bt_event *source = bt_message_event_borrow_event_const(message);
    const plan *how = plan_for(self, bt_event_borrow_class_const(source));
    if ((how->kind == EVENT_NONE && !how->subject) ||
        !bt_message_event_borrow_stream_class_default_clock_class_const(message))
        return;
    const bt_field *payload = bt_event_borrow_payload_field_const(source);
    int64_t time = time_of(bt_message_event_borrow_default_clock_snapshot_const(message));
    if (how->subject) {
        decode_name(self->to, how->subject, payload, time);
        return;
    }
    uint64_t value[SLOTS] = {0};
    for (unsigned i = 0; i < how->count; i++) {
        const bt_field *field =
            bt_field_structure_borrow_member_field_by_index_const(payload, how->fields[i].member);
        value[how->fields[i].to] = how->fields[i].is_signed
                                       ? (uint64_t)bt_field_integer_signed_get_value(field)
                                       : bt_field_integer_unsigned_get_value(field);
    }
    event_owner owner = {(uint32_t)value[SLOT_pid], (uint32_t)value[SLOT_tid], value[SLOT_lane]};
    trace_event event = {
        (uint64_t)time,          value[SLOT_a],          value[SLOT_b], (uint32_t)value[SLOT_c],
        (uint16_t)value[SLOT_d], (uint8_t)value[SLOT_e], how->kind};
    wire_send(self->to, &(wire_record){event, owner, WIRE_EVENT}, NULL);
}

static void note_origin(trace_extent *extent, const bt_stream *stream,
                        const bt_clock_class *clock) {
    const bt_value *host = bt_trace_borrow_environment_entry_value_by_name_const(
        bt_stream_borrow_trace_const(stream), "hostname");
    if (host && bt_value_is_string(host))
        snprintf(extent->host, sizeof extent->host, "%s", bt_value_string_get(host));
    if (bt_clock_class_cycles_to_ns_from_origin(clock, 0, &extent->wall_offset) !=
        BT_CLOCK_CLASS_CYCLES_TO_NS_FROM_ORIGIN_STATUS_OK)
        bt_current_thread_clear_error();
}

/* Each of LTTng's channels is a stream class, and has classes only for the events that it records.
 */
static void begin_stream(trace_decoder *self, const bt_stream *stream) {
    const bt_stream_class *class = bt_stream_borrow_class_const(stream);
    const bt_clock_class *clock = bt_stream_class_borrow_default_clock_class_const(class);
    bool ours = false;
    for (uint64_t i = 0; i < bt_stream_class_get_event_class_count(class); i++) {
        trace_kind kind = kind_of(bt_stream_class_borrow_event_class_by_index_const(class, i));
        self->extent.recorded[kind] = true;
        ours |= kind != EVENT_NONE;
    }
    if (ours && clock && bt_clock_class_get_frequency(clock) != CLOCK_HZ)
        self->foreign_clock = true;
    if (!ours || !clock || !bt_stream_class_packets_have_beginning_default_clock_snapshot(class) ||
        !bt_stream_class_packets_have_end_default_clock_snapshot(class))
        return;
    note_origin(&self->extent, stream, clock);
    stream_span *span = TABLE_ADD(self->streams, 1, &self->out_of_memory);
    if (!span)
        return;
    bt_stream_get_ref(stream); /* for good: the message lends it only while the message lasts */
    span->stream = stream;
}

static stream_span *span_of(const trace_decoder *self, const bt_stream *stream) {
    CAP_EACH(span, self->streams)
        if (span->stream == stream)
            return span;
    return NULL;
}

static void take_packet_edge(const trace_decoder *self, const bt_message *message, bool begins) {
    const bt_packet *packet = begins ? bt_message_packet_beginning_borrow_packet_const(message)
                                     : bt_message_packet_end_borrow_packet_const(message);
    stream_span *span = span_of(self, bt_packet_borrow_stream_const(packet));
    if (span && begins && !span->from)
        span->from =
            time_of(bt_message_packet_beginning_borrow_default_clock_snapshot_const(message));
    if (span && !begins)
        span->to = time_of(bt_message_packet_end_borrow_default_clock_snapshot_const(message));
}

static void send_gap(const trace_decoder *self, int64_t from, int64_t to, uint64_t events) {
    wire_detail detail = {
        .gap = {.from = from, .to = to, .events = events, .thread = CAP_ALL_THREADS}};
    wire_send(self->to, &(wire_record){.type = WIRE_GAP}, &detail);
}

static void take_lost_events(const trace_decoder *self, const bt_message *message) {
    const bt_stream *stream = bt_message_discarded_events_borrow_stream_const(message);
    uint64_t count;
    if (!span_of(self, stream) || !bt_stream_class_discarded_events_have_default_clock_snapshots(
                                      bt_stream_borrow_class_const(stream)))
        return;
    if (bt_message_discarded_events_get_count(message, &count) !=
        BT_PROPERTY_AVAILABILITY_AVAILABLE)
        count = 0;
    send_gap(
        self,
        time_of(bt_message_discarded_events_borrow_beginning_default_clock_snapshot_const(message)),
        time_of(bt_message_discarded_events_borrow_end_default_clock_snapshot_const(message)),
        count);
}

static void take_lost_packets(const trace_decoder *self, const bt_message *message) {
    const bt_stream *stream = bt_message_discarded_packets_borrow_stream_const(message);
    if (!span_of(self, stream) || !bt_stream_class_discarded_packets_have_default_clock_snapshots(
                                      bt_stream_borrow_class_const(stream)))
        return;
    send_gap(self,
             time_of(bt_message_discarded_packets_borrow_beginning_default_clock_snapshot_const(
                 message)),
             time_of(bt_message_discarded_packets_borrow_end_default_clock_snapshot_const(message)),
             0);
}

void decoder_take(trace_decoder *self, const bt_message *message) {
    bt_message_type type = bt_message_get_type(message);
    if (type == BT_MESSAGE_TYPE_EVENT)
        take_event(self, message);
    else if (type == BT_MESSAGE_TYPE_STREAM_BEGINNING)
        begin_stream(self, bt_message_stream_beginning_borrow_stream_const(message));
    else if (type == BT_MESSAGE_TYPE_PACKET_BEGINNING || type == BT_MESSAGE_TYPE_PACKET_END)
        take_packet_edge(self, message, type == BT_MESSAGE_TYPE_PACKET_BEGINNING);
    else if (type == BT_MESSAGE_TYPE_DISCARDED_EVENTS)
        take_lost_events(self, message);
    else if (type == BT_MESSAGE_TYPE_DISCARDED_PACKETS)
        take_lost_packets(self, message);
}

trace_decoder *decoder_create(FILE *to) {
    trace_decoder *self = calloc(1, sizeof *self);
    if (self)
        self->to = to;
    return self;
}

bool decoder_met_foreign_clock(const trace_decoder *self) {
    return self->foreign_clock;
}

bool decoder_finish(trace_decoder *self) {
    wire_detail detail = {.end = self->extent};
    detail.end.whole_to = INT64_MAX;
    CAP_EACH(span, self->streams) {
        if (span->from > detail.end.whole_from)
            detail.end.whole_from = span->from;
        if (span->to && span->to < detail.end.whole_to)
            detail.end.whole_to = span->to;
    }
    if (!self->out_of_memory)
        wire_send(self->to, &(wire_record){.type = WIRE_END}, &detail);
    return !self->out_of_memory;
}

#endif
