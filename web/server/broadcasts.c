/* The `broadcasts` reports. */
#include "trace/diagnose/diagnose.h"
#include "web/server/lists.h"

#include <stdlib.h>
#include <string.h>

static int64_t duration(const capture *cap, const cap_broadcast *broadcast) {
    return (broadcast->ended ? broadcast->ended : cap->process.now) - broadcast->began;
}

static void describe(cJSON *json, const capture *cap, const cap_broadcast *broadcast) {
    json_uint(json, "id", broadcast->id);
    json_pool(json, "pool", cap, broadcast->pool);
    json_function(json, cap, broadcast->function);
    json_instant(json, "began", cap, broadcast->began);
    json_int(json, "duration_ns", duration(cap, broadcast));
    json_bool(json, "open", !broadcast->ended);
}

static bool matches(const capture *cap, const broadcast_query *query,
                    const cap_broadcast *broadcast) {
    if (broadcast->began > query->to || broadcast->began + duration(cap, broadcast) < query->from)
        return false;
    const cap_pool *pool = query->pool ? capture_pool(cap, broadcast->pool) : NULL;
    return !query->pool || (pool && strcmp(pool->name, query->pool) == 0);
}

static int compare_beginnings(const void *left, const void *right) {
    const cap_broadcast *a = left, *b = right;
    if (a->began != b->began)
        return a->began < b->began ? -1 : 1;
    return (a->id > b->id) - (a->id < b->id);
}

cJSON *broadcasts_json(const capture *cap, const broadcast_query *query) {
    size_t total = 0, seen = 0;
    CAP_EACH(broadcast, cap->broadcasts)
        total += matches(cap, query, broadcast);
    size_t count = total < query->limit ? total : query->limit;
    cap_broadcast *kept = calloc(count + 1, sizeof *kept);
    if (!kept)
        return NULL;
    size_t filled = 0;
    CAP_EACH(broadcast, cap->broadcasts) {
        if (!total || !matches(cap, query, broadcast))
            continue;
        size_t run = seen++ * count / total;
        if (run == filled || duration(cap, broadcast) > duration(cap, &kept[run]))
            kept[run] = *broadcast;
        filled = run + 1;
    }
    qsort(kept, count, sizeof *kept, compare_beginnings);

    cJSON *json = json_begin();
    json_uint(json, "total", total);
    cJSON *list = json_array(json, "broadcasts");
    for (size_t i = 0; i < count; i++)
        describe(json_object(list, NULL), cap, &kept[i]);
    free(kept);
    return json_finish(json);
}

static void add_share(cJSON *shares, const capture *cap, uint32_t pool,
                      const share_breakdown *row) {
    cJSON *json = json_object(shares, NULL);
    const cap_thread *worker = capture_worker(cap, pool, row->worker);
    json_uint(json, "worker", row->worker);
    if (worker)
        json_uint(json, "thread", worker->serial);
    else
        json_null(json, "thread");
    json_word(json, "status",
              row->withdrawn ? "withdrawn"
              : row->ended   ? "done"
              : row->started ? "running"
                             : "queued");
    json_int(json, "push_ns", row->push_ns);
    json_int(json, "notify_ns", row->notify_ns);
    json_int(json, "wakeup_ns", row->wakeup_ns);
    json_int(json, "waiting_ns", row->waiting_ns);
    json_int(json, "running_ns", row->running_ns);
    json_bool(json, "was_blocked", row->was_blocked);
    json_bool(json, "critical", row->critical);
    json_word(json, "cause", finding_cause_name(row->cause));
    json_function(json, cap, row->function);
    json_name(json, "name", capture_name(cap, row->name));
    json_id(json, "earlier_broadcast", row->earlier);
}

cJSON *broadcast_json(const capture *cap, const cap_broadcast *broadcast) {
    share_breakdown *rows = calloc(broadcast->share_count + 1U, sizeof *rows);
    if (!rows)
        return NULL;
    diagnose_broadcast(cap, broadcast, rows);
    cJSON *json = json_begin();
    describe(json, cap, broadcast);
    json_uint(json, "threads", broadcast->threads);
    json_id(json, "caller_tid", broadcast->caller_tid);
    json_bool(json, "detached", broadcast->detached);
    cJSON *shares = json_array(json, "shares");
    for (unsigned i = 0; i < broadcast->share_count; i++)
        add_share(shares, cap, broadcast->pool, &rows[i]);
    free(rows);
    return json_finish(json);
}
