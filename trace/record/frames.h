/* A thread's stack of jobs and waits. These take the time from self->now. */
#ifndef ROUSE_TRACE_RECORD_FRAMES_H
#define ROUSE_TRACE_RECORD_FRAMES_H

#include "trace/record/emit.h"

#include <stddef.h>

RECORD_INLINE rec_frame *record_frame(rec_thread *self, uint32_t depth) {
    rec_frame *frame = &self->frames[depth < RECORD_FRAMES ? depth : RECORD_FRAMES - 1];
    __asm__("" : "+r"(frame)); /* or the address is worked out anew for each field */
    return frame;
}

_Static_assert(offsetof(rec_frame, wait) == offsetof(rec_frame, name) + 6 && WAIT_NONE == 0 &&
                   __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "record_job_begin writes a frame's last word at once");

/* Ticks from one reading to a later one. CPUs disagree by a little, so this can be 0. */
RECORD_INLINE uint64_t record_elapsed(uint64_t from, uint64_t to) {
    return to > from ? to - from : 0;
}

RECORD_INLINE void record_phase(rec_thread *self, trace_phase phase) {
    self->phase_since = self->now;
    self->phase = (uint8_t)phase;
}

RECORD_INLINE void record_duration(rec_histogram *histogram, uint64_t duration) {
    unsigned bucket = 64 - (unsigned)__builtin_clzll(duration | 1);
    histogram->buckets[bucket < RECORD_BUCKETS ? bucket : RECORD_BUCKETS - 1]++;
    histogram->sum += duration;
}

RECORD_INLINE void record_job_begin(rec_thread *self, trace_job job, trace_source source,
                                    uint64_t function, uint64_t id, uint32_t name) {
    if (__builtin_expect(self->now >= self->next_sample, 0))
        record_sample(self);
    if (__builtin_expect(self->unwritten & UNWRITTEN_BEGIN, 0))
        record_catch_up(self);
    rec_frame *frame = record_frame(self, self->depth);
    frame->since = self->now;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    frame->function = function;
    frame->id = id;
    /* name, job, source and no wait, in one store */
    __builtin_memcpy(&frame->name, &(uint64_t){name | (uint64_t)job << 32 | (uint64_t)source << 40},
                     8);
    __atomic_store_n(&self->depth, self->depth + 1, __ATOMIC_RELEASE);
    self->unwritten |= UNWRITTEN_BEGIN;
    TRACE_STEP(self, job_begin, function, id, name, source, job);
}

RECORD_INLINE void record_write_fold(rec_thread *self) {
    const rec_fold *fold = &self->fold;
    trace_event event =
        EVENT(jobs, fold->function, fold->began, fold->count, fold->source, fold->job);
    event.time = fold->ended;
    event.kind = EVENT_jobs;
    record_append(self, event);
}

/* Ends a job that does not extend the current fold. */
void record_job_end_unfolded(rec_thread *self);

RECORD_INLINE void record_job_end(rec_thread *self) {
    const rec_frame *frame = record_frame(self, self->depth - 1);
    rec_fold *fold = &self->fold;
    TRACE_STEP(self, job_end, frame->function, frame->id, frame->job);
    self->finished++;
    if (__builtin_expect(self->unwritten != (UNWRITTEN_FOLD | UNWRITTEN_BEGIN) ||
                             fold->function != frame->function || fold->source != frame->source ||
                             self->now - fold->ended > recorder.tiny,
                         0)) {
        record_job_end_unfolded(self);
        return;
    }
    fold->ended = self->now;
    fold->count++;
    self->unwritten = UNWRITTEN_FOLD;
    self->depth--;
}

/* Returns where whoever ends the wait may write the time. */
RECORD_INLINE uint64_t *record_wait_begin(rec_thread *self, trace_wait wait, uint64_t object,
                                          int64_t deadline) {
    TRACE(self, wait_begin, object, deadline, wait);
    rec_frame *frame = record_frame(self, self->depth);
    frame->since = self->now;
    RECORD_SET(frame->over_at, 0);
    frame->function = 0;
    frame->id = object;
    frame->deadline = deadline;
    frame->wait = (uint8_t)wait;
    __atomic_store_n(&self->depth, self->depth + 1, __ATOMIC_RELEASE);
    return &frame->over_at;
}

RECORD_INLINE void record_wait_end(rec_thread *self, trace_wait wait, uint64_t object) {
    const rec_frame *frame = record_frame(self, self->depth - 1);
    uint64_t over_at = RECORD_GET(frame->over_at);
    TRACE(self, wait_end, object, wait);
    self->depth--;
    if (over_at && record_elapsed(over_at, self->now) > recorder.notable &&
        self->depth < RECORD_FRAMES - 1)
        record_slow_frame(self, frame);
}

/* These bracket a push and its wake, so that a waker preempted halfway is no lost wakeup. */
RECORD_INLINE void record_waking(rec_thread *self) {
    RECORD_SET(self->waking, self->waking + 1);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

RECORD_INLINE void record_woke(rec_thread *self) {
    __atomic_store_n(&self->waking, self->waking - 1, __ATOMIC_RELEASE);
}

#endif
