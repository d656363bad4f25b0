/* The clocks: warming up, sizing batches, and the figures per operation. */
#include "tests/bench/harness/bench.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#define MILLISECOND INT64_C(1000000)
#define LONG_REPETITION (200 * MILLISECOND)

typedef struct usage {
    int64_t wall, cpu, allocations;
} usage;

static struct {
    enum {
        FRESH,
        WARMING,
        MEASURING
    } phase;
    int64_t budget;    /* of wall time to measure for */
    usage start;       /* of this phase, moved on by every pause */
    usage paused;      /* at the start of the current pause */
    uint64_t batch;    /* repetitions */
    uint64_t in_phase; /* operations */
    uint64_t total;
} run;

static int64_t read_clock(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * 1000 * MILLISECOND + time.tv_nsec;
}

int64_t bench_now(void) {
    return read_clock(CLOCK_MONOTONIC);
}

void bench_sleep(int64_t nanoseconds) {
    struct timespec time = {nanoseconds / (1000 * MILLISECOND), nanoseconds % (1000 * MILLISECOND)};
    nanosleep(&time, NULL);
}

size_t bench_resident(void) {
    size_t pages = 0;
    FILE *file = fopen("/proc/self/statm", "re");
    bench_require(file && fscanf(file, "%*u %zu", &pages) == 1, "cannot read /proc/self/statm");
    fclose(file);
    return pages * (size_t)getpagesize();
}

static usage usage_since(usage start) {
    usage now = {.cpu = read_clock(CLOCK_PROCESS_CPUTIME_ID)};
    now.wall = bench_now();
    now.allocations = bench_allocations ? (int64_t)bench_allocations() : 0;
    return (usage){now.wall - start.wall, now.cpu - start.cpu, now.allocations - start.allocations};
}

static usage usage_now(void) {
    return usage_since((usage){0});
}

void bench_pause(void) {
    run.paused = usage_now();
}

void bench_resume(void) {
    run.start =
        usage_since((usage){run.paused.wall - run.start.wall, run.paused.cpu - run.start.cpu,
                            run.paused.allocations - run.start.allocations});
}

uint64_t bench_operations(void) {
    return run.total;
}

static int64_t budget(void) {
    return (int64_t)bench_option("ms", 1000) * MILLISECOND;
}

static void report_usage(void) {
    usage used = usage_since(run.start);
    bench_report("wall", (double)used.wall / (double)run.in_phase);
    bench_report("cpu", (double)used.cpu / (double)run.in_phase);
    if (bench_allocations)
        bench_report("allocations", (double)used.allocations);
}

/* Moves through the phases, and says whether to go on. A single repetition that is very long needs
 * no warm-up, and is itself the measurement. */
static bool advance(void) {
    if (run.phase == FRESH) {
        run.phase = WARMING;
        run.budget = budget();
        run.batch = 1;
        run.start = usage_now();
        return true;
    }
    int64_t elapsed = bench_now() - run.start.wall;
    bool very_long = run.batch == 1 && elapsed >= run.budget + LONG_REPETITION;
    if (elapsed >= run.budget && (run.phase == MEASURING || very_long)) {
        report_usage();
        return false;
    }
    if (run.phase == WARMING && elapsed >= run.budget / 3) {
        run.phase = MEASURING;
        run.in_phase = 0;
        run.start = usage_now();
    } else if (run.phase == WARMING && elapsed < run.budget / 64) {
        run.batch *= 2;
    }
    return true;
}

static void hand_out(uint64_t operations) {
    run.in_phase += operations;
    run.total += operations;
}

uint64_t bench_next_batch(uint64_t weight) {
    if (!advance())
        return 0;
    hand_out(run.batch * weight);
    return run.batch;
}

static int compare_times(const void *a, const void *b) {
    int64_t left = *(const int64_t *)a, right = *(const int64_t *)b;
    return (left > right) - (left < right);
}

bool bench_next_after_idle(void) {
    static int64_t *latencies, began;
    static size_t count;
    int64_t ended = bench_now();
    if (run.phase == FRESH)
        latencies = bench_allocate((size_t)(budget() / MILLISECOND) + 1, sizeof *latencies);
    if (run.phase == MEASURING)
        latencies[count++] = ended - began;
    if (!advance()) {
        bench_require(count > 0, "the machine was too busy to measure anything");
        qsort(latencies, count, sizeof *latencies, compare_times);
        size_t p50 = count / 2, p99 = count * 99 / 100;
        bench_report("p50", (double)latencies[p50]);
        bench_report("p99", (double)latencies[p99]);
        return false;
    }
    hand_out(1);
    bench_sleep(MILLISECOND);
    began = bench_now();
    return true;
}

static long other_threads_switches(void) {
    struct rusage all, own;
    getrusage(RUSAGE_SELF, &all);
    getrusage(RUSAGE_THREAD, &own);
    return all.ru_nvcsw + all.ru_nivcsw - own.ru_nvcsw - own.ru_nivcsw;
}

void bench_idle(void) {
    bench_sleep(250 * MILLISECOND);
    long before = other_threads_switches();
    hand_out(1);
    run.start = usage_now();
    bench_sleep(budget());
    report_usage();
    bench_report("wakeups", (double)(other_threads_switches() - before));
}
