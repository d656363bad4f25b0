/* Running a function as a task, a job or a plain thread, and checking from inside it. */
#ifndef ROUSE_TESTS_SUPPORT_ACTORS_H
#define ROUSE_TESTS_SUPPORT_ACTORS_H

#include "runtime/sched/fiber.h"
#include "tests/support/harness.h"
#include "trace/record/ticks.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Like CHECK, these abort, and so work in a task and on any thread. */
#define CHECK_EQ(actual, expected) \
    check_equal((long long)(actual), (long long)(expected), #actual, __FILE__, __LINE__)
#define CHECK_OK(call) CHECK_EQ(call, 0)
/* The call gives this status, and a message with these words in it. */
#define CHECK_FAILS(call, status, words) \
    (CHECK_EQ(call, status), CHECK(strstr(rouse_last_error(), words)))

static inline void check_equal(long long actual, long long expected, const char *what,
                               const char *file, int line) {
    if (actual == expected)
        return;
    print_error("got %lld, expected %lld\n", actual, expected);
    check_failed(what, file, line);
}

#ifdef FIBER_TSAN
#define UNDER_TSAN true
#else
#define UNDER_TSAN false
#endif
#ifdef FIBER_ASAN
#define UNDER_SANITIZER true
#else
#define UNDER_SANITIZER UNDER_TSAN
#endif

#define UNDER_QEMU (getenv("ROUSE_EMULATED") != NULL)

/* Only guards against a hang. */
#define PATIENTLY rouse_after(ROUSE_SEC(60))

/* The number after `label` at the start of a line, or -1 if no line has that. */
long number_in_file(const char *path, const char *label);

#define CURRENT_THREAD 0

/* With I/O and time, and `threads` workers or CURRENT_THREAD. */
rouse_pool_config service_config(unsigned threads);
rouse_pool *service_pool(unsigned threads);
rouse_pool *paused_pool(void);

/* Runs fn as a task, which must return 0, and destroys the pool. */
void run_and_destroy(rouse_pool *pool, rouse_fn fn, void *arg);
/* In the caller's pool. */
rouse_task *spawned(rouse_fn fn, void *arg);
int joined(rouse_task *task);

typedef enum actor_kind {
    AS_TASK,
    AS_JOB,
    AS_THREAD,
    ACTOR_KINDS
} actor_kind;

/* A task or a job gets a pool of its own, with one worker. */
typedef struct actor {
    actor_kind kind;
    rouse_fn fn;
    void *arg;
    rouse_pool *pool;
    rouse_task *task;
    pthread_t thread;
    struct rec_thread *_Atomic trace; /* set as it starts */
    int status;
} actor;

void actor_start(actor *self, actor_kind kind, rouse_fn fn, void *arg);
/* Returns once the recorder shows it in one of rouse's waits. */
void actor_await_waiting(actor *self);
int actor_finish(actor *self);

/* Runs fn as each kind in turn. It must return 0. */
void run_as_each_kind(rouse_fn fn, void *arg);

/* These define a cmocka test whose body follows, and returns 0. */
#define TEST_WITH(name, runner)        \
    static int name##_body(void *arg); \
    TEST(name) {                       \
        rouse_fn body = name##_body;   \
        runner;                        \
    }                                  \
    static int name##_body(UNUSED void *arg)
#define THREAD_TEST(name) TEST_WITH(name, CHECK_OK(body(NULL)))
#define TASK_TEST(name, pool) TEST_WITH(name, run_and_destroy(pool, body, NULL))
#define ANY_CALLER_TEST(name) TEST_WITH(name, run_as_each_kind(body, NULL))

#endif
