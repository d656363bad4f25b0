/* Addresses in text. This part touches neither the network nor the resolver's files. */
#ifndef ROUSE_TASK_ADDRESS_H
#define ROUSE_TASK_ADDRESS_H

#include <rouse/net.h>

#define HOST_SIZE 256

typedef struct parsed_address {
    rouse_address exact;  /* its size is 0 if `host` is a name to look up */
    char host[HOST_SIZE]; /* these two are for IP only */
    uint16_t port;
} parsed_address;

/* 0, or -EINVAL with a message. */
int address_parse(const char *text, parsed_address *parsed);

#endif
