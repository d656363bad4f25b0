/* What every queue holds. Each kind of work embeds a job and supplies `run`. */
#ifndef ROUSE_SCHED_JOB_H
#define ROUSE_SCHED_JOB_H

#include "trace/events.h"

#include <rouse/base.h>

struct worker;
struct job;

/* Runs the job and records it. The job may be freed before this returns. */
typedef void (*job_runner)(struct job *self, struct worker *worker, trace_source source);

typedef struct job {
    job_runner run;
    uint32_t isolation; /* the rouse_isolate call that it belongs to, or 0 */
    uint16_t kind;      /* trace_job */
    uint16_t offset;    /* from the start of its chunk, if job_allocate made it */
    void (*fn)(void);   /* the user's function, of the type that `run` knows */
    void *arg;
    struct job *next;   /* in a job_list */
    uint64_t queued_at; /* in the injector */
} job;

#define JOB_FN(function) ((void (*)(void))(function))
#define ADDRESS(pointer) ((uint64_t)(uintptr_t)(pointer))

#endif
