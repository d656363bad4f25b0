/* The reports that take a query: broadcasts, tasks and events. Times in queries are the capture's
 * own. Each returns NULL if memory ran out. */
#ifndef ROUSE_WEB_SERVER_LISTS_H
#define ROUSE_WEB_SERVER_LISTS_H

#include "web/server/json.h"

typedef struct broadcast_query {
    int64_t from, to;
    const char *pool; /* a name, or NULL */
    size_t limit;
} broadcast_query;

/* Past the limit, each run of neighbours is represented by its slowest. */
cJSON *broadcasts_json(const capture *cap, const broadcast_query *query);
cJSON *broadcast_json(const capture *cap, const cap_broadcast *broadcast);

#define TASK_SORTS "id,name,state,wait,age,worker"
#define TASK_STATES "new,ready,running,waiting"
typedef enum {
    SORT_ID,
    SORT_NAME,
    SORT_STATE,
    SORT_WAIT,
    SORT_AGE,
    SORT_WORKER
} task_sort;

typedef struct task_query {
    const char *pool;   /* a name, or NULL */
    const char *search; /* part of a name, function or wait, or an id; or NULL */
    int state;          /* cap_task_state, or -1 */
    int sort;           /* task_sort */
    bool descending;
    size_t offset, limit;
} task_query;

cJSON *tasks_json(const capture *cap, const task_query *query);

typedef struct event_query {
    int64_t from, to;
    int64_t thread;     /* a serial, or -1 */
    int kind;           /* trace_kind; EVENT_NONE for all */
    const char *search; /* part of a function, a name or the event's own name; or NULL */
    bool descending;
    size_t offset, limit;
} event_query;

cJSON *events_json(const capture *cap, const event_query *query);
/* Adds each of the catalogue's fields of `event` to `json`. */
void event_fields_json(cJSON *json, const capture *cap, const trace_event *event);
/* The function and the name that an event carries; 0 for none. */
uint64_t event_function(const trace_event *event);
uint32_t event_name(const trace_event *event);

#endif
