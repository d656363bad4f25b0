/* Users' own spans and marks. */
#include <rouse/trace.h>

#include "runtime/base/error.h"
#include "runtime/task/context.h"
#include "trace/record/emit.h"

static rec_thread *self_now(void) {
    rec_thread *self = record_self();
    /* A thread that runs no jobs has no other chance to repeat its names for a late trace. */
    if (record_clock(self) >= self->next_sample && !self->pool)
        record_sample(self);
    return self;
}

void rouse_span_begin(const char *name) {
    rec_thread *self = self_now();
    TRACE(self, span_begin, record_name(name), task_current_id());
}

void rouse_span_end(const char *name) {
    rec_thread *self = self_now();
    TRACE(self, span_end, record_name(name), task_current_id());
}

void rouse_mark(const char *name, int64_t value) {
    rec_thread *self = self_now();
    TRACE(self, mark, record_name(name), task_current_id(), (uint64_t)value);
}

int rouse_set_slow_threshold(rouse_time threshold) {
    if (threshold < RECORD_LEAST_SLOW_NS || threshold > RECORD_MOST_SLOW_NS)
        return error_set(-EINVAL,
                         "rouse_set_slow_threshold takes nanoseconds, from ROUSE_US(100) to "
                         "ROUSE_SEC(3600), not %lld",
                         (long long)threshold);
    recorder_set_threshold(threshold);
    return 0;
}
