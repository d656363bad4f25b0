/* The `rouse` tracepoint provider, derived from the catalogue. LTTng reads this file many times. */
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER rouse

#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "trace/lttng/provider_events.h"

#if !defined(ROUSE_TRACE_LTTNG_PROVIDER_EVENTS_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define ROUSE_TRACE_LTTNG_PROVIDER_EVENTS_H

#include "trace/lttng/lane.h"
#include "trace/lttng/provider.h"

#include <lttng/tracepoint.h>

/* clang-format off */
#define PROBE_VALUE(constant, label) lttng_ust_field_enum_value(#label, constant)
#define PROBE_ENUM(name) \
    LTTNG_UST_TRACEPOINT_ENUM(rouse, name, LTTNG_UST_TP_ENUM_VALUES(TRACE_ENUM_##name(PROBE_VALUE)))
TRACE_ENUMS(PROBE_ENUM)

#define PROBE_SLOT(slot) __typeof__(((trace_event *)0)->slot)
#define PROBE_num(slot, name) lttng_ust_field_integer(PROBE_SLOT(slot), name, event->slot)
#define PROBE_signed(slot, name) lttng_ust_field_integer(int64_t, name, (int64_t)event->slot)
#define PROBE_addr(slot, name) lttng_ust_field_integer_hex(uint64_t, name, event->slot)
#define PROBE_func PROBE_addr
#define PROBE_name PROBE_num
#define PROBE_time PROBE_num
#define PROBE_deadline PROBE_signed
#define PROBE_FIELD(slot, type, name) PROBE_##type(slot, name)
#define PROBE_LABEL(slot, labels, name) \
    lttng_ust_field_enum(rouse, labels, uint8_t, name, (uint8_t)event->slot)

/* A user's own session adds no contexts, so each event says whose it is. */
#define PROBE_LANE(pool, worker) \
    lttng_ust_field_integer_hex(uint64_t, lane, lane_pack(origin.instance, pool, worker))
#define PROBE_ORIGIN \
    lttng_ust_field_integer(uint32_t, pid, origin.pid) PROBE_LANE(0, TRACE_NO_WORKER)
#define PROBE_WHO(thread) \
    lttng_ust_field_integer(uint32_t, pid, origin.pid) \
    lttng_ust_field_integer(uint32_t, tid, __atomic_load_n(&(thread)->tid, __ATOMIC_RELAXED)) \
    PROBE_LANE((thread)->pool, (thread)->worker)

#define PROBE_AT(level, name, ...) \
    LTTNG_UST_TRACEPOINT_EVENT(rouse, name, \
        LTTNG_UST_TP_ARGS(provider_origin, origin, const rec_thread *, self, \
                          const trace_event *, event), \
        LTTNG_UST_TP_FIELDS(PROBE_WHO(self) __VA_ARGS__)) \
    LTTNG_UST_TRACEPOINT_LOGLEVEL(rouse, name, LTTNG_UST_TRACEPOINT_LOGLEVEL_##level)
#define PROBE_ALERT(...) PROBE_AT(WARNING, __VA_ARGS__)
#define PROBE_COARSE(...) PROBE_AT(INFO, __VA_ARGS__)
#define PROBE_FINE(...) PROBE_AT(DEBUG_FUNCTION, __VA_ARGS__)
#define PROBE_STEP(...) PROBE_AT(DEBUG_LINE, __VA_ARGS__)
#define PROBE_FOLD(...)
#define PROBE_EVENT(name, level, fields, text) PROBE_##level(name, fields)
TRACE_EVENTS(PROBE_EVENT, PROBE_FIELD, PROBE_LABEL)

/* What the recorder keeps as state, a trace gets as events that repeat. */

LTTNG_UST_TRACEPOINT_EVENT(rouse, name_process,
    LTTNG_UST_TP_ARGS(provider_origin, origin, const rec_header *, header,
                      provider_silence, silence),
    LTTNG_UST_TP_FIELDS(
        PROBE_ORIGIN
        lttng_ust_field_integer(int64_t, threshold_ns, __atomic_load_n(&header->slow_ns, __ATOMIC_RELAXED))
        lttng_ust_field_integer(int64_t, untraced_from, silence.from)
        lttng_ust_field_integer(int64_t, untraced_to, silence.to)
        lttng_ust_field_string(name, header->program)))
LTTNG_UST_TRACEPOINT_LOGLEVEL(rouse, name_process, LTTNG_UST_TRACEPOINT_LOGLEVEL_NOTICE)

LTTNG_UST_TRACEPOINT_EVENT(rouse, name_pool,
    LTTNG_UST_TP_ARGS(provider_origin, origin, const rec_pool *, pool),
    LTTNG_UST_TP_FIELDS(
        PROBE_ORIGIN
        lttng_ust_field_integer(uint32_t, pool, pool->id)
        lttng_ust_field_integer(uint32_t, threads, pool->threads)
        lttng_ust_field_integer(uint8_t, current_thread, pool->current_thread)
        lttng_ust_field_integer(uint8_t, enable_io, pool->enable_io)
        lttng_ust_field_integer(uint8_t, enable_time, pool->enable_time)
        lttng_ust_field_string(name, pool->name)))
LTTNG_UST_TRACEPOINT_LOGLEVEL(rouse, name_pool, LTTNG_UST_TRACEPOINT_LOGLEVEL_NOTICE)

LTTNG_UST_TRACEPOINT_EVENT(rouse, name_thread,
    LTTNG_UST_TP_ARGS(provider_origin, origin, const rec_thread *, thread),
    LTTNG_UST_TP_FIELDS(
        PROBE_WHO(thread)
        lttng_ust_field_string(name, thread->name)))
LTTNG_UST_TRACEPOINT_LOGLEVEL(rouse, name_thread, LTTNG_UST_TRACEPOINT_LOGLEVEL_NOTICE)

LTTNG_UST_TRACEPOINT_EVENT(rouse, name_text,
    LTTNG_UST_TP_ARGS(provider_origin, origin, uint32_t, index, const char *, text),
    LTTNG_UST_TP_FIELDS(
        PROBE_ORIGIN
        lttng_ust_field_integer(uint32_t, index, index)
        lttng_ust_field_string(name, text)))
LTTNG_UST_TRACEPOINT_LOGLEVEL(rouse, name_text, LTTNG_UST_TRACEPOINT_LOGLEVEL_NOTICE)

LTTNG_UST_TRACEPOINT_EVENT(rouse, name_object,
    LTTNG_UST_TP_ARGS(provider_origin, origin, const rec_module *, module),
    LTTNG_UST_TP_FIELDS(
        PROBE_ORIGIN
        lttng_ust_field_integer_hex(uint64_t, bias, module->bias)
        lttng_ust_field_integer_hex(uint64_t, start, module->start)
        lttng_ust_field_integer_hex(uint64_t, end, __atomic_load_n(&module->end, __ATOMIC_RELAXED))
        lttng_ust_field_sequence_hex(uint8_t, build_id, module->build_id, uint32_t,
                                     module->build_id_size)
        lttng_ust_field_string(path, module->path)))
LTTNG_UST_TRACEPOINT_LOGLEVEL(rouse, name_object, LTTNG_UST_TRACEPOINT_LOGLEVEL_NOTICE)
/* clang-format on */

#endif

#include <lttng/tracepoint-event.h>
