/* The work that every runtime is given, and the checks that it was done. */
#include "tests/bench/harness/bench.h"

#include <sched.h>
#include <stdalign.h>
#include <stdatomic.h>

#define MAX_COUNTERS 4096
#define HANG_GUARD INT64_C(20000000000)

/* Each has one writer, and they order nothing else, so all accesses are relaxed. */
static struct { alignas(128) _Atomic uint64_t value; } counters[MAX_COUNTERS];
static atomic_uint counters_taken;
static _Thread_local _Atomic uint64_t *own_counter;

void bench_count(void) {
    if (__builtin_expect(!own_counter, 0)) {
        unsigned index = counters_taken++;
        bench_require(index < MAX_COUNTERS, "too many threads have counted");
        own_counter = &counters[index].value;
    }
    uint64_t value = atomic_load_explicit(own_counter, memory_order_relaxed);
    atomic_store_explicit(own_counter, value + 1, memory_order_relaxed);
}

static uint64_t counted(void) {
    uint64_t sum = 0;
    for (unsigned i = 0; i < counters_taken; i++)
        sum += atomic_load_explicit(&counters[i].value, memory_order_relaxed);
    return sum;
}

void bench_await_counts(uint64_t each) {
    uint64_t expected = each * bench_operations();
    for (int64_t start = bench_now(); counted() < expected; sched_yield())
        bench_require(bench_now() - start < HANG_GUARD, "some jobs never ran");
    bench_require(counted() == expected, "some jobs ran twice");
}

static uint32_t number(size_t index) {
    return (uint32_t)index * 2654435761U;
}

uint32_t *bench_numbers(void) {
    size_t size = bench_size();
    uint32_t *numbers = bench_allocate(size, sizeof *numbers);
    for (size_t i = 0; i < size; i++)
        numbers[i] = number(i);
    return numbers;
}

uint32_t bench_numbers_sum(const uint32_t *numbers) {
    uint32_t sum = 0;
    for (size_t i = 0, size = bench_size(); i < size; i++)
        sum += numbers[i];
    return sum;
}

void bench_check_incremented(const uint32_t *numbers) {
    for (size_t i = 0, size = bench_size(); i < size; i++)
        bench_require(numbers[i] - number(i) == (uint32_t)bench_operations(),
                      "an item was missed or visited twice");
}

uint32_t bench_uneven_item(size_t index, size_t size) {
    bool heavy = index * 16 >= size * 11 && index * 16 < size * 12;
    uint32_t state = number(index);
    for (unsigned steps = heavy ? 1000 : 5; steps > 0; steps--)
        state = (state ^ state >> 15) * 2654435761U + 1;
    return state;
}

uint32_t bench_uneven_sum(void) {
    uint32_t sum = 0;
    for (size_t i = 0, size = bench_size(); i < size; i++)
        sum += bench_uneven_item(i, size);
    return sum;
}
