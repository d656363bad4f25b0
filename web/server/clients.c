#include "web/server/clients.h"

#include <sys/socket.h>

void clients_notify(void *closure, struct MHD_Connection *connection, void **context,
                    enum MHD_ConnectionNotificationCode code) {
    clients *all = closure;
    client *self = *context;
    if (code == MHD_CONNECTION_NOTIFY_CLOSED) {
        *self = (client){0};
        return;
    }
    /* libmicrohttpd's own limit is CLIENT_SLOTS, so there is a free one. */
    for (self = all->slots; self->connection;)
        self++;
    *self = (client){.connection = connection, .turn = ++all->turns, .awaits = -1};
    *context = self;
}

client *client_of(struct MHD_Connection *connection) {
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

/* If `limit` clients have a role from `least` to `most`, drops the longest idle of the lowest. */
static void displace(clients *all, client_role least, client_role most, unsigned limit) {
    client *weakest = NULL;
    unsigned count = 0;
    EACH_CLIENT(each, all) {
        if (each->role < least || each->role > most)
            continue;
        count++;
        if (!weakest || each->role < weakest->role ||
            (each->role == weakest->role && each->turn < weakest->turn))
            weakest = each;
    }
    if (weakest && count >= limit)
        client_drop(weakest);
}

void clients_make_room(clients *all) {
    displace(all, ROLE_STRANGER, ROLE_DOWNLOAD, MAX_CLIENTS);
}

/* Readers leave some room for strangers, or each newcomer would displace the one before it, who has
 * had no time to show the token. */
void client_set_role(clients *all, client *self, client_role role) {
    static const unsigned limits[] = {[ROLE_READER] = MAX_CLIENTS / 2,
                                      [ROLE_STREAM] = MAX_STREAMS,
                                      [ROLE_DOWNLOAD] = MAX_DOWNLOADS};
    if (self->role == ROLE_DROPPED)
        return;
    if (self->role != role)
        displace(all, role, role, limits[role]);
    self->role = role;
    self->turn = ++all->turns;
}

void client_drop(client *self) {
    self->role = ROLE_DROPPED;
    shutdown(
        MHD_get_connection_info(self->connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd,
        SHUT_RDWR);
    client_resume(self);
}

void client_suspend(client *self, int awaits) {
    self->suspended = true;
    self->awaits = awaits;
    MHD_suspend_connection(self->connection);
}

void client_resume(client *self) {
    if (self->suspended) {
        MHD_resume_connection(self->connection);
        self->resumed = true;
    }
    self->suspended = false;
    self->awaits = -1;
}
