/* A capture: what is known of one process at one moment, whatever the source.
 *
 * It is a header and flat tables that refer to each other by index or id, never by pointer, so
 * saving one is writing each table. Times are the process's CLOCK_MONOTONIC in nanoseconds: 0 means
 * "never" or "unknown", and INT64_MAX is no deadline. Flags are uint8_t because a file may hold any
 * byte. Names may hold any bytes but NUL; whoever shows one escapes it. */
#ifndef ROUSE_TRACE_READ_CAPTURE_H
#define ROUSE_TRACE_READ_CAPTURE_H

#include "trace/events.h"
#include "trace/window.h"

#include <stdbool.h>
#include <stddef.h>

#define CAP_NAME_SIZE 64
#define CAP_MAX_WORKERS 1024
#define CAP_MAX_THREADS 262144
#define CAP_MAX_FRAMES 63               /* of one thread */
#define CAP_MAX_TIME (INT64_C(1) << 60) /* 36 years; a few times add up without overflow */
#define CAP_MAX_WALL (INT64_C(1) << 62)
#define CAP_DEFAULT_SLOW_NS 10000000
#define CAP_BUCKETS                                                                \
    24 /* bucket i: up to 2^i µs, and above the one before; the last has no bound \
        */

/* Why a read failed, in words that name the remedy. */
typedef struct read_error {
    char text[512];
} read_error;

/* Fills `error` and returns `code`, a negative errno. */
__attribute__((format(printf, 3, 4))) int read_fail(read_error *error, int code, const char *format,
                                                    ...);

/* The process, its pools, threads, frames, modules and names are always there. */
typedef enum {
    PART_EVENTS = 1,     /* events and gaps */
    PART_TASKS = 2,      /* tasks and mutexes */
    PART_BROADCASTS = 4, /* broadcasts, shares and delays */
    PART_SAMPLES = 8,    /* the kernel's view of threads that look stuck */
    PARTS_STATE = 0,
    PARTS_DIAGNOSIS = PART_TASKS | PART_BROADCASTS | PART_SAMPLES,
    PARTS_ALL = PARTS_DIAGNOSIS | PART_EVENTS,
} cap_parts;

/* Saving a capture keeps its origin. */
typedef enum {
    ORIGIN_LIVE,
    ORIGIN_RECORDER_FILE,
    ORIGIN_LTTNG,
    ORIGINS
} cap_origin;

typedef enum {
    STATUS_UNKNOWN,
    STATUS_RUNNING,
    STATUS_STOPPED,
    STATUS_EXITED,
    STATUSES
} cap_status;

/* The offset of a string in the `text` table; 0 is "". */
typedef uint32_t cap_text;

typedef struct cap_process {
    int64_t started_at;  /* when recording began */
    int64_t now;         /* when the capture was taken, or else the last sign of life */
    int64_t wall_offset; /* added to a time, it gives nanoseconds since the Unix epoch */
    int64_t slow_ns;     /* the process's own threshold */
    int64_t settled_at;  /* no wake that began before this is still in flight; 0 if unknown */
    /* What the recorder had no room for. */
    uint64_t lost_threads, lost_tasks, lost_names;
    uint32_t pid;            /* as the reader sees it */
    uint32_t inner_pid;      /* as the process sees it */
    uint32_t parts;          /* cap_parts */
    uint8_t origin;          /* cap_origin */
    uint8_t status;          /* cap_status */
    uint16_t unseen_threads; /* of the lost ones, those still running */
    char name[CAP_NAME_SIZE];
    char host[CAP_NAME_SIZE];
} cap_process;

typedef struct cap_histogram {
    uint64_t sum_ns;
    uint64_t buckets[CAP_BUCKETS]; /* not cumulative */
} cap_histogram;

typedef struct cap_pool {
    uint64_t broadcasts;  /* ever begun */
    uint64_t injected;    /* jobs, ever */
    uint64_t queued;      /* jobs in the injector now */
    int64_t queued_since; /* when the oldest of those came */
    cap_histogram broadcast_latency, wake_latency;
    uint32_t id, threads;
    uint8_t current_thread, enable_io, enable_time, closing, closed;
    uint8_t unused[3];
    char name[CAP_NAME_SIZE];
} cap_pool;

/* One level of what a thread is doing: a job, or a wait if `wait` is set. */
typedef struct cap_frame {
    int64_t since;
    int64_t deadline; /* of a wait */
    int64_t over_at;  /* when another thread ended the wait */
    uint64_t function;
    uint64_t id;   /* the job's id, or the wait's object */
    uint32_t name; /* see capture_name */
    uint8_t job, source, wait, unused;
} cap_frame;

/* How the kernel says that a thread spent [from, to]. Off the CPU it was either waiting for one or
 * asleep, and being stopped counts as asleep. `to` is 0 where nothing was measured. */
typedef struct cap_usage {
    int64_t from, to;
    int64_t cpu_ns;
    int64_t runqueue_least_ns, runqueue_most_ns;
} cap_usage;

/* A worker or a calling thread. The thread that drives a current-thread pool appears as both. */
typedef struct cap_thread {
    uint64_t serial; /* unique in the process, and the same in each capture of it */
    uint64_t first_event, event_count; /* its slice of `events`, in order of time */
    uint64_t events_written;           /* ever, so where a later capture may go on */
    int64_t phase_since;
    int64_t active_at;  /* its latest clock reading */
    int64_t held_since; /* since when its innermost job has kept it from looking for work */
    cap_usage usage;    /* if it was sampled: from its own latest reading to the later sample */

    uint64_t finished, steals, parks, failures; /* counters */
    uint64_t queued;                            /* spawned jobs in its deque */
    int64_t queued_since;
    uint64_t shares_queued;
    int64_t next_timer;
    uint32_t tasks, timers, descriptors;

    /* Its latest sleep. */
    uint8_t saw, bottom, parker, park_ended;
    int64_t sleepy_at, looked_at, parked_at, park_ended_at, park_deadline;
    /* What other threads last did to it. `woken_at` is the latest notify that found it blocked. */
    int64_t pushed_at, notified_at, woken_at, unparked_at;
    uint64_t pushed_broadcast, notified_broadcast;
    uint32_t notified_by, unparked_by; /* tids */
    uint8_t notified_reason, notified_was_blocked, unparked_previous;

    uint8_t phase;    /* trace_phase */
    uint8_t waking;   /* it is between a push and the end of its wake */
    uint8_t isolated; /* its waits take up only their own work */
    uint8_t exited;
    uint8_t too_deep; /* it has frames above the ones listed, or below them in a late trace */
    uint32_t first_frame, frame_count; /* its slice of `frames`, outermost first */
    uint32_t tid;                      /* as the process sees it, like every tid in events */
    uint32_t outer_tid;                /* as the reader sees it; 0 if unknown */
    uint32_t pool;                     /* an id; 0 for a thread that is no worker */
    uint16_t worker;                   /* TRACE_NO_WORKER likewise */
    uint16_t unused;
    char name[CAP_NAME_SIZE];
} cap_thread;

#define CAP_ALL_THREADS UINT32_MAX

/* A time from which events are missing. */
typedef struct cap_gap {
    int64_t from, to;
    uint64_t events; /* how many; 0 if unknown */
    uint32_t thread; /* an index into `threads`, or CAP_ALL_THREADS */
    uint32_t unused;
} cap_gap;

typedef enum {
    CAP_TASK_NEW,
    CAP_TASK_READY,
    CAP_TASK_RUNNING,
    CAP_TASK_WAITING,
    CAP_TASK_STATES
} cap_task_state;

typedef struct cap_task {
    uint64_t id, function;
    uint64_t object; /* of its wait */
    int64_t since, deadline, over_at;
    uint32_t name, pool;
    uint16_t worker;
    uint8_t state; /* cap_task_state */
    uint8_t wait;  /* trace_wait */
    uint32_t unused;
} cap_task;

/* A rouse mutex that is held, by a task or else by a thread. */
typedef struct cap_mutex {
    uint64_t address, task;
    int64_t since;
    uint32_t tid, unused;
} cap_mutex;

typedef struct cap_broadcast {
    uint64_t id, function;
    int64_t began;
    int64_t ended;        /* when its last share did; 0 while it is open */
    uint32_t first_share; /* its slice of `shares`, by worker; rows that were lost are left out */
    uint16_t share_count;
    uint16_t threads;
    uint32_t pool;
    uint32_t caller_tid;
    uint32_t repeats; /* earlier slow ones like it, of which only the count was kept */
    uint8_t detached;
    uint8_t unused[3];
} cap_broadcast;

/* One worker's part in one broadcast. */
typedef struct cap_share {
    int64_t pushed, notified;
    int64_t awake; /* 0 unless a park ended between push and start */
    int64_t started, ended;
    uint16_t worker;
    uint8_t was_blocked; /* the notify found it so */
    uint8_t withdrawn;   /* at `ended`, without having started */
    /* Only a full trace shows these. */
    uint8_t unparked; /* the notify's unpark followed, and `notified` is when */
    uint8_t
        slept_through; /* after the notify, a last look missed the share and the worker parked */
    uint16_t unused;
} cap_share;

/* The evidence for something that was slow and is over. It draws no conclusion. */
typedef struct cap_delay {
    int64_t from, to;
    uint64_t object;
    uint64_t waiter;  /* the function whose wait was buried */
    uint64_t repeats; /* earlier ones like it, of which only the count was kept */
    window_summary window;
    cap_usage usage;
    uint32_t pool, tid;
    uint32_t tasks, timers, descriptors; /* ready tasks; timers, if one was due; descriptors */
    uint16_t worker;
    uint8_t kind; /* delay_kind */
    uint8_t wait; /* trace_wait, of a buried wait */
} cap_delay;

/* One look at a thread through /proc. A thread that looks stuck has two, in order of time. */
typedef struct cap_sample {
    int64_t at;
    int64_t cpu_ns, runqueue_ns; /* totals; -1 if unknown */
    uint64_t voluntary_switches, involuntary_switches;
    uint32_t tid;
    char state; /* the kernel's letter: R, S, D, T and so on */
    uint8_t unused[3];
} cap_sample;

/* A loaded executable or library. */
typedef struct cap_module {
    uint64_t bias; /* an address in memory, less this, is the address in the file */
    uint64_t start, end;
    cap_text path;
    uint32_t build_id_size;
    uint8_t build_id[32];
} cap_module;

typedef struct cap_symbol {
    uint64_t address;
    cap_text function, file; /* 0 if unknown */
    uint32_t line;
    uint32_t tid; /* in `stacks`, whose frame this is; 0 in `symbols` */
} cap_symbol;

/* T(type, table). Saved captures rely on this order, so it only grows at its end. */
#define CAPTURE_TABLES(T)                                                                  \
    T(char, text)                /* strings, each with its NUL */                          \
    T(cap_text, names)           /* by the index that events, frames and tasks hold */     \
    T(cap_pool, pools)           /* by id */                                               \
    T(cap_thread, threads)       /* any order */                                           \
    T(cap_frame, frames)         /* sliced by thread */                                    \
    T(trace_event, events)       /* sliced by thread; `time` fields are nanoseconds too */ \
    T(cap_gap, gaps)             /* any order */                                           \
    T(cap_task, tasks)           /* by id */                                               \
    T(cap_mutex, mutexes)        /* by address */                                          \
    T(cap_broadcast, broadcasts) /* by id: the latest, the open and the slow */            \
    T(cap_share, shares)         /* sliced by broadcast */                                 \
    T(cap_delay, delays)         /* by pool, worker, kind, then end */                     \
    T(cap_sample, samples)       /* by tid, then time */                                   \
    T(cap_module, modules)       /* any order */                                           \
    T(cap_symbol, symbols)       /* by address */                                          \
    T(cap_symbol, stacks)        /* each thread's frames together, innermost first */

/* `items` is NULL or from malloc, and has space for `room` items. */
#define CAP_TABLE(type)     \
    struct {                \
        type *items;        \
        size_t count, room; \
    }

typedef struct capture {
    cap_process process;
    bool out_of_memory; /* an append failed, so the tables are incomplete */
#define CAP_MEMBER(type, table) CAP_TABLE(type) table;
    CAPTURE_TABLES(CAP_MEMBER)
#undef CAP_MEMBER
} capture;

#define CAP_EACH(item, table)                              \
    for (__typeof__(&*(table).items) item = (table).items; \
         item && item < (table).items + (table).count; (item)++)

/* Building. */

capture *capture_create(void); /* NULL if there is no memory */
void capture_free(capture *cap);

/* Appends `more` zeroed items to any CAP_TABLE and returns the first. Without memory it returns
 * NULL and sets *failed. Earlier pointers into the table go stale. */
void *table_grow(void *table, size_t item_size, size_t more, bool *failed);
#define TABLE_ADD(table, more, failed) \
    ((__typeof__((table).items))table_grow(&(table), sizeof *(table).items, more, failed))
#define CAPTURE_ADD(cap, table, more) TABLE_ADD((cap)->table, more, &(cap)->out_of_memory)

/* Copies at most `limit` bytes of a string, which may be NULL. */
cap_text capture_add_text(capture *cap, const char *text, size_t limit);
void capture_set_name(capture *cap, uint32_t name, const char *text); /* ignores absurd indices */

/* Puts each table in its stated order. */
void capture_sort(capture *cap);

/* Checks every index, slice, terminator, enum, order and time of a capture that came from outside;
 * -EBADMSG if one is wrong. Afterwards no arithmetic on its times overflows. The fields of events,
 * other than their kind and time, stay unchecked: use the functions below on them. */
int capture_validate(const capture *cap, read_error *error);

/* For a source that has only events. It fills `process` (now, started_at, wall_offset and
 * identity), `pools` (id, threads, name), `threads` (serial, tid, pool, worker, name, the slice of
 * events), `events`, `gaps`, `names` and `modules`. This sorts them and works out all the rest:
 * final state, counters, frames, tasks, mutexes, broadcasts and delays. Gives 0 or -ENOMEM. */
int capture_derive(capture *cap);

/* Looking up. These take any value, and give "" or NULL for what is not there. */

const char *capture_text(const capture *cap, cap_text text);
const char *capture_name(const capture *cap, uint64_t name);
const cap_pool *capture_pool(const capture *cap, uint64_t id);
const cap_thread *capture_worker(const capture *cap, uint64_t pool, unsigned worker);
const cap_thread *capture_thread(const capture *cap, uint64_t tid); /* a worker that is in, first */
const cap_task *capture_task(const capture *cap, uint64_t id);
const cap_mutex *capture_mutex(const capture *cap, uint64_t address);
const cap_broadcast *capture_broadcast(const capture *cap, uint64_t id);
const cap_symbol *capture_symbol(const capture *cap, uint64_t address);

/* The worker's first delay of this kind that ended after `time`, or NULL. */
const cap_delay *capture_delay(const capture *cap, uint32_t pool, unsigned worker, delay_kind kind,
                               int64_t time);

/* The index in `events` of the thread's first event at or after `time`, or the end of its slice. */
size_t capture_seek(const capture *cap, const cap_thread *thread, int64_t time);

#define CAP_LABEL_SIZE 256
/* A function's symbol, or else "MODULE+0xOFFSET", or else its address; "" for 0. */
const char *capture_function(const capture *cap, uint64_t address, char buffer[CAP_LABEL_SIZE]);

/* Visits each function address that the capture holds, some of them many times. */
void capture_each_function(const capture *cap, void (*visit)(void *arg, uint64_t address),
                           void *arg);

/* The catalogue's words, such as trace_phase_name(PHASE_BLOCKED); "unknown" if out of range. */
#define CAP_NAMER(name) const char *trace_##name##_name(uint64_t value);
TRACE_ENUMS(CAP_NAMER)
CAP_NAMER(kind)
#undef CAP_NAMER
const char *cap_origin_name(unsigned origin);
const char *cap_status_name(unsigned status);
const char *cap_task_state_name(unsigned state);

#endif
