#include "runtime/base/threads.h"

#include "runtime/base/cpus.h"
#include "runtime/base/error.h"

#include <signal.h>
#include <sys/mman.h>

char *stack_space_map(size_t size) {
    char *space = mmap(NULL, size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (space == MAP_FAILED)
        return NULL;
    madvise(space, size, MADV_NOHUGEPAGE);
    return space;
}

char *stack_map(size_t size) {
    char *space = stack_space_map(STACK_GUARD + size);
    if (!space)
        return NULL;
    if (mprotect(space, STACK_GUARD, PROT_NONE) == 0)
        return space + STACK_GUARD;
    munmap(space, STACK_GUARD + size);
    return NULL;
}

void stack_unmap(char *stack, size_t size) {
    if (stack)
        munmap(stack - STACK_GUARD, STACK_GUARD + size);
}

typedef struct thread_request {
    pthread_t *thread;
    const pthread_attr_t *attributes;
    void *(*main)(void *);
    void *arg;
} thread_request;

static int start(void *arg) {
    const thread_request *request = arg;
    return pthread_create(request->thread, request->attributes, request->main, request->arg);
}

int thread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*main)(void *),
                  void *arg) {
    /* A fault in a job must still reach the host's crash handler, and a profiler its samples. */
    static const int synchronous[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGPROF};
    sigset_t blocked, previous;
    sigfillset(&blocked);
    for (size_t i = 0; i < sizeof synchronous / sizeof *synchronous; i++)
        sigdelset(&blocked, synchronous[i]);
    pthread_sigmask(SIG_BLOCK, &blocked, &previous);
    int failure = cpus_unpinned(start, &(thread_request){thread, attributes, main, arg});
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (failure == EINVAL)
        return error_fixed(-EINVAL, "cannot start a thread: its stack cannot hold the program's "
                                    "thread-local data; raise stack_size");
    if (failure)
        return error_system(-failure, "cannot start a thread; use fewer threads, or raise "
                                      "`ulimit -u` or the cgroup's pids.max");
    return 0;
}
