/* The cheapest clock that all CPUs share. */
#ifndef ROUSE_TRACE_RECORD_TICKS_H
#define ROUSE_TRACE_RECORD_TICKS_H

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

typedef struct ticks_scale {
    bool counter;    /* ticks come from the CPU's counter; otherwise they are nanoseconds */
    uint64_t per_ms; /* good enough for thresholds; readers use the recorder's anchors */
    uint64_t per_us;
} ticks_scale;

extern __attribute__((visibility("hidden"))) ticks_scale ticks;

/* Fills `ticks`. The counter is used only where the kernel trusts it for its own clock. */
void ticks_calibrate(void);

static inline int64_t monotonic_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

/* What to add to the monotonic clock for the time of day. */
static inline int64_t wall_offset_ns(void) {
    struct timespec wall;
    clock_gettime(CLOCK_REALTIME, &wall);
    return (int64_t)wall.tv_sec * 1000000000 + wall.tv_nsec - monotonic_ns();
}

static inline uint64_t ticks_counter(void) {
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#else
    uint64_t count;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(count));
    return count;
#endif
}

static inline uint64_t ticks_now(void) {
    return __builtin_expect(ticks.counter, 1) ? ticks_counter() : (uint64_t)monotonic_ns();
}

/* For a duration. */
static inline int64_t ticks_to_ns(uint64_t elapsed) {
    return (int64_t)((double)elapsed * 1e6 / (double)ticks.per_ms);
}

/* One instant on both clocks. */
typedef struct ticks_pair {
    uint64_t ticks;
    int64_t ns;
} ticks_pair;

/* Reads the CPU's counter and the monotonic clock, keeping the least interrupted of a few tries. */
static inline ticks_pair ticks_read_pair(void) {
    ticks_pair best = {0};
    int64_t narrowest = INT64_MAX;
    for (int i = 0; i < 4; i++) {
        int64_t before = monotonic_ns();
        uint64_t count = ticks_counter();
        int64_t width = monotonic_ns() - before;
        if (width < narrowest) {
            narrowest = width;
            best = (ticks_pair){count, before + width / 2};
        }
    }
    return best;
}

#endif
