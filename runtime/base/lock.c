#include "runtime/base/lock.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define LOCK_SPINS 64

bool futex_wait(_Atomic uint32_t *word, uint32_t expected, int64_t deadline) {
    if (deadline < 0)
        return false;
    struct timespec at = {.tv_sec = deadline / 1000000000, .tv_nsec = deadline % 1000000000};
    int saved = errno;
    bool expired = syscall(SYS_futex, word, FUTEX_WAIT_BITSET_PRIVATE, expected,
                           deadline == INT64_MAX ? NULL : &at, NULL, FUTEX_BITSET_MATCH_ANY) < 0 &&
                   errno == ETIMEDOUT;
    errno = saved;
    return !expired;
}

void futex_wake(_Atomic uint32_t *word, int count) {
    int saved = errno;
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, count);
    errno = saved;
}

void lock_acquire_contended(lock *guard) {
    for (int spins = 0; spins < LOCK_SPINS; spins++) {
        uint32_t expected = LOCK_FREE;
        if (atomic_load(&guard->state) == LOCK_FREE &&
            atomic_compare_exchange_strong(&guard->state, &expected, LOCK_HELD))
            return;
        cpu_relax();
    }
    while (atomic_exchange(&guard->state, LOCK_CONTENDED) != LOCK_FREE)
        futex_wait(&guard->state, LOCK_CONTENDED, INT64_MAX);
}
