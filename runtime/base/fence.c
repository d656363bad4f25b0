#include "runtime/base/fence.h"

#include <errno.h>
#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static bool membarrier(int command) {
    int saved = errno;
    bool done = syscall(SYS_membarrier, command, 0, 0) == 0;
    errno = saved;
    return done;
}

bool process_fence_register(void) {
    return membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED);
}

bool process_fence(void) {
    if (membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED))
        return true;
    /* A seccomp filter came after the pool. Store buffers drain in microseconds, and at every
     * interrupt, so outlasting the slowest timer tick has the same effect. */
    struct timespec pause = {.tv_nsec = 20000000};
    full_fence();
    while (clock_nanosleep(CLOCK_MONOTONIC, 0, &pause, &pause) == EINTR) {
    }
    return false;
}
