/* The kernel's view of threads that look stuck.
 *
 * The order is what makes a lost wakeup certain. First every wake that is in flight is seen to
 * finish; then comes one sample, then the state that is diagnosed, and then the other sample. A
 * thread that slept through both, with no switch between, was therefore never woken. */
#ifndef ROUSE_TRACE_READ_SAMPLES_H
#define ROUSE_TRACE_READ_SAMPLES_H

#include "trace/read/memory.h"
#include "trace/read/process.h"

typedef struct sampling {
    CAP_TABLE(cap_sample) first;
    int64_t settled_at;
} sampling;

/* Samples the threads of this reading that look stuck. If there are any, it sleeps for a moment and
 * returns true: the caller then reads the recorder afresh and passes that to sampling_finish. */
bool sampling_begin(sampling *samples, memory *from, const process *target, int64_t slow_ns);
void sampling_finish(sampling *samples, memory *from, const process *target);
void sampling_free(sampling *samples);

#endif
