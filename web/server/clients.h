/* The open connections.
 *
 * libmicrohttpd leaves newcomers waiting at its limit, so anyone who held enough sockets could shut
 * the rest out. We accept connections ourselves instead, and at each limit the newcomer displaces
 * whoever has the weakest claim. */
#ifndef ROUSE_WEB_SERVER_CLIENTS_H
#define ROUSE_WEB_SERVER_CLIENTS_H

#include <microhttpd.h>
#include <stdbool.h>
#include <stdint.h>

#define MAX_CLIENTS 64
#define MAX_STREAMS 16
#define MAX_DOWNLOADS 2
#define CLIENT_SLOTS (2 * MAX_CLIENTS) /* the displaced take a moment to close */

typedef enum {
    ROLE_STRANGER, /* has not shown the token */
    ROLE_READER,
    ROLE_STREAM,
    ROLE_DOWNLOAD,
    ROLE_DROPPED,
} client_role;

typedef struct client {
    struct MHD_Connection *connection; /* NULL in a free slot */
    uint64_t turn;                     /* when it connected or last asked for something */
    client_role role;
    bool suspended;
    bool resumed;        /* since MHD_run last began; it must run again before any wait */
    int awaits;          /* a descriptor whose being readable resumes it, or -1 */
    struct stream *feed; /* of ROLE_STREAM */
} client;

typedef struct clients {
    uint64_t turns;
    client slots[CLIENT_SLOTS];
} clients;

#define EACH_CLIENT(each, all)                                                      \
    for (client *each = (all)->slots; each < (all)->slots + CLIENT_SLOTS; (each)++) \
        if ((each)->connection)

/* An MHD_NotifyConnectionCallback whose closure is a `clients`. */
void clients_notify(void *closure, struct MHD_Connection *connection, void **context,
                    enum MHD_ConnectionNotificationCode code);
client *client_of(struct MHD_Connection *connection);

void clients_make_room(clients *all);
void client_set_role(clients *all, client *self, client_role role);
/* Shuts its socket, so that the client sees an unfinished reply as broken. A content callback
 * should then end its stream normally: after an error, libmicrohttpd 0.9.75 keeps the connection
 * until it times out. */
void client_drop(client *self);

/* Only from a reply's content callback. */
void client_suspend(client *self, int awaits);
void client_resume(client *self); /* does nothing unless it is suspended */

#endif
