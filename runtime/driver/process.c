#include "runtime/driver/process.h"

#include "runtime/base/error.h"
#include "runtime/base/threads.h"
#include "runtime/driver/io.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#ifndef P_PIDFD
#define P_PIDFD 3
#endif

/* `flags` adds to WEXITED. Gives 0, with si_pid 0 if WNOHANG found it running, or -ECHILD. */
static int wait_for(const child *self, int flags, siginfo_t *info) {
    if (self->kind == CHILD_LOST)
        return -ECHILD;
    bool by_pidfd = self->kind == CHILD_BY_PIDFD;
    for (;;) {
        info->si_pid = 0;
        if (waitid(by_pidfd ? (idtype_t)P_PIDFD : P_PID,
                   (id_t)(by_pidfd ? self->exit_fd : self->pid), info, WEXITED | flags) == 0)
            return 0;
        if (errno != EINTR)
            return -ECHILD;
    }
}

int child_reap(const child *self, bool is_orphan, rouse_exit *result) {
    siginfo_t info;
    int status = wait_for(self, WNOHANG, &info);
    if (status != 0 || info.si_pid == 0)
        return status != 0 ? status : -EAGAIN;
    *result = info.si_code == CLD_EXITED ? (rouse_exit){.code = info.si_status}
                                         : (rouse_exit){.code = -1, .signal = info.si_status};
    rec_thread *trace = record_self();
    record_clock(trace);
    TRACE(trace, process_exit, (uint64_t)self->pid,
          (uint64_t)(int64_t)(result->signal ? -result->signal : result->code), is_orphan);
    return 0;
}

int child_kill(const child *self, int number) {
    if (self->kind == CHILD_BY_PIDFD &&
        syscall(SYS_pidfd_send_signal, self->exit_fd, number, NULL, 0) == 0)
        return 0;
    /* That may be refused. The pid is the child's until it is reaped, which the host may do. */
    if (wait_for(self, WNOHANG | WNOWAIT, &(siginfo_t){0}) != 0)
        return error_fixed(-ESRCH, "the child has already ended");
    return kill(self->pid, number) == 0 ? 0 : error_system(-errno, "cannot signal the child");
}

typedef struct vigil {
    child child; /* its descriptor is the thread's to close */
    bool reaps;
} vigil;

static void *keep_vigil(void *arg) {
    vigil *self = arg;
    pthread_setname_np(pthread_self(), "rouse-child");
    wait_for(&self->child, WNOWAIT, &(siginfo_t){0});
    if (self->reaps)
        child_reap(&self->child, true, &(rouse_exit){0});
    else
        eventfd_write(self->child.exit_fd, 1);
    close(self->child.exit_fd);
    free(self);
    return NULL;
}

/* Takes over the descriptor, even if it fails. */
static int start_vigil(child watched, bool reaps) {
    pthread_t thread;
    vigil *self = malloc(sizeof *self);
    int status = -ENOMEM;
    if (self) {
        *self = (vigil){watched, reaps};
        status = thread_create(&thread, NULL, keep_vigil, self);
    } else {
        error_fixed(status, "no memory to wait for a child");
    }
    if (status == 0)
        return -pthread_detach(thread);
    close(watched.exit_fd);
    free(self);
    return status;
}

int child_open(child *self, pid_t pid) {
    *self = (child){pid, (int)syscall(SYS_pidfd_open, pid, 0), CHILD_BY_PIDFD};
    /* Linux 5.3 has pidfds, and yet cannot wait on them. */
    if (self->exit_fd >= 0 && wait_for(self, WNOHANG | WNOWAIT, &(siginfo_t){0}) == 0)
        return 0;
    child_kind kind = errno == ESRCH || errno == ECHILD ? CHILD_LOST : CHILD_BY_PID;
    if (self->exit_fd >= 0)
        close(self->exit_fd);

    *self = (child){pid, eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), kind};
    int copy = self->exit_fd < 0 ? -1 : fcntl(self->exit_fd, F_DUPFD_CLOEXEC, 0);
    int status = copy < 0 ? error_system(-errno, "cannot wait for a child (see ulimit -n)")
                          : start_vigil((child){pid, copy, kind}, false);
    if (status != 0 && self->exit_fd >= 0)
        close(self->exit_fd);
    return status;
}

typedef struct orphan {
    io_watch watch;
    list_link link;
    driver *stack;
    child child;
} orphan;

static void stop_watching(orphan *self) {
    list_remove(&self->link);
    io_count_waiters(self->stack, -1);
    io_watch_stop(&self->watch);
}

/* While a debugger holds the child this finds nothing, and another edge comes when it lets go. */
static void orphan_ready(io_watch *watch, uint32_t events) {
    (void)events;
    orphan *self = container_of(watch, orphan, watch);
    if (child_reap(&self->child, true, &(rouse_exit){0}) == -EAGAIN)
        return;
    stop_watching(self);
    close(self->child.exit_fd);
}

static void orphan_release(io_watch *watch) {
    free(container_of(watch, orphan, watch));
}

static bool watch_orphan(driver *stack, child dropped) {
    orphan *self = malloc(sizeof *self);
    if (!self)
        return false;
    *self =
        (orphan){.watch = {.ready = orphan_ready, .release = orphan_release, .fd = dropped.exit_fd},
                 .stack = stack,
                 .child = dropped};
    if (io_watch_start(stack, &self->watch, EPOLLIN) != 0) {
        free(self);
        return false;
    }
    list_append(&stack->orphans, &self->link);
    io_count_waiters(stack, 1);
    return true;
}

void process_adopt(driver *stack, child dropped) {
    if (child_reap(&dropped, true, &(rouse_exit){0}) != -EAGAIN)
        close(dropped.exit_fd);
    else if (!stack || !stack->config.enable_io || !watch_orphan(stack, dropped))
        start_vigil(dropped, true);
}

void process_destroy(driver *stack) {
    while (!list_is_empty(&stack->orphans)) {
        orphan *self = container_of(stack->orphans.next, orphan, link);
        stop_watching(self);
        process_adopt(NULL, self->child);
    }
}
