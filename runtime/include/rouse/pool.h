/* Pools of workers.
 *
 *     rouse_pool_config config = ROUSE_POOL_CONFIG_INIT;
 *     config.name = "cache";
 *     rouse_pool *pool;
 *     if (rouse_pool_create(&pool, &config) != 0)
 *         fprintf(stderr, "%s\n", rouse_last_error());
 */
#ifndef ROUSE_POOL_H
#define ROUSE_POOL_H

#include <rouse/base.h>

#define ROUSE_MAX_THREADS 1024

/* Zero is the default for every field but `size`. */
typedef struct rouse_pool_config {
    size_t size;
    const char *name;  /* copied; threads are named NAME-INDEX */
    unsigned threads;  /* default: ROUSE_THREADS, or the lower of CPU affinity and cgroup quota */
    size_t stack_size; /* of each worker; default 8 MiB */
    size_t task_stack_size; /* default 256 KiB */
    size_t max_queued;      /* spawns past this many jobs in one queue give -EAGAIN; default none */
    unsigned max_blocking_threads; /* for rouse_blocking; default 64 */
    unsigned nevents;              /* most events that one park takes; default 1024 */
    unsigned nevents_busy;   /* most events that a busy worker's poll takes; default nevents */
    bool enable_io;          /* descriptors, signals and processes */
    bool enable_time;        /* sleeps, timers and deadlines in tasks */
    bool use_current_thread; /* the one worker is the creating thread, while it waits */
    bool start_paused;       /* needs use_current_thread and enable_time */
    bool pin_threads;        /* worker i keeps to the i-th allowed CPU, wrapping around */
    bool disable_spinning;   /* park at once when there is no work */

    /* Hooks run on the worker's thread. During a shutdown they cannot give the pool new work. */
    void *hook_arg;
    void (*on_thread_start)(void *hook_arg, unsigned index);
    void (*on_thread_exit)(void *hook_arg, unsigned index);
    void (*on_thread_park)(void *hook_arg, unsigned index);
    void (*on_thread_unpark)(void *hook_arg, unsigned index);
    /* Gets each panic of detached work. Without it, such a panic aborts the process. */
    void (*on_panic)(void *hook_arg, const char *message);
} rouse_pool_config;

/* clang-format off */
#define ROUSE_POOL_CONFIG_INIT \
    {sizeof(rouse_pool_config), NULL, 0, 0, 0, 0, 0, 0, 0, false, false, false, false, false, \
     false, NULL, NULL, NULL, NULL, NULL, NULL}
/* clang-format on */

/* `config` may be NULL. Returns once every worker has run its start hook. */
ROUSE_API int rouse_pool_create(rouse_pool **pool, const rouse_pool_config *config);

/* Refuses new work from outside, cancels tasks, finishes jobs, joins the threads and frees the
 * pool. NULL is ignored. */
ROUSE_API int rouse_pool_destroy(rouse_pool *pool);

/* The same, but gives -ETIMEDOUT at the deadline, with a message that names what still runs. The
 * pool then stays closed, and a later shutdown or destroy finishes it. */
ROUSE_API int rouse_pool_shutdown(rouse_pool *pool, rouse_deadline deadline);

/* The global compute pool, built on first use and never destroyed. NULL if it cannot be built. */
ROUSE_API rouse_pool *rouse_pool_global(void);
/* Builds the global pool from `config`, or gives -EBUSY if it is already in use. */
ROUSE_API int rouse_pool_global_configure(const rouse_pool_config *config);

ROUSE_API unsigned rouse_pool_threads(const rouse_pool *pool); /* 0 for NULL */
ROUSE_API rouse_pool *rouse_pool_current(void);                /* NULL on a plain thread */
ROUSE_API int rouse_worker_index(void);                        /* -1 on a plain thread */

#endif
