/* The recorder's memory, as its writer lays it out and its readers find it.
 *
 * It is a header and tables of fixed capacity. Each table is used from its front, and only that
 * part has memory behind it. Change RECORD_VERSION with any struct here or in state.h. */
#ifndef ROUSE_TRACE_RECORD_LAYOUT_H
#define ROUSE_TRACE_RECORD_LAYOUT_H

#include "trace/record/state.h"
#include "trace/record/ticks.h"
#include "trace/window.h"

#define RECORD_MAGIC "ROUSEREC"
#define RECORD_VERSION 1
#define RECORD_MEMFD_NAME "rouse-recorder"
#define RECORD_FILE_PREFIX "rouse-"
#define RECORD_FILE_SUFFIX ".recorder"

#define RECORD_MAX_WORKERS 1024 /* of one pool */
#define RECORD_MAX_THREADS 1536
#define RECORD_MAX_POOLS 512
#define RECORD_MAX_OBJECTS (1 << 20)
#define RECORD_MAX_NAMES 4096
#define RECORD_MAX_MODULES 1024
#define RECORD_MAX_RING 16384
#define RECORD_LEAST_RING 1024 /* a shorter one means that the recorder is off */
#define RECORD_READINGS 8

/* Notes go to a ring chosen by their magnitude and their culprit, so that neither frequent small
 * stalls nor one noisy function can flush a rare one. */
#define NOTE_MAGNITUDES 12
#define NOTE_LANES 8
#define NOTE_RINGS (NOTE_MAGNITUDES * NOTE_LANES)
#define NOTE_DELAYS_PER_RING 8
#define NOTE_BROADCASTS_PER_RING 4
#define NOTE_SHARES 64 /* of a larger pool, the slowest */

/* A thread's totals, from the kernel. */
typedef struct rec_reading {
    uint64_t at; /* 0 for no reading */
    int64_t cpu_ns;
    int64_t runqueue_ns; /* -1 if unknown */
    uint64_t voluntary_switches;
    uint64_t parks;
    uint32_t involuntary_switches;
    uint32_t runqueue_is_older; /* it was carried over from an earlier reading */
} rec_reading;

/* The difference of two readings. */
typedef struct rec_usage {
    uint64_t from, to; /* `to` is 0 if there is none */
    int64_t cpu_ns, runqueue_ns;
    uint32_t runqueue_is; /* trace_bound */
    uint32_t slept;       /* it gave up the CPU at least once */
} rec_usage;

static inline rec_usage usage_between(const rec_reading *before, const rec_reading *after) {
    if (!before->at || after->at <= before->at || before->cpu_ns < 0 || after->cpu_ns < 0)
        return (rec_usage){0};
    bool known = before->runqueue_ns >= 0 && after->runqueue_ns >= before->runqueue_ns;
    return (rec_usage){.from = before->at,
                       .to = after->at,
                       .cpu_ns =
                           after->cpu_ns > before->cpu_ns ? after->cpu_ns - before->cpu_ns : 0,
                       .runqueue_ns = known ? after->runqueue_ns - before->runqueue_ns : 0,
                       .runqueue_is = !known                      ? BOUND_UNKNOWN
                                      : before->runqueue_is_older ? BOUND_AT_MOST
                                                                  : BOUND_EXACT,
                       .slept = after->voluntary_switches != before->voluntary_switches};
}

typedef struct rec_delay {
    uint64_t from, to; /* `to` is 0 for no delay */
    uint64_t object, waiter;
    window_summary window;
    rec_usage usage;
    uint32_t pool, tid;
    uint32_t tasks, timers, descriptors;
    uint16_t worker;
    uint8_t kind; /* delay_kind */
    uint8_t wait; /* trace_wait */
} rec_delay;

typedef struct rec_note {
    uint64_t sequence; /* odd while it is being written */
    uint64_t key;
    uint64_t repeats; /* earlier notes with this key that it has replaced */
} rec_note;

typedef struct rec_delay_note {
    rec_note note;
    rec_delay delay;
} rec_delay_note;

typedef struct rec_broadcast_note {
    rec_note note;
    uint64_t id, function, pushed, ended;
    uint32_t pool, caller_tid;
    uint16_t threads, share_count;
    uint32_t detached;
    rec_delay late, handler; /* the slowest worker's evidence, so that they age together */
    uint16_t workers[NOTE_SHARES];
    rec_share shares[NOTE_SHARES];
} rec_broadcast_note;

/* What every reusable slot has. */
typedef struct rec_tenancy {
    uint64_t serial; /* 0 while the slot changes hands; never reused */
    uint64_t closed; /* 0 while it is in use; then its place in the order of closing */
} rec_tenancy;

typedef struct rec_slot {
    alignas(64) rec_tenancy tenancy;
    uint64_t readings_taken; /* reading i is at readings[i % RECORD_READINGS] */
    uint64_t runqueue_read_at_switch;
    rec_object *free_objects; /* addresses in the writer; readers ignore them */
    struct rec_pool_slot *pool;
    uint32_t free_count;
    uint32_t unseen; /* it is on the heap, because the table was full */
    rec_reading readings[RECORD_READINGS];
    rec_thread thread;
    uint64_t evidence_sequence; /* odd while one of the next two is being written */
    rec_delay late, handler;    /* the latest of each */
} rec_slot;

typedef struct rec_pool_slot {
    alignas(64) rec_tenancy tenancy;
    uint32_t unseen;
    uint16_t workers[RECORD_MAX_WORKERS]; /* each one's slot, plus 1; 0 for none */
    rec_pool pool;
} rec_pool_slot;

typedef struct rec_name {
    char text[RECORD_NAME_SIZE];
} rec_name;

typedef struct rec_module {
    uint64_t bias, start, end; /* `end` becomes 0 when another module takes its place */
    uint32_t build_id_size;
    uint8_t build_id[32];
    char path[964];
} rec_module;

typedef enum {
    TABLE_DELAYS,     /* rec_delay_note */
    TABLE_BROADCASTS, /* rec_broadcast_note */
    TABLE_NAMES,      /* rec_name; the first is unused */
    TABLE_MODULES,    /* rec_module */
    TABLE_POOLS,      /* rec_pool_slot */
    TABLE_THREADS,    /* rec_slot */
    TABLE_RINGS,      /* `ring_size` events for each of those */
    TABLE_OBJECTS,    /* rec_object */
    TABLES
} rec_table_id;

typedef struct rec_table {
    uint64_t offset;
    uint32_t stride, capacity;
    uint32_t used; /* only grows */
    uint32_t unused;
} rec_table;

typedef struct rec_header {
    char magic[8]; /* written last */
    uint32_t version;
    uint32_t pid;
    uint64_t size;
    uint32_t ring_size;
    uint32_t counter; /* ticks come from the CPU's counter; otherwise they are nanoseconds */
    uint64_t ticks_per_ms;
    ticks_pair first, latest;
    int64_t wall_offset; /* CLOCK_REALTIME less CLOCK_MONOTONIC */
    int64_t slow_ns;
    uint64_t lost_threads, lost_objects, lost_names;
    uint64_t unseen_threads; /* of the lost ones, those still running */
    char program[RECORD_NAME_SIZE];
    char host[RECORD_NAME_SIZE];
    rec_table tables[TABLES];
    uint32_t delays_written[NOTE_RINGS];
    uint32_t broadcasts_written[NOTE_RINGS];
} rec_header;

/* Since when the innermost job has kept its worker from looking for work. The worker may be
 * another thread, and a stale value does no harm. */
static inline __attribute__((no_sanitize("thread"))) uint64_t
record_held_since(const rec_thread *worker, const rec_frame *job) {
    uint64_t since = job->since > worker->phase_since ? job->since : worker->phase_since;
    since = worker->fold.ended > since ? worker->fold.ended : since;
    return worker->resumed_at > since ? worker->resumed_at : since;
}

/* When the oldest job in the injector came, if there is one. */
static inline __attribute__((no_sanitize("thread"))) uint64_t
record_injected_since(const rec_pool *pool) {
    return pool->first_injected_at > pool->next_injected_at ? pool->first_injected_at
                                                            : pool->next_injected_at;
}

/* Where the process's limits allow the recorder its full size. */
static inline uint32_t record_capacity(rec_table_id table) {
    const uint32_t capacities[TABLES] = {
        [TABLE_DELAYS] = NOTE_RINGS * NOTE_DELAYS_PER_RING,
        [TABLE_BROADCASTS] = NOTE_RINGS * NOTE_BROADCASTS_PER_RING,
        [TABLE_NAMES] = RECORD_MAX_NAMES,
        [TABLE_MODULES] = RECORD_MAX_MODULES,
        [TABLE_POOLS] = RECORD_MAX_POOLS,
        [TABLE_THREADS] = RECORD_MAX_THREADS,
        [TABLE_RINGS] = RECORD_MAX_THREADS,
        [TABLE_OBJECTS] = RECORD_MAX_OBJECTS,
    };
    return capacities[table];
}

static inline uint32_t record_stride(rec_table_id table, uint32_t ring_size) {
    const uint32_t strides[TABLES] = {
        [TABLE_DELAYS] = sizeof(rec_delay_note),
        [TABLE_BROADCASTS] = sizeof(rec_broadcast_note),
        [TABLE_NAMES] = sizeof(rec_name),
        [TABLE_MODULES] = sizeof(rec_module),
        [TABLE_POOLS] = sizeof(rec_pool_slot),
        [TABLE_THREADS] = sizeof(rec_slot),
        [TABLE_RINGS] = ring_size * (uint32_t)sizeof(trace_event),
        [TABLE_OBJECTS] = sizeof(rec_object),
    };
    return strides[table];
}

#endif
