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

static inline uint64_t ticks_now(void) {
    if (__builtin_expect(!ticks.counter, 0))
        return (uint64_t)monotonic_ns();
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#else
    uint64_t count;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(count));
    return count;
#endif
}

#endif
