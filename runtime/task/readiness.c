/* Waiting until a descriptor is ready, for callers that do their own reads and writes. */
#include "runtime/base/error.h"
#include "runtime/task/descriptor.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

_Static_assert(ROUSE_READABLE == POLLIN && ROUSE_WRITABLE == POLLOUT, "events go to poll as is");

static ssize_t attempt_readiness(operation *call, rouse_io *io) {
    struct pollfd asked = {io->fd, (short)call->interest, 0};
    if (poll(&asked, 1, 0) < 0 && errno != EINTR)
        return error_system(-errno, "cannot poll");
    if (asked.revents & POLLNVAL)
        return error_fixed(-EBADF, "the descriptor is not open, or cannot be polled");
    if (asked.revents & (POLLERR | POLLHUP))
        return call->interest;
    return asked.revents ? asked.revents : -EAGAIN;
}

int rouse_io_wait(rouse_io *io, int events, rouse_deadline deadline) {
    if (!events || events & ~(ROUSE_READABLE | ROUSE_WRITABLE))
        return error_fixed(-EINVAL, "wait for ROUSE_READABLE, ROUSE_WRITABLE or both");
    operation call = {.attempt = attempt_readiness,
                      .interest = (uint32_t)events,
                      .wait = events & ROUSE_READABLE ? WAIT_READ : WAIT_WRITE};
    return (int)descriptor_perform(io, &call, deadline);
}

int rouse_fd_wait(int fd, int events, rouse_deadline deadline) {
    /* A duplicate keeps this watch apart from any other on the same descriptor. A regular file
     * needs no watch, and closing a duplicate of it would drop the process's locks. */
    struct stat about;
    int watched = fstat(fd, &about) != 0   ? -1
                  : S_ISREG(about.st_mode) ? fd
                                           : fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (watched < 0)
        return error_system(-errno, "cannot wait for the descriptor");
    rouse_io *io;
    int status = descriptor_wrap(&io, watched, DESCRIPTOR_BORROWED);
    if (status == 0)
        status = rouse_io_wait(io, events, deadline);
    rouse_close(io);
    if (watched != fd)
        close(watched);
    return status;
}
