/* Writing events. Only the thread that owns a slot may emit into it. */
#ifndef ROUSE_TRACE_RECORD_EMIT_H
#define ROUSE_TRACE_RECORD_EMIT_H

#include "trace/lttng/gate.h"
#include "trace/record/recorder.h"

#define RECORD_INLINE static inline __attribute__((always_inline))

/* For a field that several threads write or read, and for one that must not move in time. */
#define RECORD_SET(field, value) __atomic_store_n(&(field), value, __ATOMIC_RELAXED)
#define RECORD_GET(field) __atomic_load_n(&(field), __ATOMIC_RELAXED)

/* Reads the clock. Events carry the latest reading, so steps that follow at once share one. */
RECORD_INLINE uint64_t record_clock(rec_thread *self) {
    return self->now = ticks_now();
}

RECORD_INLINE void record_append(rec_thread *self, trace_event event) {
    uint64_t head = self->head;
    ((trace_event *)(uintptr_t)self->ring)[head & self->ring_mask] = event;
    /* The event before the head; pairs with the reader's load of the head. */
    __atomic_store_n(&self->head, head + 1, __ATOMIC_RELEASE);
}

/* Writes the fold and the deferred job_begin, in that order. */
void record_catch_up(rec_thread *self);

RECORD_INLINE void record_to_ring(rec_thread *self, trace_kind kind, trace_event event) {
    if (self->unwritten)
        record_catch_up(self);
    event.time = self->now;
    event.kind = (uint8_t)kind;
    record_append(self, event);
}

RECORD_INLINE void record_to_lttng(const rec_thread *self, trace_kind kind, trace_event event) {
    if (gate_is_open(kind))
        gate_emit(self, kind, event.a, event.b, event.c, event.d | (uint32_t)event.e << 16);
}

/* For each event, pack_NAME(values) moves the catalogue's fields, in order, into their slots. */
#define PACK_FIELD(slot, type, name) packed.slot = (__typeof__(packed.slot))*values++;
#define PACK_EVENT(name, level, fields, text)                       \
    RECORD_INLINE trace_event pack_##name(const uint64_t *values) { \
        trace_event packed = {0};                                   \
        fields return packed;                                       \
    }
TRACE_EVENTS(PACK_EVENT, PACK_FIELD, PACK_FIELD)
#undef PACK_EVENT
#undef PACK_FIELD

#define EVENT(name, ...) pack_##name((const uint64_t[5]){__VA_ARGS__})

/* TRACE writes to the recorder and to LTTng. TRACE_STEP is for steps so frequent that the recorder
 * keeps only their folds or their resulting state. */
#define TRACE(self, name, ...)                         \
    do {                                               \
        trace_event traced = EVENT(name, __VA_ARGS__); \
        record_to_ring(self, EVENT_##name, traced);    \
        record_to_lttng(self, EVENT_##name, traced);   \
    } while (0)
#define TRACE_STEP(self, name, ...) record_to_lttng(self, EVENT_##name, EVENT(name, __VA_ARGS__))

#endif
