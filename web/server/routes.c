#include "web/server/routes.h"

#include "trace/read/saved.h"
#include "web/server/download.h"
#include "web/server/export.h"
#include "web/server/lists.h"
#include "web/server/metrics.h"
#include "web/server/query.h"
#include "web/server/report.h"
#include "web/server/stream.h"
#include "web/server/timeline.h"
#include "web/server/ui_files.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define BROADCAST_PATH "/api/v1/broadcasts/"
#define MAX_LIMIT 1000
#define MAX_EVENT_OFFSET 10000

static bool send_file(request *self, const char *path) {
    static const char *const types[][2] = {{".html", "text/html; charset=utf-8"},
                                           {".css", "text/css; charset=utf-8"},
                                           {".js", "text/javascript; charset=utf-8"},
                                           {".svg", "image/svg+xml"}};
    const ui_file *file = ui_files;
    while (file->path && strcmp(file->path, path) != 0)
        file++;
    for (size_t i = 0; file->path && i < sizeof types / sizeof *types; i++)
        if (strcmp(strrchr(path, '.'), types[i][0]) == 0)
            reply_with(self, MHD_HTTP_OK, types[i][1],
                       MHD_create_response_from_buffer(file->size, (void *)file->data,
                                                       MHD_RESPMEM_PERSISTENT));
    return self->status != 0;
}

bool route_asset(request *self) {
    return self->path[0] == '/' && !strstr(self->path, ".html") && send_file(self, self->path + 1);
}

/* These two reply with an error, if there is none yet, when they return NULL. */
static snapshot *look_now(request *self, look kind) {
    snapshot *seen = self->status ? NULL : observer_look(self->observer, kind);
    if (!seen)
        reply_error(self, MHD_HTTP_SERVICE_UNAVAILABLE, "%s", observer_error(self->observer));
    return seen;
}

static snapshot *look_as_asked(request *self, look otherwise) {
    const char *text = param_text(self, "snapshot");
    int64_t id;
    if (!text || span_is(span_trim(span_of(text)), span_of("new")))
        return look_now(self, text ? LOOK_KEEP : otherwise);
    if (!query_integer(text, 1, INT64_MAX, &id)) {
        reply_error(self, MHD_HTTP_BAD_REQUEST, "parameter \"snapshot\" must be \"new\" or an id");
        return NULL;
    }
    snapshot *kept = observer_kept(self->observer, (uint64_t)id);
    if (!kept)
        reply_error(self, MHD_HTTP_GONE, "snapshot %" PRId64 " is no longer kept", id);
    return self->status ? NULL : kept;
}

static void reply_from(request *self, const snapshot *seen, cJSON *json) {
    json_id(json, "snapshot", seen->id);
    reply_json(self, json_finish(json));
}

/* Returns false if the request has failed, here or earlier. */
static bool read_range(request *self, const snapshot *seen, int64_t *from, int64_t *to) {
    *from = param_time(self, "from", seen, *from);
    *to = param_time(self, "to", seen, *to);
    if (*from > *to && param_text(self, "from") && param_text(self, "to"))
        reply_error(self, MHD_HTTP_BAD_REQUEST, "parameter \"from\" must not be after \"to\"");
    return !self->status;
}

static void get_page(request *self) {
    if (!send_file(self, "index.html"))
        reply_error(self, MHD_HTTP_NOT_FOUND, "this build has no dashboard");
}

static void get_state(request *self) {
    const snapshot *seen = look_now(self, LOOK_STATE);
    if (seen)
        reply_json(self, state_json(seen->cap));
}

cJSON *served_findings_json(const observer *from, const snapshot *sample) {
    cJSON *json = findings_json(sample->cap, &sample->found), *item;
    const finding *next = sample->found.findings.items;
    cJSON_ArrayForEach(item, cJSON_GetObjectItem(json, "findings")) {
        const snapshot *detail = observer_frozen(from, next++);
        json_id(item, "snapshot", detail ? detail->id : 0);
    }
    return json_finish(json);
}

static void get_findings(request *self) {
    const snapshot *seen = look_now(self, LOOK_SAMPLE);
    if (seen)
        reply_json(self, served_findings_json(self->observer, seen));
}

static void get_metrics(request *self) {
    const snapshot *seen = look_now(self, LOOK_SAMPLE);
    char *text = NULL;
    size_t size = 0;
    FILE *out = seen ? open_memstream(&text, &size) : NULL;
    if (out)
        metrics_write_frozen(observer_frozen_bytes(self->observer), out);
    bool whole = out && metrics_write(seen->cap, &seen->found, out) && !ferror(out);
    whole &= out && fclose(out) == 0;
    struct MHD_Response *response =
        whole ? MHD_create_response_from_buffer_with_free_callback(size, text, free) : NULL;
    if (!response)
        free(text);
    reply_with(self, MHD_HTTP_OK, "text/plain; version=0.0.4; charset=utf-8", response);
}

static void get_broadcasts(request *self) {
    broadcast_query query = {.to = INT64_MAX,
                             .pool = param_text(self, "pool"),
                             .limit = (size_t)param_integer(self, "limit", 1, MAX_LIMIT, 200)};
    const snapshot *seen = look_as_asked(self, LOOK_SAMPLE);
    if (!seen || !read_range(self, seen, &query.from, &query.to))
        return;
    /* A finding is frozen after the fact, so its copy also has broadcasts that came later. */
    if (seen->id && query.to > seen->end)
        query.to = seen->end;
    reply_from(self, seen, broadcasts_json(seen->cap, &query));
}

static void get_broadcast(request *self) {
    int64_t id = 0;
    if (!query_integer(self->path + strlen(BROADCAST_PATH), 0, INT64_MAX, &id))
        reply_error(self, MHD_HTTP_BAD_REQUEST, "the broadcast's id must be a whole number");
    /* The recorder may have dropped one that the client has only just seen in a list. */
    const snapshot *seen =
        param_text(self, "snapshot") ? NULL : observer_last_sample(self->observer);
    const cap_broadcast *found = seen ? capture_broadcast(seen->cap, (uint64_t)id) : NULL;
    if (!found || !found->ended) {
        seen = look_as_asked(self, LOOK_SAMPLE);
        found = seen ? capture_broadcast(seen->cap, (uint64_t)id) : NULL;
    }
    if (found)
        reply_from(self, seen, broadcast_json(seen->cap, found));
    else
        reply_error(self, MHD_HTTP_NOT_FOUND,
                    "broadcast %" PRId64 " is not among the latest, the open or the slow", id);
}

static bool is_descending(request *self) {
    return param_choice(self, "order", "asc,desc", 0) == 1;
}

static void get_tasks(request *self) {
    task_query query = {.pool = param_text(self, "pool"),
                        .search = param_text(self, "q"),
                        .state = param_choice(self, "state", TASK_STATES, -1),
                        .sort = param_choice(self, "sort", TASK_SORTS, SORT_ID),
                        .descending = is_descending(self),
                        .offset = (size_t)param_integer(self, "offset", 0, INT32_MAX, 0),
                        .limit = (size_t)param_integer(self, "limit", 1, MAX_LIMIT, 100)};
    const snapshot *seen = look_now(self, LOOK_SAMPLE);
    if (seen)
        reply_json(self, tasks_json(seen->cap, &query));
}

static int read_kind(request *self) {
    const char *text = param_text(self, "kind");
    for (int kind = EVENT_NONE + 1; text && kind < EVENT_KINDS; kind++)
        if (span_is(span_trim(span_of(text)), span_of(trace_kind_name((uint64_t)kind))))
            return kind;
    if (text)
        reply_error(self, MHD_HTTP_BAD_REQUEST,
                    "parameter \"kind\" must be an event's name, such as broadcast_push");
    return EVENT_NONE;
}

static void get_events(request *self) {
    event_query query = {.to = INT64_MAX - 1,
                         .thread = param_integer(self, "thread", 0, INT64_MAX, -1),
                         .kind = read_kind(self),
                         .search = param_text(self, "q"),
                         .descending = is_descending(self),
                         .offset = (size_t)param_integer(self, "offset", 0, MAX_EVENT_OFFSET, 0),
                         .limit = (size_t)param_integer(self, "limit", 1, MAX_LIMIT, 100)};
    const snapshot *seen = look_as_asked(self, LOOK_RECENT);
    if (seen && read_range(self, seen, &query.from, &query.to))
        reply_from(self, seen, events_json(seen->cap, &query));
}

static void read_threads(request *self, timeline_query *query) {
    text_span item;
    for (const char *list = param_text(self, "threads"); span_next_item(&list, &item);) {
        char digits[24] = {0};
        memcpy(digits, item.start, item.length < sizeof digits ? item.length : 0);
        if (query->thread_count == TIMELINE_MAX_THREADS ||
            !query_integer(digits, 0, INT64_MAX, &query->threads[query->thread_count++])) {
            reply_error(self, MHD_HTTP_BAD_REQUEST,
                        "parameter \"threads\" must be at most %d numbers, separated by commas",
                        TIMELINE_MAX_THREADS);
            return;
        }
    }
}

static void get_timeline(request *self) {
    timeline_query query = {
        .width = (unsigned)param_integer(self, "width", 1, TIMELINE_MAX_WIDTH, 1000)};
    read_threads(self, &query);
    snapshot *seen = look_as_asked(self, LOOK_RECENT);
    const lanes *all = seen ? snapshot_lanes(seen) : NULL;
    if (!all) {
        reply_json(self, NULL);
        return;
    }
    query.from = all->start;
    query.to = all->end;
    if (!read_range(self, seen, &query.from, &query.to))
        return;
    if (query.to <= query.from)
        query.to = query.from + 1;
    reply_from(self, seen, timeline_json(all, &query));
}

static void get_export(request *self) {
    bool native = param_choice(self, "format", "perfetto,rouse", 0) == 1;
    snapshot *seen = look_as_asked(self, LOOK_ALL);
    if (!seen)
        return;
    download_reply(self, seen, native ? saved_write : export_write,
                   native ? "application/octet-stream" : "application/json");
    char value[64];
    (void)snprintf(value, sizeof value, "attachment; filename=\"rouse-%u.%s\"",
                   seen->cap->process.pid, native ? "rouse" : "json");
    if (self->status == MHD_HTTP_OK)
        reply_header(self, MHD_HTTP_HEADER_CONTENT_DISPOSITION, value);
}

static const struct {
    const char *path;
    void (*get)(request *self);
    const char *parameters; /* NULL for any */
} routes[] = {
    {"/", get_page, NULL},
    {"/metrics", get_metrics, ""},
    {"/api/v1/state", get_state, ""},
    {"/api/v1/findings", get_findings, ""},
    {"/api/v1/broadcasts", get_broadcasts, "from, to, pool, limit, snapshot"},
    {BROADCAST_PATH, get_broadcast, "snapshot"},
    {"/api/v1/tasks", get_tasks, "q, pool, state, sort, order, offset, limit"},
    {"/api/v1/timeline", get_timeline, "from, to, width, threads, snapshot"},
    {"/api/v1/events", get_events, "from, to, thread, kind, q, order, offset, limit, snapshot"},
    {"/api/v1/stream", stream_reply, ""},
    {"/api/v1/export", get_export, "format, snapshot"},
};

void route(request *self) {
    bool has_id = strncmp(self->path, BROADCAST_PATH, strlen(BROADCAST_PATH)) == 0;
    for (size_t i = 0; i < sizeof routes / sizeof *routes; i++) {
        if (strcmp(routes[i].path, has_id ? BROADCAST_PATH : self->path) != 0)
            continue;
        if (routes[i].parameters)
            params_check(self, routes[i].parameters);
        if (!self->status)
            routes[i].get(self);
        return;
    }
    reply_error(self, MHD_HTTP_NOT_FOUND,
                "no such path; there are /, /metrics, and under /api/v1/: state, findings, "
                "broadcasts, broadcasts/ID, tasks, timeline, events, stream and export");
}
