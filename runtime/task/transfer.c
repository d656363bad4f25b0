/* Adopting a descriptor, and reading and writing it. */
#include "runtime/base/error.h"
#include "runtime/driver/waker.h"
#include "runtime/task/blocking.h"
#include "runtime/task/descriptor.h"

#include <fcntl.h>
#include <limits.h>
#include <netinet/in.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

static descriptor_kind kind_of(int fd, mode_t mode) {
    if (S_ISREG(mode) || S_ISBLK(mode))
        return DESCRIPTOR_FILE;
    if (!S_ISSOCK(mode))
        return S_ISFIFO(mode) ? DESCRIPTOR_PIPE : DESCRIPTOR_OTHER;
    int protocol = 0, type = 0;
    getsockopt(fd, SOL_SOCKET, SO_PROTOCOL, &protocol, &(socklen_t){sizeof protocol});
    getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type});
    return protocol == IPPROTO_TCP && type == SOCK_STREAM ? DESCRIPTOR_TCP : DESCRIPTOR_SOCKET;
}

int rouse_io_open(rouse_io **io, int fd) {
    if (!io)
        return error_fixed(-EINVAL, "rouse_io_open needs somewhere to store the handle");
    *io = NULL;
    int status = descriptor_require_io();
    if (status != 0)
        return status;
    struct stat about;
    int flags = fcntl(fd, F_GETFL);
    if (flags < 0 || fstat(fd, &about) != 0)
        return error_system(-errno, "cannot adopt the descriptor");
    descriptor_kind kind = kind_of(fd, about.st_mode);
    if (kind != DESCRIPTOR_FILE && fcntl(fd, F_SETFL, flags | O_NONBLOCK) != 0)
        return error_system(-errno, "cannot make the descriptor non-blocking");
    return descriptor_wrap(io, fd, kind);
}

typedef struct transfer {
    operation call;
    const struct iovec *parts;
    int count;
    size_t size;       /* of all the parts */
    struct iovec only; /* the part of a call that is not vectored */
    bool whole;        /* go on until `only` is used up */
    rouse_deadline deadline;
    rouse_io *file; /* these two cross to the blocking thread and back */
    ssize_t file_result;
} transfer;

static bool is_socket(const rouse_io *io) {
    return io->kind == DESCRIPTOR_TCP || io->kind == DESCRIPTOR_SOCKET;
}

static ssize_t read_once(transfer *self, const rouse_io *io) {
    const struct iovec *parts = self->parts;
    ssize_t size = self->count != 1 ? readv(io->fd, parts, self->count)
                   : is_socket(io)  ? recv(io->fd, parts->iov_base, parts->iov_len, 0)
                                    : read(io->fd, parts->iov_base, parts->iov_len);
    /* Only TCP: other streams also stop short at passed descriptors or at packet boundaries. */
    self->call.drained = io->kind == DESCRIPTOR_TCP && size > 0 && (size_t)size < self->size;
    return attempt_result(size, "cannot read");
}

/* Pipes have no MSG_NOSIGNAL, so the signal is blocked, and then taken if this write raised it. */
static ssize_t write_pipe(const transfer *self, int fd) {
    sigset_t only_pipe, previous, pending;
    sigemptyset(&only_pipe);
    sigaddset(&only_pipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &only_pipe, &previous);
    sigpending(&pending);
    ssize_t size = writev(fd, self->parts, self->count);
    int failure = errno;
    bool may_have_raised = size < 0 ? failure == EPIPE : (size_t)size < self->size;
    if (may_have_raised && !sigismember(&pending, SIGPIPE))
        sigtimedwait(&only_pipe, NULL, &(struct timespec){0});
    if (!sigismember(&previous, SIGPIPE))
        pthread_sigmask(SIG_UNBLOCK, &only_pipe, NULL);
    errno = failure;
    return size;
}

static ssize_t write_once(const transfer *self, const rouse_io *io) {
    const struct iovec *parts = self->parts;
    ssize_t size;
    if (is_socket(io) && self->count == 1)
        size = send(io->fd, parts->iov_base, parts->iov_len, MSG_NOSIGNAL);
    else if (is_socket(io))
        size = sendmsg(
            io->fd,
            &(struct msghdr){.msg_iov = (struct iovec *)parts, .msg_iovlen = (size_t)self->count},
            MSG_NOSIGNAL);
    else if (io->kind == DESCRIPTOR_PIPE)
        size = write_pipe(self, io->fd);
    else
        size = writev(io->fd, parts, self->count);
    return attempt_result(size, "cannot write");
}

static ssize_t move_bytes(transfer *self, const rouse_io *io) {
    for (;;) {
        ssize_t size = self->call.wait == WAIT_READ ? read_once(self, io) : write_once(self, io);
        if (!self->whole || size < 0)
            return size;
        if ((size_t)size == self->size)
            return 0;
        if (size == 0)
            return error_set(-ENODATA, "the stream ended %zu bytes early", self->size);
        self->only.iov_base = (char *)self->only.iov_base + size;
        self->size = self->only.iov_len -= (size_t)size;
    }
}

static int move_file_bytes(void *arg) {
    transfer *self = arg;
    self->file_result = move_bytes(self, self->file);
    return self->file_result < 0 ? (int)self->file_result : 0;
}

static ssize_t attempt_transfer(operation *call, rouse_io *io) {
    transfer *self = container_of(call, transfer, call);
    if (likely(io->kind != DESCRIPTOR_FILE))
        return move_bytes(self, io);
    self->file = io;
    bool started;
    int status = blocking_run(move_file_bytes, self, self->deadline, &started);
    if (status == -EAGAIN && !started) /* which would be taken for "not ready" */
        return error_fixed(-ENOMEM, "cannot start a thread for file I/O; raise `ulimit -u` or the "
                                    "cgroup's pids.max");
    return status != 0 ? status : self->file_result;
}

static ssize_t perform(rouse_io *io, transfer *self, trace_wait wait, rouse_deadline deadline) {
    self->call = (operation){.attempt = attempt_transfer,
                             .interest = wait == WAIT_READ ? POLLIN : POLLOUT,
                             .wait = wait};
    self->deadline = deadline;
    return descriptor_perform(io, &self->call, deadline);
}

static ssize_t transfer_one(rouse_io *io, trace_wait wait, const void *buffer, size_t size,
                            bool whole, rouse_deadline deadline) {
    /* A socket would make an empty read wait for data. An empty write may be a datagram. */
    if (size == 0 && wait == WAIT_READ && io)
        return 0;
    transfer self = {.count = 1, .size = size, .only = {(void *)buffer, size}, .whole = whole};
    self.parts = &self.only;
    return perform(io, &self, wait, deadline);
}

static ssize_t transfer_many(rouse_io *io, trace_wait wait, const struct iovec *parts, int count,
                             rouse_deadline deadline) {
    if (count < 0 || count > IOV_MAX || (count && !parts))
        return error_set(-EINVAL, "a vectored call takes an array of 0 to %d parts", IOV_MAX);
    if (count == 1)
        return transfer_one(io, wait, parts->iov_base, parts->iov_len, false, deadline);
    transfer self = {.parts = parts, .count = count};
    for (int i = 0; i < count; i++)
        self.size += parts[i].iov_len;
    return perform(io, &self, wait, deadline);
}

ssize_t rouse_read(rouse_io *io, void *buffer, size_t size, rouse_deadline deadline) {
    return transfer_one(io, WAIT_READ, buffer, size, false, deadline);
}

ssize_t rouse_write(rouse_io *io, const void *buffer, size_t size, rouse_deadline deadline) {
    return transfer_one(io, WAIT_WRITE, buffer, size, false, deadline);
}

int rouse_read_all(rouse_io *io, void *buffer, size_t size, rouse_deadline deadline) {
    return (int)transfer_one(io, WAIT_READ, buffer, size, true, deadline);
}

int rouse_write_all(rouse_io *io, const void *buffer, size_t size, rouse_deadline deadline) {
    return (int)transfer_one(io, WAIT_WRITE, buffer, size, true, deadline);
}

ssize_t rouse_readv(rouse_io *io, const struct iovec *parts, int count, rouse_deadline deadline) {
    return transfer_many(io, WAIT_READ, parts, count, deadline);
}

ssize_t rouse_writev(rouse_io *io, const struct iovec *parts, int count, rouse_deadline deadline) {
    return transfer_many(io, WAIT_WRITE, parts, count, deadline);
}
