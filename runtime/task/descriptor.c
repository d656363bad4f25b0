#include "runtime/task/descriptor.h"

#include "runtime/driver/io.h"
#include "runtime/sched/worker.h"
#include "runtime/task/blocking.h"
#include "runtime/task/context.h"
#include "runtime/task/waiter.h"
#include "trace/record/frames.h"

#include <rouse/time.h>

#include <poll.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

_Static_assert(POLLIN == EPOLLIN && POLLOUT == EPOLLOUT, "one mask serves poll and epoll");

#define RETRY_PAUSE ROUSE_MS(10)

/* After these a short read proves nothing: it stops at an urgent byte, the end or an error. */
#define IRREGULAR (EPOLLPRI | EPOLLRDHUP | EPOLLHUP | EPOLLERR)

/* Only a watch's own worker dispatches its edges, so none can slip in between a task's attempt and
 * its wait. */
typedef struct worker_watch {
    io_watch watch;
    rouse_io *io;
    list_link link;
    list_link waiters;
    bool drained; /* no edge has come since a read here emptied the descriptor */
    bool irregular;
} worker_watch;

int descriptor_wrap(rouse_io **io, int fd, descriptor_kind kind) {
    if (!(*io = malloc(sizeof **io)))
        return error_fixed(-ENOMEM, "no memory for a descriptor");
    **io = (rouse_io){.fd = fd, .kind = kind, .references = 1, .holds = 1, .closing_fd = -1};
    list_init(&(*io)->watches);
    return 0;
}

/* Under the lock. */
static void drop_hold(rouse_io *io) {
    if (--io->holds != 0)
        return;
    if (io->kind != DESCRIPTOR_BORROWED)
        close(io->fd);
    if (io->closing_fd >= 0)
        close(io->closing_fd);
}

/* Gives up a reference, and releases the lock. */
static void leave(rouse_io *io) {
    bool last = --io->references == 0;
    lock_release(&io->guard);
    if (last)
        free(io);
}

static void watch_ready(io_watch *base, uint32_t events) {
    worker_watch *self = container_of(base, worker_watch, watch);
    uint32_t ready = events & (EPOLLERR | EPOLLHUP) ? EPOLLIN | EPOLLOUT : events;
    wake_list woken = {0};
    lock_acquire(&self->io->guard);
    if (events & IRREGULAR)
        self->irregular = true;
    if (events & (EPOLLIN | IRREGULAR))
        self->drained = false;
    for (list_link *link = self->waiters.next, *next; link != &self->waiters; link = next) {
        next = link->next;
        const operation *call = waiter_at(link)->data;
        if (call->interest & ready)
            wake_list_claim(&woken, waiter_at(link), 0);
    }
    lock_release(&self->io->guard);
    wake_list_wake(&woken);
}

static void watch_release(io_watch *base) {
    worker_watch *self = container_of(base, worker_watch, watch);
    lock_acquire(&self->io->guard);
    leave(self->io);
    free(self);
}

static worker_watch *find_watch(rouse_io *io, const driver *stack) {
    for (list_link *link = io->watches.next; link != &io->watches; link = link->next) {
        worker_watch *watch = container_of(link, worker_watch, link);
        if (watch->watch.remote == stack->remote)
            return watch;
    }
    return NULL;
}

/* Under the lock, which also keeps a worker from starting a new watch before its old one ends. */
static void drop_idle_watches(rouse_io *io) {
    for (list_link *link = io->watches.next, *next; link != &io->watches; link = next) {
        next = link->next;
        worker_watch *watch = container_of(link, worker_watch, link);
        if (!list_is_empty(&watch->waiters))
            continue;
        list_remove(link);
        if (!io_watch_stop(&watch->watch)) {
            io->references--;
            free(watch);
        }
    }
}

static int watch_for(rouse_io *io, driver *stack, const operation *call, worker_watch **found) {
    uint32_t interest = call->interest & EPOLLIN ? call->interest | IRREGULAR : call->interest;
    worker_watch *watch = *found = find_watch(io, stack);
    if (watch)
        return interest & ~watch->watch.interest ? io_watch_start(stack, &watch->watch, interest)
                                                 : 0;
    /* On a new worker it has usually been handed over, and the old one should not wake for it. */
    drop_idle_watches(io);
    if (!(watch = *found = malloc(sizeof *watch)))
        return error_fixed(-ENOMEM, "no memory to watch a descriptor");
    *watch = (worker_watch){.watch = {.ready = watch_ready,
                                      .release = watch_release,
                                      .fd = io->fd,
                                      .is_signal = call->wait == WAIT_SIGNAL},
                            .io = io};
    list_init(&watch->waiters);
    int status = io_watch_start(stack, &watch->watch, interest);
    if (status != 0) {
        free(watch);
        return status;
    }
    list_append(&io->watches, &watch->link);
    io->references++;
    return 0;
}

static int fail_late(void) {
    return error_fixed(-ETIMEDOUT, "the deadline passed before the descriptor was ready");
}

static int pause_thread(void *arg) {
    (void)arg;
    return rouse_sleep(RETRY_PAUSE);
}

int descriptor_pause(rouse_deadline deadline) {
    if (deadline.at <= rouse_now())
        return fail_late();
    rouse_deadline over = rouse_after(RETRY_PAUSE);
    int status = rouse_sleep_until(over.at < deadline.at ? over : deadline);
    if (status == -ENOTSUP && deadline.at == INT64_MAX)
        return blocking_run(pause_thread, NULL, deadline, NULL);
    if (status == 0 && over.at >= deadline.at)
        return fail_late();
    return status;
}

/* The three ways to wait. Each is entered and left with the lock held. */

static int pause_unlocked(rouse_io *io, rouse_deadline deadline) {
    lock_release(&io->guard);
    int status = descriptor_pause(deadline);
    lock_acquire(&io->guard);
    return status;
}

static int suspend_task(rouse_io *io, driver *stack, operation *call, rouse_deadline deadline) {
    worker_watch *watch;
    int status = watch_for(io, stack, call, &watch);
    if (status != 0)
        return status;
    waiter self;
    waiter_init(&self, call->wait, (uint64_t)io->fd, call);
    list_append(&watch->waiters, &self.link);
    io_count_waiters(stack, 1);
    status = waiter_wait(&self, &io->guard, deadline);
    io_count_waiters(stack, -1);
    lock_acquire(&io->guard);
    return status;
}

static int poll_until(struct pollfd fds[2], trace_wait wait, rouse_deadline deadline) {
    rouse_time left = deadline.at - rouse_now();
    if (left <= 0)
        return fail_late();
    struct timespec timeout = {left / ROUSE_SEC(1), left % ROUSE_SEC(1)};
    rec_thread *self = record_self();
    record_clock(self);
    record_wait_begin(self, wait, (uint64_t)fds[0].fd, deadline.at);
    int count = ppoll(fds, 2, deadline.at == INT64_MAX ? NULL : &timeout, NULL);
    int failure = errno;
    record_clock(self);
    record_wait_end(self, wait, (uint64_t)fds[0].fd);
    if (count == 0)
        return fail_late();
    return count > 0 || failure == EINTR ? 0 : error_system(-failure, "cannot poll");
}

static int block_thread(rouse_io *io, const operation *call, rouse_deadline deadline) {
    if (io->closing_fd < 0 && (io->closing_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) < 0)
        return error_system(-errno, "cannot wait for a descriptor (see ulimit -n)");
    struct pollfd fds[2] = {{io->fd, (short)call->interest, 0}, {io->closing_fd, POLLIN, 0}};
    io->holds++;
    lock_release(&io->guard);
    int status = poll_until(fds, call->wait, deadline);
    lock_acquire(&io->guard);
    /* A forked child that closes its copy of the handle writes to the same eventfd. */
    if (fds[1].revents && !io->closed)
        eventfd_read(io->closing_fd, &(eventfd_t){0});
    drop_hold(io);
    return status;
}

static ssize_t attempt(rouse_io *io, operation *call) {
    io->holds++;
    lock_release(&io->guard);
    ssize_t result = call->attempt(call, io);
    lock_acquire(&io->guard);
    drop_hold(io);
    return result;
}

static bool is_drained(rouse_io *io, const driver *stack) {
    const worker_watch *watch = find_watch(io, stack);
    return watch && watch->drained;
}

static void note_drained(rouse_io *io, const driver *stack) {
    worker_watch *watch = find_watch(io, stack);
    if (watch && watch->watch.interest & EPOLLIN)
        watch->drained = !watch->irregular;
}

/* `stack` is NULL unless the caller is a task. */
static ssize_t perform_locked(rouse_io *io, driver *stack, operation *call,
                              rouse_deadline deadline) {
    /* The attempt is skipped when it is known to fail, but is made before timing out. */
    bool skip = stack && call->interest == EPOLLIN && is_drained(io, stack);
    while (!io->closed) {
        ssize_t result = skip ? -EAGAIN : attempt(io, call);
        if (result != -EAGAIN && result != ATTEMPT_LATER) {
            if (stack && call->drained)
                note_drained(io, stack);
            return result;
        }
        if (io->closed)
            break;
        int status = result == ATTEMPT_LATER ? pause_unlocked(io, deadline)
                     : stack                 ? suspend_task(io, stack, call, deadline)
                                             : block_thread(io, call, deadline);
        if (status != 0 && !(skip && status == -ETIMEDOUT))
            return status;
        skip = false;
    }
    return error_fixed(-EBADF, "the descriptor was closed during the call");
}

int descriptor_require_io(void) {
    return this_thread.task ? driver_require_io(&this_thread.worker->driver) : 0;
}

ssize_t descriptor_perform(rouse_io *io, operation *call, rouse_deadline deadline) {
    if (!io)
        return error_fixed(-EINVAL, "the rouse_io is NULL");
    lock_acquire(&io->guard);
    io->references++;
    lock_release(&io->guard);
    /* The checkpoint may let another task close the descriptor. */
    ssize_t result = task_checkpoint();
    if (result == 0)
        result = descriptor_require_io();
    lock_acquire(&io->guard);
    if (result == 0)
        result = perform_locked(io, this_thread.task ? &this_thread.worker->driver : NULL, call,
                                deadline_from_user(deadline));
    leave(io);
    return result;
}

ssize_t attempt_result(ssize_t result, const char *what) {
    if (result >= 0)
        return result;
    return errno == EAGAIN ? -EAGAIN : error_system(-errno, what);
}

int rouse_io_fd(const rouse_io *io) {
    return io ? io->fd : error_fixed(-EINVAL, "the rouse_io is NULL");
}

void rouse_close(rouse_io *io) {
    if (!io)
        return;
    wake_list woken = {0};
    lock_acquire(&io->guard);
    io->closed = true;
    for (list_link *link = io->watches.next; link != &io->watches; link = link->next)
        wake_list_claim_all(&woken, &container_of(link, worker_watch, link)->waiters, 0);
    drop_idle_watches(io);
    if (io->holds > 1 && io->closing_fd >= 0)
        eventfd_write(io->closing_fd, 1);
    drop_hold(io);
    leave(io);
    wake_list_wake(&woken);
}
