/* What tests of the runtime share. cmocka's assertions work only on the test's own thread, so code
 * on workers uses CHECK, which aborts. */
#ifndef ROUSE_TESTS_HARNESS_H
#define ROUSE_TESTS_HARNESS_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "runtime/base/fault.h"

#include <rouse/rouse.h>
#include <stdatomic.h>

#define TEST(name) static void name(__attribute__((unused)) void **state)
#define UNUSED __attribute__((unused))

_Noreturn void check_failed(const char *condition, const char *file, int line);
#define CHECK(condition) ((condition) ? (void)0 : check_failed(#condition, __FILE__, __LINE__))

/* Polls, and aborts if the condition is still false after a minute. */
bool await_step(unsigned round, rouse_time *began);
#define AWAIT(condition)                                      \
    do {                                                      \
        rouse_time awaited_since;                             \
        for (unsigned awaited_round = 0;; awaited_round++) {  \
            if (condition)                                    \
                break;                                        \
            if (!await_step(awaited_round, &awaited_since))   \
                check_failed(#condition, __FILE__, __LINE__); \
        }                                                     \
    } while (0)

#define assert_error(call, code, words) \
    do {                                \
        assert_int_equal(call, code);   \
        assert_message(words);          \
    } while (0)
void assert_message(const char *words);

rouse_pool *pool_of(unsigned threads);
rouse_pool *pool_with(rouse_pool_config config); /* fills in `size` */
#define POOL(...) pool_with((rouse_pool_config){__VA_ARGS__})

/* Whether a worker has got as far as its park. */
bool worker_is_parked(const rouse_pool *pool, unsigned index);
void await_all_parked(const rouse_pool *pool);

/* Jobs. */
int do_nothing(void *unused);
int count_run(void *atomic_int_counter);
int count_share(void *atomic_int_counter, unsigned index, unsigned threads);

/* Keeps workers busy, in the kernel, until it is opened. */
typedef struct gate {
    atomic_int arrived;
    atomic_int index; /* of the latest to arrive */
    atomic_bool open;
} gate;
int wait_at_gate(void *closed_gate);
void hold_worker(rouse_pool *pool, gate *closed); /* returns once one more worker waits there */

/* Holds the first thread to reach a pause point with this index, until release_point. */
void trap_point(rouse_point point, unsigned index);
void await_trapped(void);
void release_point(void);

/* Runs fn in a forked child, whose exit status it is, and returns the status as a shell shows it.
 * `output` gets the child's standard error. */
int run_in_child(int (*fn)(void), char *output, size_t size);

/* Makes a system call fail with EPERM, for every thread and for good. False if seccomp is refused.
 */
bool refuse_syscall(int number);

#endif
