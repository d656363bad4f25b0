/* What every benchmark program shares, in C, C++ or Rust, so that all are timed and checked alike.
 *
 * A program is run as `PROGRAM CASE [NAME=VALUE...]`, runs that one case and prints its figures as
 * a line of JSON. Three options are common to all: `ms`, how long to measure; `cpus`, how many CPUs
 * to keep to; and `hogs`, how many busy processes to run beside. */
#ifndef ROUSE_TESTS_BENCH_H
#define ROUSE_TESTS_BENCH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* program.c */

typedef struct bench_case {
    const char *name;
    void (*run)(void);
} bench_case;

/* `cases` ends with a NULL name. */
int bench_main(int argc, char **argv, const bench_case *cases);
uint64_t bench_option(const char *name, uint64_t fallback);
const char *bench_text_option(const char *name, const char *fallback);
unsigned bench_threads(void); /* the option `threads` */
size_t bench_size(void);      /* the option `size` */
void bench_report(const char *name, double value);
__attribute__((noreturn)) void bench_fail(const char *why);
void *bench_allocate(size_t count, size_t size); /* zeroed */

static inline void bench_require(bool holds, const char *why) {
    if (!holds)
        bench_fail(why);
}

/* measure.c */

/* How many times to repeat the work before asking again, or 0 at the end. The first batches are a
 * warm-up. Figures are per operation, and each repetition counts as `weight` of them. */
uint64_t bench_next_batch(uint64_t weight);
#define BENCH_LOOP(weight)                                        \
    for (uint64_t left_; (left_ = bench_next_batch(weight)) > 0;) \
        for (; left_ > 0; left_--)

/* The condition of a loop that sleeps 1 ms before each operation, and reports percentiles. */
bool bench_next_after_idle(void);
/* Measures the process doing nothing, once its workers have had time to settle. */
void bench_idle(void);
/* Leave preparing and checking out of the figures. */
void bench_pause(void);
void bench_resume(void);
uint64_t bench_operations(void); /* so far, with the warm-up */
int64_t bench_now(void);
size_t bench_resident(void); /* bytes */
void bench_sleep(int64_t nanoseconds);

/* work.c */

/* The smallest job that leaves a trace: it adds one to a counter of the calling thread's own. */
void bench_count(void);
/* Waits until there have been `each` counts for every operation, and fails on any more. */
void bench_await_counts(uint64_t each);

uint32_t *bench_numbers(void); /* `size` of them */
uint32_t bench_numbers_sum(const uint32_t *numbers);
/* Fails unless 1 was added to each number once for every operation. */
void bench_check_incremented(const uint32_t *numbers);
/* An item of `size`. A run of 1 in 16, off the middle, holds most of the work. */
uint32_t bench_uneven_item(size_t index, size_t size);
uint32_t bench_uneven_sum(void);

/* sorting.c */

typedef int (*bench_compare_fn)(const void *a, const void *b, void *arg);
bench_compare_fn bench_comparator(void);
size_t bench_width(void); /* the option `width`: the bytes in an element */
/* Checks that the last input was sorted, and gives a different one, or NULL at the end. The option
 * `input` names the pattern. */
void *bench_next_unsorted(void);

/* client.c */

#define BENCH_MESSAGE_SIZE 64
/* Sends `request` on each of `size` loopback connections, awaits `reply` on each, and repeats. */
void bench_converse(unsigned port, const char *request, const char *reply);
void bench_echo_client(unsigned port);

/* allocations.c, when it is preloaded */

__attribute__((weak)) uint64_t bench_allocations(void);

#ifdef __cplusplus
}
#endif

#endif
