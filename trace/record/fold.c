/* Folding runs of tiny jobs into one record. */
#include "trace/record/frames.h"

void record_catch_up(rec_thread *self) {
    if (self->unwritten & UNWRITTEN_FOLD)
        record_write_fold(self);
    if (self->unwritten & UNWRITTEN_BEGIN) {
        const rec_frame *frame = record_frame(self, self->depth - 1);
        trace_event event =
            EVENT(job_begin, frame->function, frame->id, frame->name, frame->source, frame->job);
        event.time = frame->since;
        event.kind = EVENT_job_begin;
        record_append(self, event);
    }
    self->unwritten = 0;
}

void record_job_end_unfolded(rec_thread *self) {
    const rec_frame *frame = record_frame(self, self->depth - 1);
    uint64_t duration = record_elapsed(frame->since, self->now);
    /* A share keeps its own records, because its id ties it to its broadcast. */
    if (self->unwritten & UNWRITTEN_BEGIN && duration <= recorder.tiny && frame->job != JOB_SHARE) {
        if (self->unwritten & UNWRITTEN_FOLD)
            record_write_fold(self);
        self->fold = (rec_fold){.function = frame->function,
                                .began = frame->since,
                                .ended = self->now,
                                .count = 1,
                                .job = frame->job,
                                .source = frame->source};
        self->unwritten = UNWRITTEN_FOLD;
        self->depth--;
        return;
    }
    bool known = self->depth < RECORD_FRAMES;
    record_to_ring(self, EVENT_job_end,
                   EVENT(job_end, known ? frame->function : 0, known ? frame->id : 0, frame->job));
    self->depth--;
    if (duration > recorder.notable && known)
        record_slow_frame(self, frame);
    self->resumed_at = self->now;
}
