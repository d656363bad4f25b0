/* Barriers that order a store before a later load. */
#ifndef ROUSE_BASE_FENCE_H
#define ROUSE_BASE_FENCE_H

#include <stdatomic.h>
#include <stdbool.h>

static inline void compiler_fence(void) {
    atomic_signal_fence(memory_order_seq_cst);
}

/* In assembly, because ThreadSanitizer rejects atomic_thread_fence. */
static inline void full_fence(void) {
#if defined(__x86_64__)
    __asm__ volatile("lock orl $0, -8(%%rsp)" ::: "memory", "cc");
#else
    __asm__ volatile("dmb ish" ::: "memory");
#endif
}

/* A full fence right after an atomic read-modify-write, which on x86 is one already. */
static inline void fence_after_swap(void) {
#if defined(__x86_64__)
    compiler_fence();
#else
    full_fence();
#endif
}

/* Fetches a line ready for writing, which saves a second transfer when a read comes first. */
static inline void prefetch_for_write(const void *address) {
#if defined(__x86_64__)
    __asm__("prefetchw (%0)" : : "r"(address));
#else
    __builtin_prefetch(address, 1);
#endif
}

/* Whether process_fence can be used. Call it before starting threads that will rely on it. */
bool process_fence_register(void);

/* Acts as a full fence in every thread of the process, so they need only a compiler fence. Returns
 * false if the kernel has begun to refuse, in which case it still works but takes milliseconds. */
bool process_fence(void);

#endif
