/* Reading and writing descriptors.
 *
 *     while ((size = rouse_read(io, buffer, sizeof buffer, rouse_after(ROUSE_SEC(30)))) > 0)
 *         if (rouse_write_all(io, buffer, size, ROUSE_FOREVER) != 0)
 *             break;
 *     rouse_close(io);
 *
 * A rouse_io belongs to no pool, and any number of tasks, jobs and threads may use it at once. A
 * task suspends, and its pool needs enable_io; a job or a plain thread blocks. Besides the system
 * call's own errors, each call can give -ETIMEDOUT, -ECANCELED, or -EBADF if the descriptor is
 * closed meanwhile. A write never raises SIGPIPE. */
#ifndef ROUSE_IO_H
#define ROUSE_IO_H

#include <rouse/base.h>

#include <sys/types.h>
#include <sys/uio.h>

typedef struct rouse_io rouse_io;

/* Takes ownership of `fd` if it succeeds, and makes it non-blocking, which its duplicates notice.
 * The kernel cannot poll regular files, so their reads and writes go through rouse_blocking. */
ROUSE_API int rouse_io_open(rouse_io **io, int fd);
/* For socket options and the like. Close it only through rouse_close. */
ROUSE_API int rouse_io_fd(const rouse_io *io);
/* Calls that are under way get -EBADF. No call may start afterwards. NULL is ignored. */
ROUSE_API void rouse_close(rouse_io *io);

/* These return how many bytes moved, as soon as any can. A read gives 0 at the end. */
ROUSE_API ssize_t rouse_read(rouse_io *io, void *buffer, size_t size, rouse_deadline deadline);
ROUSE_API ssize_t rouse_write(rouse_io *io, const void *buffer, size_t size,
                              rouse_deadline deadline);
ROUSE_API ssize_t rouse_readv(rouse_io *io, const struct iovec *parts, int count,
                              rouse_deadline deadline);
ROUSE_API ssize_t rouse_writev(rouse_io *io, const struct iovec *parts, int count,
                               rouse_deadline deadline);

/* These return 0 once all `size` bytes have moved. After a failure, some may have. A read that
 * meets the end first gives -ENODATA. */
ROUSE_API int rouse_read_all(rouse_io *io, void *buffer, size_t size, rouse_deadline deadline);
ROUSE_API int rouse_write_all(rouse_io *io, const void *buffer, size_t size,
                              rouse_deadline deadline);

#define ROUSE_READABLE 1
#define ROUSE_WRITABLE 4

/* Waits until any of `events` is ready, and returns those that are. An error or a hang-up makes
 * both ready, since neither a read nor a write would wait. */
ROUSE_API int rouse_io_wait(rouse_io *io, int events, rouse_deadline deadline);
/* The same for a descriptor that another library owns. It is left as it is. */
ROUSE_API int rouse_fd_wait(int fd, int events, rouse_deadline deadline);

#endif
