/* One request: its parameters and its reply. */
#ifndef ROUSE_WEB_SERVER_REQUEST_H
#define ROUSE_WEB_SERVER_REQUEST_H

#include "web/server/clients.h"
#include "web/server/observer.h"

#include <cjson/cJSON.h>

typedef struct request {
    clients *clients;
    observer *observer;
    client *client;
    const char *path;
    bool is_head;
    unsigned status; /* 0 until there is a reply. The first reply stands. */
    struct MHD_Response *response;
} request;

/* `type` must outlive the call only. A NULL response means that memory ran out. */
void reply_with(request *self, unsigned status, const char *type, struct MHD_Response *response);
void reply_json(request *self, cJSON *json); /* frees it; NULL means the same */
__attribute__((format(printf, 3, 4))) void reply_error(request *self, unsigned status,
                                                       const char *format, ...);
/* For a reply of unknown length, to which libmicrohttpd would add a last chunk even after HEAD.
 * Returns whether the request is a HEAD, and so has now been answered. */
bool reply_if_head(request *self, const char *type);
void reply_header(request *self, const char *name, const char *value);

/* Refuses a parameter that is not among `known`, which are separated by commas. */
void params_check(request *self, const char *known);

/* Each returns `fallback` if the parameter is absent or empty. A bad value replies with 400, so
 * read them all and then check `status`. */
const char *param_text(request *self, const char *name);
int64_t param_integer(request *self, const char *name, int64_t min, int64_t max, int64_t fallback);
int param_choice(request *self, const char *name, const char *choices, int fallback);
/* In the capture's own time. A negative value counts back from `end`. */
int64_t param_time(request *self, const char *name, const snapshot *of, int64_t fallback);

#endif
