/* Connected sockets on the loopback interface, for the tests of I/O and of networking. */
#ifndef ROUSE_TESTS_DRIVER_SOCKETS_H
#define ROUSE_TESTS_DRIVER_SOCKETS_H

#include "tests/support/actors.h"

typedef struct endpoint {
    rouse_io *io;
    char address[ROUSE_ADDRESS_SIZE];
} endpoint;

static inline void note_address(endpoint *self) {
    rouse_address bound;
    CHECK_OK(rouse_local_address(self->io, &bound));
    rouse_address_text(&bound, self->address);
}

static inline endpoint listening(const char *address) {
    endpoint self;
    CHECK_OK(rouse_listen(&self.io, address));
    note_address(&self);
    return self;
}

static inline void connect_pair(const char *address, rouse_io *ends[2]) {
    endpoint server = listening(address);
    CHECK_OK(rouse_connect(&ends[0], server.address, PATIENTLY));
    CHECK_OK(rouse_accept(server.io, &ends[1], PATIENTLY));
    rouse_close(server.io);
}

static inline void tcp_pair(rouse_io *ends[2]) {
    connect_pair("127.0.0.1:0", ends);
}

static inline void close_pair(rouse_io *ends[2]) {
    rouse_close(ends[0]);
    rouse_close(ends[1]);
}

static inline int read_one_byte(void *io) {
    char byte;
    return (int)rouse_read(io, &byte, 1, ROUSE_FOREVER);
}

/* Copies to the connection what it reads from it, and closes it at the end. */
static inline int echo(void *io) {
    char buffer[1024];
    ssize_t size;
    while ((size = rouse_read(io, buffer, sizeof buffer, ROUSE_FOREVER)) > 0)
        CHECK_OK(rouse_write_all(io, buffer, (size_t)size, ROUSE_FOREVER));
    rouse_close(io);
    return (int)size;
}

static inline void must_echo(rouse_io *io) {
    char answer[5];
    CHECK_OK(rouse_write_all(io, "hello", 5, PATIENTLY));
    CHECK_OK(rouse_read_all(io, answer, 5, PATIENTLY));
    CHECK_OK(memcmp(answer, "hello", 5));
}

#endif
