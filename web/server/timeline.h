/* The `timeline` report: lanes at the resolution of a screen. Its cost and size depend on the
 * screen, not on how many events are in view. */
#ifndef ROUSE_WEB_SERVER_TIMELINE_H
#define ROUSE_WEB_SERVER_TIMELINE_H

#include "web/server/json.h"
#include "web/server/lanes.h"

#define TIMELINE_MAX_WIDTH 8192
#define TIMELINE_MAX_THREADS 256

typedef struct timeline_query {
    int64_t from, to;                      /* the capture's own times; from < to */
    unsigned width;                        /* pixels */
    size_t thread_count;                   /* 0 for all */
    int64_t threads[TIMELINE_MAX_THREADS]; /* serials */
} timeline_query;

cJSON *timeline_json(const lanes *all, const timeline_query *query);

#endif
