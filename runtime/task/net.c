/* Opening sockets, and the calls that only sockets have. */
#include "runtime/base/error.h"
#include "runtime/driver/waker.h"
#include "runtime/task/context.h"
#include "runtime/task/descriptor.h"

#include <rouse/net.h>

#include <limits.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#define MOST_ADDRESSES 8

static int fail_at(int code, const char *action, const rouse_address *address) {
    char text[ROUSE_ADDRESS_SIZE], what[ROUSE_ADDRESS_SIZE + 96];
    bool stale = code == -EADDRINUSE && address->storage.ss_family == AF_UNIX;
    (void)snprintf(what, sizeof what, "cannot %s %s%s", action, rouse_address_text(address, text),
                   stale ? " (if nobody is using it, remove the file)" : "");
    return error_system(code, what);
}

static int wrap_or_close(rouse_io **io, int fd, descriptor_kind kind) {
    int status = descriptor_wrap(io, fd, kind);
    if (status != 0)
        close(fd);
    return status;
}

static int switch_on(int fd, int level, int option) {
    return setsockopt(fd, level, option, &(int){1}, sizeof(int));
}

static int open_socket(rouse_io **io, int type, const rouse_address *address) {
    int family = address->storage.ss_family;
    int fd = socket(family, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return fail_at(-errno, "open a socket for", address);
    bool is_tcp = family != AF_UNIX && type == SOCK_STREAM;
    if (is_tcp) /* accepted sockets inherit it */
        switch_on(fd, IPPROTO_TCP, TCP_NODELAY);
    return wrap_or_close(io, fd, is_tcp ? DESCRIPTOR_TCP : DESCRIPTOR_SOCKET);
}

typedef int (*attach_fn)(rouse_io *io, const rouse_address *address, rouse_deadline deadline);

static int bind_to(rouse_io *io, const rouse_address *address, rouse_deadline deadline) {
    (void)deadline;
    if (bind(io->fd, (const struct sockaddr *)&address->storage, address->size) != 0)
        return fail_at(-errno, "bind to", address);
    return 0;
}

static int listen_at(rouse_io *io, const rouse_address *address, rouse_deadline deadline) {
    switch_on(io->fd, SOL_SOCKET, SO_REUSEADDR);
    int status = bind_to(io, address, deadline);
    if (status == 0 && listen(io->fd, INT_MAX) != 0) /* the kernel lowers it to somaxconn */
        return fail_at(-errno, "listen on", address);
    return status;
}

static int connect_to(rouse_io *io, const rouse_address *address, rouse_deadline deadline) {
    int status = task_checkpoint();
    while (status == 0 &&
           connect(io->fd, (const struct sockaddr *)&address->storage, address->size) != 0) {
        int failure = errno;
        if (failure == EAGAIN && address->storage.ss_family == AF_UNIX) { /* a full backlog */
            status = descriptor_pause(deadline);
            continue;
        }
        if (failure == EINPROGRESS) {
            if ((status = rouse_io_wait(io, ROUSE_WRITABLE, deadline)) < 0)
                return status == -ETIMEDOUT ? fail_at(status, "connect to", address) : status;
            getsockopt(io->fd, SOL_SOCKET, SO_ERROR, &failure, &(socklen_t){sizeof failure});
        }
        return failure ? fail_at(-failure, "connect to", address) : 0;
    }
    return status;
}

/* An address that never answers gets only its share of the time, so that the rest get a turn. */
static rouse_deadline share_of(rouse_deadline deadline, int attempts_left) {
    rouse_time now = rouse_now();
    if (deadline.at == INT64_MAX || deadline.at <= now)
        return deadline;
    return rouse_at(now + (deadline.at - now) / attempts_left);
}

static int open_at(rouse_io **io, const char *text, int type, attach_fn attach,
                   rouse_deadline deadline) {
    if (!io)
        return error_fixed(-EINVAL, "opening a socket needs somewhere to store the handle");
    *io = NULL;
    int status = descriptor_require_io();
    if (status != 0)
        return status;
    rouse_address addresses[MOST_ADDRESSES];
    int count = status = rouse_resolve(text, addresses, MOST_ADDRESSES, deadline);
    for (int i = 0; i < count; i++) {
        if ((status = open_socket(io, type, &addresses[i])) == 0 &&
            (status = attach(*io, &addresses[i], share_of(deadline, count - i))) == 0)
            break;
        rouse_close(*io);
        *io = NULL;
        /* A second server must not hide behind the name's other address. */
        if (status == -ECANCELED || status == -EADDRINUSE)
            break;
    }
    return status;
}

int rouse_listen(rouse_io **listener, const char *address) {
    return open_at(listener, address, SOCK_STREAM, listen_at, ROUSE_FOREVER);
}

int rouse_connect(rouse_io **connection, const char *address, rouse_deadline deadline) {
    return open_at(connection, address, SOCK_STREAM, connect_to, deadline);
}

int rouse_datagram_bind(rouse_io **io, const char *address) {
    return open_at(io, address, SOCK_DGRAM, bind_to, ROUSE_FOREVER);
}

int rouse_datagram_connect(rouse_io **io, const char *address, rouse_deadline deadline) {
    return open_at(io, address, SOCK_DGRAM, connect_to, deadline);
}

typedef struct acceptance {
    operation call;
    rouse_io **connection;
} acceptance;

/* Linux reports a new connection's network errors from accept. They say nothing of the listener.
 * accept(2) lists EOPNOTSUPP too, but a datagram socket gives that for ever. */
static bool is_peers_fault(int failure) {
    return failure == ECONNABORTED || failure == EPROTO || failure == ENETDOWN ||
           failure == ENOPROTOOPT || failure == EHOSTDOWN || failure == ENONET ||
           failure == EHOSTUNREACH || failure == ENETUNREACH;
}

static ssize_t attempt_accept(operation *call, rouse_io *listener) {
    acceptance *self = container_of(call, acceptance, call);
    if (atomic_load(&listener->exhausted) && atomic_exchange(&listener->exhausted, false))
        return ATTEMPT_LATER;
    int fd;
    do
        fd = accept4(listener->fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    while (fd < 0 && is_peers_fault(errno));
    if (fd >= 0)
        return wrap_or_close(self->connection, fd, listener->kind);
    if (errno != EMFILE && errno != ENFILE && errno != ENOBUFS && errno != ENOMEM)
        return attempt_result(fd, "cannot accept a connection");
    atomic_store(&listener->exhausted, true);
    return error_system(-errno, "cannot accept a connection (see ulimit -n)");
}

int rouse_accept(rouse_io *listener, rouse_io **connection, rouse_deadline deadline) {
    if (!connection)
        return error_fixed(-EINVAL, "rouse_accept needs somewhere to store the connection");
    *connection = NULL;
    acceptance self = {.call = {.attempt = attempt_accept, .interest = POLLIN, .wait = WAIT_READ},
                       .connection = connection};
    return (int)descriptor_perform(listener, &self.call, deadline);
}

int rouse_shutdown_write(rouse_io *connection) {
    if (shutdown(rouse_io_fd(connection), SHUT_WR) != 0)
        return error_system(-errno, "cannot shut the connection down");
    return 0;
}

typedef struct datagram {
    operation call;
    struct iovec payload;
    rouse_address *peer;
} datagram;

static ssize_t attempt_send(operation *call, rouse_io *io) {
    const datagram *self = container_of(call, datagram, call);
    ssize_t size = sendto(io->fd, self->payload.iov_base, self->payload.iov_len, MSG_NOSIGNAL,
                          (const struct sockaddr *)&self->peer->storage, self->peer->size);
    if (size >= 0)
        return size;
    if (errno != EAGAIN)
        return fail_at(-errno, "send to", self->peer);
    /* The queue that is full is the receiver's, which an unconnected Unix socket cannot poll. */
    return self->peer->storage.ss_family == AF_UNIX ? ATTEMPT_LATER : -EAGAIN;
}

static ssize_t attempt_receive(operation *call, rouse_io *io) {
    datagram *self = container_of(call, datagram, call);
    struct msghdr message = {.msg_name = &self->peer->storage,
                             .msg_namelen = sizeof self->peer->storage,
                             .msg_iov = &self->payload,
                             .msg_iovlen = 1};
    /* The kernel gives no name at all for an unnamed Unix socket. */
    self->peer->storage.ss_family = AF_UNIX;
    ssize_t size = attempt_result(recvmsg(io->fd, &message, 0), "cannot receive");
    self->peer->size = message.msg_namelen;
    if (size >= 0 && message.msg_flags & MSG_TRUNC)
        return error_set(-EMSGSIZE, "a datagram was cut to %zd bytes; use a larger buffer", size);
    return size;
}

ssize_t rouse_send_to(rouse_io *io, const void *buffer, size_t size, const rouse_address *to,
                      rouse_deadline deadline) {
    if (!to)
        return error_fixed(-EINVAL, "rouse_send_to needs an address");
    datagram self = {.call = {.attempt = attempt_send, .interest = POLLOUT, .wait = WAIT_WRITE},
                     .payload = {(void *)buffer, size},
                     .peer = (rouse_address *)to};
    return descriptor_perform(io, &self.call, deadline);
}

ssize_t rouse_recv_from(rouse_io *io, void *buffer, size_t size, rouse_address *from,
                        rouse_deadline deadline) {
    rouse_address unwanted;
    datagram self = {.call = {.attempt = attempt_receive, .interest = POLLIN, .wait = WAIT_READ},
                     .payload = {buffer, size},
                     .peer = from ? from : &unwanted};
    return descriptor_perform(io, &self.call, deadline);
}

static int get_address(const rouse_io *io, rouse_address *address, bool of_peer) {
    if (!io || !address)
        return error_fixed(-EINVAL, "the rouse_io or the address is NULL");
    *address = (rouse_address){.size = sizeof address->storage};
    struct sockaddr *name = (struct sockaddr *)&address->storage;
    if ((of_peer ? getpeername(io->fd, name, &address->size)
                 : getsockname(io->fd, name, &address->size)) != 0)
        return error_system(-errno, "cannot get the socket's address");
    return 0;
}

int rouse_local_address(const rouse_io *io, rouse_address *address) {
    return get_address(io, address, false);
}

int rouse_peer_address(const rouse_io *io, rouse_address *address) {
    return get_address(io, address, true);
}
