/* Going from one task's step straight to another's, which is the commonest thing to record. */
#ifndef ROUSE_TRACE_RECORD_STEPS_H
#define ROUSE_TRACE_RECORD_STEPS_H

#include "trace/record/frames.h"

/* record_job_end and then record_job_begin for a task from SOURCE_TASK. In a run of tiny steps, the
 * frame stays, and is only relabelled. */
RECORD_INLINE void record_next_step(rec_thread *self, uint64_t function, uint64_t id,
                                    uint32_t name) {
    rec_frame *frame = record_frame(self, self->depth - 1);
    rec_fold *fold = &self->fold;
    bool in_run = self->unwritten == (UNWRITTEN_FOLD | UNWRITTEN_BEGIN) &&
                  fold->source == SOURCE_TASK && frame->source == SOURCE_TASK &&
                  fold->job == JOB_TASK && !gate_is_open(EVENT_job_end) &&
                  !gate_is_open(EVENT_job_begin);
    uint64_t now = self->now;
    if (__builtin_expect(!in_run || now - fold->ended > recorder.tiny || now >= self->next_sample,
                         0)) {
        record_job_end(self);
        record_job_begin(self, JOB_TASK, SOURCE_TASK, function, id, name);
        return;
    }
    if (fold->function != frame->function) {
        record_write_fold(self);
        fold->function = frame->function;
        fold->began = frame->since;
        fold->count = 0;
    }
    fold->ended = now;
    fold->count++;
    self->finished++;
    frame->since = now;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    frame->function = function;
    frame->id = id;
    frame->name = name;
}

#endif
