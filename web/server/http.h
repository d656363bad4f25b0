/* libmicrohttpd, driven from the server's own loop: it starts no thread and takes no lock that the
 * observed program could hold. */
#ifndef ROUSE_WEB_SERVER_HTTP_H
#define ROUSE_WEB_SERVER_HTTP_H

#include "web/server/access.h"
#include "web/server/clients.h"
#include "web/server/observer.h"

typedef struct http {
    const access_rules *rules;
    observer *observer;
    int listening;
    int64_t accept_from; /* after accept has failed, when to try again */
    struct MHD_Daemon *daemon;
    clients clients;
} http;

/* Set the first three fields before this. */
int http_start(http *self);
/* Serves what is ready, after waiting at most until `deadline`. Returns false once `stop` is
 * readable. */
bool http_turn(http *self, int stop, int64_t deadline);
void http_stop(http *self);

#endif
