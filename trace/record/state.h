/* The parts of the recorder's memory that the runtime writes on its hot paths.
 *
 * Writers use plain stores and no locks, so a reader can see one field newer than the next. Times
 * are written before what they date: a torn read makes a thing look younger, never older. Fields
 * are grouped into cache lines by who writes them. Times are ticks unless they say otherwise. */
#ifndef ROUSE_TRACE_RECORD_STATE_H
#define ROUSE_TRACE_RECORD_STATE_H

#include "trace/events.h"

#include <stdalign.h>

#define RECORD_NAME_SIZE 64
#define RECORD_FRAMES 64      /* the last one takes everything deeper, and means "unknown" */
#define RECORD_SHARES 64      /* a worker's latest shares, by sequence */
#define RECORD_BROADCASTS 128 /* a pool's latest broadcasts, by sequence; open ones stay */
#define RECORD_BUCKETS 40     /* bucket i counts durations below 2^i ticks */

/* One level of what a thread is doing: a job, or a wait if `wait` is set. */
typedef struct rec_frame {
    uint64_t since;
    uint64_t function;
    uint64_t id;      /* the job's id, or the wait's object */
    int64_t deadline; /* of a wait: monotonic nanoseconds, INT64_MAX for none */
    uint64_t over_at; /* of a wait: written by whoever ends it, if the waiter slept or took work */
    uint32_t name;
    uint8_t job;    /* trace_job */
    uint8_t source; /* trace_source */
    uint8_t wait;   /* trace_wait */
    uint8_t unused;
} rec_frame;

/* Tiny jobs of one function that have not reached the ring yet. */
typedef struct rec_fold {
    uint64_t function;
    uint64_t began;
    uint64_t ended;
    uint32_t count;
    uint8_t job;
    uint8_t source;
    uint16_t unused;
} rec_fold;

/* One worker's part in one broadcast. */
typedef struct rec_share {
    uint64_t broadcast;
    uint64_t pushed;
    uint64_t notified; /* 0 unless this broadcast's notify found the worker blocked */
    uint64_t awake;    /* 0 unless a park ended between push and start */
    uint64_t started;
    uint64_t ended; /* 0 while it runs */
} rec_share;

typedef struct rec_histogram {
    uint64_t sum;
    uint64_t buckets[RECORD_BUCKETS];
} rec_histogram;

/* What other threads last did to a worker. Several may write at once; the last one wins. */
typedef struct rec_marks {
    alignas(64) uint64_t shares_pushed; /* under the pool's broadcast lock */
    uint64_t shares_withdrawn;          /* likewise */
    uint64_t pushed_at;
    uint64_t pushed_broadcast;
    uint64_t notified_at;
    uint64_t notified_broadcast;
    uint32_t notified_by; /* tid */
    uint8_t notified_reason;
    uint8_t notified_was_blocked;
    /* Only a notify that found the worker blocked writes this line, so the worker may read it. */
    alignas(64) uint64_t woken_at;
    uint64_t woken_broadcast;
    uint64_t unparked_at;
    uint32_t unparked_by;             /* tid */
    uint8_t unparked_previous;        /* trace_parker */
    alignas(64) uint64_t jobs_stolen; /* spawned jobs that thieves took; atomic adds */
} rec_marks;

typedef struct rec_thread {
    /* Written by this thread at every step. */
    alignas(64) uint64_t head; /* events ever written; event i is at ring[i & ring_mask] */
    uint64_t ring;             /* the ring's address in the writer; readers ignore it */
    uint64_t now;              /* the latest clock reading */
    uint64_t next_sample;      /* when to call record_sample */
    uint32_t ring_mask;
    uint16_t unwritten; /* UNWRITTEN_ bits: what must reach the ring before any other event */
    uint8_t phase;      /* trace_phase; only running and away apply to a thread that is no worker */
    uint8_t parker;     /* trace_parker, as this worker last left it */
    uint32_t depth;     /* may exceed RECORD_FRAMES */
    uint32_t waking;    /* non-zero from before a push until its wake's system call returns */
    uint64_t phase_since;
    uint64_t finished; /* jobs, shares and task steps */
    rec_fold fold;
    uint64_t resumed_at; /* when an unfolded job last ended, or rouse_yield_now last returned */

    /* Spawned jobs in the deque: pushed - popped - marks.jobs_stolen. Joins are not counted. */
    uint64_t jobs_pushed;
    uint64_t jobs_popped;
    uint64_t queued_since; /* when a push last found the deque empty */
    uint64_t steals;
    uint64_t shares_taken;
    uint64_t parks;
    uint64_t failures; /* of detached work */

    /* What this worker has to serve. */
    uint32_t tasks; /* started here and not finished */
    uint32_t timers;
    uint32_t descriptors;
    uint32_t isolated;  /* non-zero while its waits take up only their own work */
    int64_t next_timer; /* monotonic nanoseconds; INT64_MAX for none, or under a paused clock */

    /* The latest sleep. */
    uint64_t sleepy_at;
    uint64_t looked_at;
    uint64_t parked_at;
    uint64_t unparked_at;  /* when the latest park ended */
    int64_t park_deadline; /* monotonic nanoseconds; INT64_MAX for none */
    uint8_t saw;           /* trace_sight */
    uint8_t bottom;        /* trace_bottom */
    uint8_t park_ended;    /* trace_ended */

    /* Who this is. */
    alignas(64) uint32_t tid;
    uint32_t pool;   /* 0 for a thread that is no worker */
    uint16_t worker; /* TRACE_NO_WORKER likewise */
    char name[RECORD_NAME_SIZE];

    rec_marks marks;
    alignas(64) rec_frame frames[RECORD_FRAMES];
    rec_share shares[RECORD_SHARES];
    rec_histogram wake_latency;      /* from a notify to the end of the park */
    rec_histogram broadcast_latency; /* of the broadcasts whose last share ended here */
} rec_thread;

#define UNWRITTEN_FOLD 1u  /* the fold is not empty */
#define UNWRITTEN_BEGIN 2u /* the top frame's job_begin waits to learn whether the job is tiny */

typedef struct rec_broadcast {
    alignas(64) uint64_t id;
    uint64_t sequence; /* 1 for the pool's first; workers take shares in this order */
    uint64_t function;
    uint64_t pushed;
    uint32_t caller_tid;
    uint8_t detached;
    uint8_t open; /* a blocking caller clears it once it runs again, which may be much later */
} rec_broadcast;

typedef struct rec_pool {
    alignas(64) uint32_t id; /* from 1, never reused */
    uint32_t threads;
    uint8_t current_thread;
    uint8_t enable_io;
    uint8_t enable_time;
    uint8_t closing;
    char name[RECORD_NAME_SIZE];
    /* The injector holds injected - taken jobs. The oldest came at the later of the two times. */
    alignas(64) uint64_t injected;
    uint64_t first_injected_at;
    alignas(64) uint64_t taken;
    uint64_t next_injected_at;
    rec_broadcast broadcasts[RECORD_BROADCASTS];
} rec_pool;

typedef enum {
    OBJECT_FREE,
    OBJECT_MUTEX,
    OBJECT_TASK_NEW, /* accepted, queued at `worker`, and open to thieves */
    OBJECT_TASK_READY,
    OBJECT_TASK_RUNNING,
    OBJECT_TASK_WAITING,
} rec_object_state;

/* A live task or mutex. A task's record ends when it returns, joined or not. */
typedef struct rec_object {
    alignas(64) uint64_t id; /* a task's id, from 1 and never reused; a mutex's address */
    uint64_t function;
    uint64_t since;
    uint64_t object; /* what a task waits for; a mutex's holder: a task id or HOLDER_THREAD | tid */
    int64_t deadline; /* monotonic nanoseconds; INT64_MAX for none */
    uint64_t over_at; /* written by another thread that ends the wait */
    uint32_t name;
    uint32_t pool;
    uint16_t worker;
    uint8_t state; /* rec_object_state */
    uint8_t wait;  /* trace_wait */
} rec_object;

#define HOLDER_THREAD (UINT64_C(1) << 63)

#endif
