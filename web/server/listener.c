#include "web/server/listener.h"

#include "web/server/failure.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#define STREAM (SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC)

/* A socket file that nobody listens on was left by a process that died. */
static bool is_abandoned(const struct sockaddr_un *name) {
    struct stat file;
    if (lstat(name->sun_path, &file) != 0 || !S_ISSOCK(file.st_mode))
        return false;
    int probe = socket(AF_UNIX, STREAM, 0);
    if (probe < 0)
        return false;
    bool refused =
        connect(probe, (const struct sockaddr *)name, sizeof *name) != 0 && errno == ECONNREFUSED;
    close(probe);
    return refused;
}

static int open_unix(listener *self) {
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    memcpy(name.sun_path, self->address.path, sizeof name.sun_path);
    if (is_abandoned(&name))
        unlink(name.sun_path);
    self->fd = socket(AF_UNIX, STREAM, 0);
    /* Linux gives the file the socket's mode, so it is never open to others, whatever the umask. */
    struct stat file;
    if (self->fd < 0 || fchmod(self->fd, 0600) != 0 ||
        bind(self->fd, (struct sockaddr *)&name, sizeof name) != 0 ||
        stat(name.sun_path, &file) != 0)
        return web_fail(-errno, "cannot listen on unix:%s: %m", name.sun_path);
    self->socket_file = realpath(name.sun_path, NULL);
    self->device = file.st_dev;
    self->inode = file.st_ino;
    return 0;
}

static int bind_tcp(listener *self, const struct addrinfo *choice) {
    int yes = 1;
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
    } bound = {.v6 = {0}};
    socklen_t size = sizeof bound;
    self->fd = socket(choice->ai_family, STREAM, 0);
    if (self->fd < 0 || setsockopt(self->fd, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes) != 0 ||
        bind(self->fd, choice->ai_addr, choice->ai_addrlen) != 0 ||
        getsockname(self->fd, &bound.any, &size) != 0)
        return web_fail(-errno, "cannot listen on port %u of %s: %m%s", self->address.port,
                        self->address.host, errno == EADDRINUSE ? "; port 0 picks a free one" : "");
    bool v6 = choice->ai_family == AF_INET6;
    self->address.port = ntohs(v6 ? bound.v6.sin6_port : bound.v4.sin_port);
    if (v6 ? IN6_IS_ADDR_UNSPECIFIED(&bound.v6.sin6_addr) : bound.v4.sin_addr.s_addr == INADDR_ANY)
        (void)snprintf(self->address.host, ADDRESS_HOST_SIZE, "%s", v6 ? "::1" : "127.0.0.1");
    return 0;
}

static int open_tcp(listener *self) {
    char port[8];
    (void)snprintf(port, sizeof port, "%u", self->address.port);
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV}, *choices;
    int status = getaddrinfo(self->address.host, port, &hints, &choices);
    if (status != 0)
        return web_fail(-EADDRNOTAVAIL, "cannot listen on %s: %s", self->address.host,
                        gai_strerror(status));
    /* A name may list an address of a family that this machine has switched off. */
    for (const struct addrinfo *choice = choices; choice; choice = choice->ai_next) {
        listener_close(self);
        status = bind_tcp(self, choice);
        if (status != -EADDRNOTAVAIL && status != -EAFNOSUPPORT)
            break;
    }
    freeaddrinfo(choices);
    return status;
}

int listener_open(listener *self, const listen_address *address) {
    *self = (listener){.fd = -1, .address = *address};
    int status = address->is_unix ? open_unix(self) : open_tcp(self);
    if (status == 0 && listen(self->fd, SOMAXCONN) != 0)
        status = web_fail(-errno, "cannot listen: %m");
    if (status != 0)
        listener_close(self);
    return status;
}

void listener_close(listener *self) {
    struct stat file;
    if (self->socket_file && lstat(self->socket_file, &file) == 0 && file.st_dev == self->device &&
        file.st_ino == self->inode)
        unlink(self->socket_file);
    free(self->socket_file);
    self->socket_file = NULL;
    if (self->fd >= 0)
        close(self->fd);
    self->fd = -1;
}
