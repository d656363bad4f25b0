/* The listening socket. */
#ifndef ROUSE_WEB_SERVER_LISTENER_H
#define ROUSE_WEB_SERVER_LISTENER_H

#include "web/server/address.h"

#include <sys/types.h>

typedef struct listener {
    int fd;                 /* non-blocking */
    listen_address address; /* as bound: the real port, and a host that a client can use */
    char *socket_file;      /* absolute, since the program may change its directory */
    dev_t device;           /* of that file, so that a successor's is left alone */
    ino_t inode;
} listener;

int listener_open(listener *self, const listen_address *address);
void listener_close(listener *self);

#endif
