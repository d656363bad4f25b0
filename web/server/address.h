/* Where to listen, as a user writes it. Pure functions: nothing here touches the system. */
#ifndef ROUSE_WEB_SERVER_ADDRESS_H
#define ROUSE_WEB_SERVER_ADDRESS_H

#include <stdbool.h>
#include <stdint.h>

#define ADDRESS_HOST_SIZE 256
#define ADDRESS_PATH_SIZE 108 /* of sockaddr_un.sun_path */

typedef struct listen_address {
    bool is_unix;
    uint16_t port;
    char host[ADDRESS_HOST_SIZE]; /* an IPv6 address has no brackets here */
    char path[ADDRESS_PATH_SIZE]; /* with %p replaced */
} listen_address;

/* Takes "HOST:PORT", "[IPV6]:PORT", ":PORT" or "PORT" (both on loopback), and "unix:PATH". Returns
 * NULL, or a constant that says what is wrong. */
const char *address_parse(const char *text, int pid, listen_address *address);

#endif
