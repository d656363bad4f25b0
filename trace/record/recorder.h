/* The recorder's slots and its slow paths. Nothing here fails or changes errno: when slots run
 * out, or the recorder is off, the caller gets memory that no reader sees, and the loss is counted.
 * Nothing here blocks, except that handing out a slot may take a short lock. */
#ifndef ROUSE_TRACE_RECORD_RECORDER_H
#define ROUSE_TRACE_RECORD_RECORDER_H

#include "trace/record/state.h"
#include "trace/record/ticks.h"

#include <stdbool.h>

#define RECORD_LEAST_SLOW_NS 100000
#define RECORD_MOST_SLOW_NS INT64_C(3600000000000)

typedef struct recorder_limits {
    uint64_t tiny; /* ticks; shorter jobs fold */
    _Atomic uint64_t
        notable; /* ticks; longer jobs, delays and broadcasts take the slow paths below */
    _Atomic int64_t slow_ns; /* the threshold of a slow broadcast */
} recorder_limits;

extern __attribute__((visibility("hidden"))) recorder_limits recorder;

/* The calling thread's slot, or NULL before its first event. */
extern __attribute__((visibility("hidden"),
                      tls_model("initial-exec"))) _Thread_local rec_thread *record_current;

/* Calibrates the clock and creates the recorder, once in each process. A forked child starts
 * afresh, and its stale pointers to slots land in private memory. */
void recorder_start(void);
void recorder_set_threshold(int64_t slow_ns);

/* Gives the calling thread a slot until it exits. Starts the recorder if need be. */
__attribute__((cold, returns_nonnull)) rec_thread *record_thread_open(void);

static inline rec_thread *record_self(void) {
    rec_thread *self = record_current;
    return __builtin_expect(self != NULL, 1) ? self : record_thread_open();
}

/* A closed pool and its workers stay readable until their slots are needed. */
rec_pool *record_pool_open(const char *name, unsigned threads, bool current_thread, bool enable_io,
                           bool enable_time);
void record_pool_close(rec_pool *pool);

/* The pool's creator opens the slot; the worker's thread then adopts it, which sets the tid. The
 * runtime points record_current at it for as long as that thread acts as the worker. */
rec_thread *record_worker_open(const rec_pool *pool, unsigned index, const char *name);
void record_worker_adopt(rec_thread *worker);
void record_worker_close(rec_thread *worker);

/* Any thread may close what another opened. Both are cheap: each thread caches free records. The
 * opener fills in every field, `state` last. */
rec_object *record_object_open(rec_thread *self);
void record_object_close(rec_thread *self, rec_object *object);

/* Interns a name, cut to fit. Returns 0 for NULL, or when the table is full. */
uint32_t record_name(const char *name);
const char *record_name_text(uint32_t name); /* NULL for 0 */

/* Refreshes the CPU baseline and the clock anchor, repeats names for LTTng, and sets next_sample.
 */
__attribute__((cold)) void record_sample(rec_thread *self);

/* The scheduler supplies this one. It counts the tasks that wait only for the calling worker to run
 * them, up to a limit, and lowers *since to when the first of them became ready. */
__attribute__((cold)) uint32_t record_ready_tasks(uint64_t *since);

/* Each of these follows the event that it reports, with self->now as the time. */

/* `frame`, just popped, lasted longer than `notable`: a job, or a wait that was over so long ago.
 * A wait's frame is popped right after the jobs that buried it. */
__attribute__((cold)) void record_slow_frame(rec_thread *self, const rec_frame *frame);
/* `share` starts more than `notable` after its push. Its job has not begun yet. */
__attribute__((cold)) void record_late_share(rec_thread *self, const rec_share *share);
/* A broadcast took more than `notable`, and this thread ended or withdrew its last share. */
__attribute__((cold)) void record_slow_broadcast(rec_thread *self, const rec_pool *pool,
                                                 const rec_broadcast *broadcast);

#endif
