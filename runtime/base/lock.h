/* A four-byte lock for short sections that run no user code, and the futex calls under it. */
#ifndef ROUSE_BASE_LOCK_H
#define ROUSE_BASE_LOCK_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

/* Sleeps while *word is `expected`, until a monotonic deadline (INT64_MAX for none). Returns false
 * if that passed. Both keep errno. */
bool futex_wait(_Atomic uint32_t *word, uint32_t expected, int64_t deadline);
void futex_wake(_Atomic uint32_t *word, int count);

static inline void cpu_relax(void) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#else
    __asm__ volatile("isb");
#endif
}

/* Zero is unlocked. It may be freed as soon as another thread can acquire it. */
typedef struct lock {
    _Atomic uint32_t state;
} lock;

enum {
    LOCK_FREE,
    LOCK_HELD,
    LOCK_CONTENDED
};

__attribute__((cold)) void lock_acquire_contended(lock *guard);

static inline void lock_acquire(lock *guard) {
    uint32_t expected = LOCK_FREE;
    if (unlikely(!atomic_compare_exchange_strong(&guard->state, &expected, LOCK_HELD)))
        lock_acquire_contended(guard);
}

static inline void lock_release(lock *guard) {
    if (unlikely(atomic_exchange(&guard->state, LOCK_FREE) == LOCK_CONTENDED))
        futex_wake(&guard->state, 1);
}

#endif
