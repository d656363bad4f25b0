#include "runtime/driver/io.h"

#include "runtime/base/error.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <unistd.h>

int io_init(driver *stack) {
    stack->events = malloc(stack->config.nevents * sizeof *stack->events);
    if (!stack->events)
        return error_set(-ENOMEM, "no memory for %u I/O events; lower nevents",
                         stack->config.nevents);
    /* Every write to an eventfd is an edge, even while it is readable, so it is never read. */
    struct epoll_event wake = {.events = EPOLLIN | EPOLLET, .data.ptr = NULL};
    if ((stack->epoll_fd = epoll_create1(EPOLL_CLOEXEC)) < 0 ||
        (stack->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) < 0 ||
        epoll_ctl(stack->epoll_fd, EPOLL_CTL_ADD, stack->wake_fd, &wake) != 0)
        return error_system(-errno, "cannot set up I/O, which takes two descriptors a worker "
                                    "(see ulimit -n)");
    return 0;
}

static void release_retired(driver *stack) {
    if (!atomic_load(&stack->remote->retired))
        return;
    for (io_watch *watch = atomic_exchange(&stack->remote->retired, NULL), *next; watch;
         watch = next) {
        next = watch->next_retired;
        watch->release(watch);
    }
}

void io_destroy(driver *stack) {
    release_retired(stack);
    if (stack->wake_fd >= 0)
        close(stack->wake_fd);
    if (stack->epoll_fd >= 0)
        close(stack->epoll_fd);
    free(stack->events);
}

int io_watch_start(driver *stack, io_watch *watch, uint32_t interest) {
    struct epoll_event event = {.events = watch->interest | interest | EPOLLET, .data.ptr = watch};
    int operation = watch->interest ? EPOLL_CTL_MOD : EPOLL_CTL_ADD;
    if (epoll_ctl(stack->epoll_fd, operation, watch->fd, &event) != 0)
        return error_system(-errno, errno == ENOSPC ? "cannot watch another descriptor "
                                                      "(see fs.epoll.max_user_watches)"
                                                    : "cannot watch the descriptor");
    if (!watch->interest)
        watch->remote = remote_retain(stack->remote);
    watch->interest |= interest;
    return 0;
}

bool io_watch_stop(io_watch *watch) {
    driver_remote *remote = watch->remote;
    driver *stack = remote_enter(remote);
    if (stack) {
        /* Closing is not enough: epoll keeps a file for as long as any duplicate is open. */
        epoll_ctl(stack->epoll_fd, EPOLL_CTL_DEL, watch->fd, NULL);
        /* The worker may hold an event for it, so the worker releases it after a dispatch. */
        watch->next_retired = atomic_load(&remote->retired);
        while (!atomic_compare_exchange_weak(&remote->retired, &watch->next_retired, watch)) {
        }
        remote_leave(remote);
    }
    remote_release(remote);
    return stack != NULL;
}

/* epoll_wait counts in milliseconds, which would make each timer up to a tick later still. Its
 * successor needs Linux 5.11, and a seccomp filter that knows of it. */
static int wait_for(driver *stack, int64_t timeout, int most) {
    static _Atomic bool only_milliseconds;
    if (!atomic_load(&only_milliseconds)) {
        struct timespec exact = {timeout / 1000000000, timeout % 1000000000};
        long count =
            syscall(SYS_epoll_pwait2, stack->epoll_fd, stack->events, most, &exact, NULL, 0);
        if (count >= 0 || errno == EINTR)
            return (int)count;
        atomic_store(&only_milliseconds, true);
    }
    int64_t ms = (timeout - 1) / 1000000 + 1;
    return epoll_wait(stack->epoll_fd, stack->events, most, ms < INT_MAX ? (int)ms : INT_MAX);
}

trace_ended io_wait(driver *stack, int64_t deadline, unsigned most) {
    if (stack->undispatched)
        return ENDED_IO;
    int saved_errno = errno;
    int64_t timeout = deadline == INT64_MAX || deadline == 0 ? 0 : deadline - monotonic_ns();
    int count = timeout > 0 ? wait_for(stack, timeout, (int)most)
                            : epoll_wait(stack->epoll_fd, stack->events, (int)most,
                                         deadline == INT64_MAX ? -1 : 0);
    if (unlikely(count < 0 && errno != EINTR)) { /* going on would spin, or lose wakeups */
        perror("rouse: a worker cannot wait for I/O; was its epoll descriptor closed?");
        abort();
    }
    errno = saved_errno;

    trace_ended ended = count == 0 ? ENDED_TIMEOUT : ENDED_SPURIOUS;
    for (int i = 0; i < count; i++) {
        const io_watch *watch = stack->events[i].data.ptr;
        if (!watch)
            continue;
        stack->events[stack->undispatched++] = stack->events[i];
        if (ended != ENDED_SIGNAL)
            ended = watch->is_signal ? ENDED_SIGNAL : ENDED_IO;
    }
    return ended;
}

void io_interrupt(driver *stack) {
    int saved_errno = errno;
    eventfd_write(stack->wake_fd, 1);
    errno = saved_errno;
}

void io_dispatch(driver *stack) {
    for (uint32_t i = 0; i < stack->undispatched; i++) {
        io_watch *watch = stack->events[i].data.ptr;
        uint32_t events = stack->events[i].events;
        TRACE_STEP(stack->config.trace, io_ready, (uint64_t)watch->fd, events);
        watch->ready(watch, events);
    }
    stack->undispatched = 0;
    release_retired(stack);
}
