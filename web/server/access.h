/* Who may ask: the token and the Host check. */
#ifndef ROUSE_WEB_SERVER_ACCESS_H
#define ROUSE_WEB_SERVER_ACCESS_H

#include "web/server/address.h"

#include <rouse/web.h>

#define ACCESS_TOKEN_SIZE 257

typedef struct access_rules {
    char token[ACCESS_TOKEN_SIZE]; /* padded with zeros; empty if none is needed */
    char *hosts;                   /* separated by commas */
} access_rules;

int access_init(access_rules *rules, const rouse_web_config *config, const listen_address *address);
void access_destroy(access_rules *rules);

/* Takes the same time wherever `token`, which may be NULL, differs from the right one. */
bool access_token_ok(const access_rules *rules, const char *token);
/* `header` is the request's Host, or NULL. */
bool access_host_ok(const access_rules *rules, const char *header);

#endif
