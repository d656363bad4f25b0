/* TCP, UDP and Unix sockets. Each is a rouse_io, under the rules of <rouse/io.h>.
 *
 * An address in text is "HOST:PORT", "[IPV6]:PORT", "unix:PATH" or "unix:@ABSTRACT-NAME". A host
 * that is not numeric is looked up through rouse_blocking, so a lookup that has started outlasts
 * the deadline. The addresses that it finds are tried in turn. Port 0 binds to any free port. */
#ifndef ROUSE_NET_H
#define ROUSE_NET_H

#include <rouse/io.h>

#include <sys/socket.h>

typedef struct rouse_address {
    struct sockaddr_storage storage;
    socklen_t size;
} rouse_address;

/* Room for any address in text, with its terminator. */
#define ROUSE_ADDRESS_SIZE 128

/* Stores up to `capacity` addresses and returns how many. -ENOENT if the host is unknown. */
ROUSE_API int rouse_resolve(const char *text, rouse_address *addresses, size_t capacity,
                            rouse_deadline deadline);
/* Returns `text`. An unnamed Unix socket is "unix:". */
ROUSE_API const char *rouse_address_text(const rouse_address *address,
                                         char text[ROUSE_ADDRESS_SIZE]);
ROUSE_API int rouse_local_address(const rouse_io *io, rouse_address *address);
ROUSE_API int rouse_peer_address(const rouse_io *io, rouse_address *address);

/* Streams. TCP sockets have TCP_NODELAY, and listeners SO_REUSEADDR. The file of a Unix listener
 * is the caller's to remove. */
ROUSE_API int rouse_listen(rouse_io **listener, const char *address);
/* After running out of descriptors or memory, the next call pauses first, so a loop that just
 * tries again does not spin. Spawn a task for each connection, and they spread over the workers. */
ROUSE_API int rouse_accept(rouse_io *listener, rouse_io **connection, rouse_deadline deadline);
ROUSE_API int rouse_connect(rouse_io **connection, const char *address, rouse_deadline deadline);
/* The peer reads the end of the stream, and may still send. */
ROUSE_API int rouse_shutdown_write(rouse_io *connection);

/* Datagrams. A connected socket also works with rouse_read and rouse_write. */
ROUSE_API int rouse_datagram_bind(rouse_io **io, const char *address);
ROUSE_API int rouse_datagram_connect(rouse_io **io, const char *address, rouse_deadline deadline);
ROUSE_API ssize_t rouse_send_to(rouse_io *io, const void *buffer, size_t size,
                                const rouse_address *to, rouse_deadline deadline);
/* `from` may be NULL. A datagram that does not fit gives -EMSGSIZE, and only its start is kept. */
ROUSE_API ssize_t rouse_recv_from(rouse_io *io, void *buffer, size_t size, rouse_address *from,
                                  rouse_deadline deadline);

#endif
