/* The server on any source. rouse_web_url, rouse_web_stop and rouse_web_last_error apply. */
#ifndef ROUSE_WEB_SERVER_SERVER_H
#define ROUSE_WEB_SERVER_SERVER_H

#include "trace/read/source.h"
#include "trace/read/symbols.h"

#include <rouse/web.h>

/* Exactly one of `live` and `fixed` is set. */
typedef struct server_input {
    source *live;
    capture *fixed; /* with PARTS_ALL and its symbols */
    symbols *names; /* for the captures of `live`; may be NULL */
    bool guest;     /* the server is inside the observed process, so it keeps fewer events */
} server_input;

/* Takes over everything in `input`, even if it fails. `given` may be NULL. */
int server_start(rouse_web **web, const rouse_web_config *given, server_input input);

#endif
