#ifndef CACHE_CLIENT_H
#define CACHE_CLIENT_H

/* The task for one connection. It takes a rouse_io, and closes it. */
int client_serve(void *connection);

#endif
