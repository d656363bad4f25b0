/* The `state` report. */
#include "web/server/json.h"
#include "web/server/report.h"
#include "web/server/threads.h"

#include <stdlib.h>

/* With the depth unbounded, a thousand deep workers would make a reply of many megabytes. */
#define MAX_FRAMES 16

static void add_frame(cJSON *frames, const capture *cap, const cap_frame *frame) {
    cJSON *json = json_object(frames, NULL);
    json_instant(json, "since", cap, frame->since);
    if (frame->wait) {
        json_word(json, "wait", trace_wait_name(frame->wait));
        json_instant(json, "deadline", cap, frame->deadline);
    } else {
        json_word(json, "job", trace_job_name(frame->job));
        json_name(json, "name", capture_name(cap, frame->name));
        json_function(json, cap, frame->function);
    }
}

static cJSON *add_thread(cJSON *list, const capture *cap, const cap_thread *thread) {
    cJSON *json = json_object(list, NULL);
    if (thread->pool)
        json_uint(json, "index", thread->worker);
    json_uint(json, "tid", thread->tid);
    json_uint(json, "thread", thread->serial);
    json_text(json, "name", thread->name);
    cJSON *frames = json_array(json, "frames");
    uint32_t skipped = thread->frame_count > MAX_FRAMES ? thread->frame_count - MAX_FRAMES : 0;
    for (uint32_t i = skipped; i < thread->frame_count; i++)
        add_frame(frames, cap, &cap->frames.items[thread->first_frame + i]);
    return json;
}

static void add_worker(cJSON *workers, const capture *cap, const cap_thread *worker) {
    cJSON *json = add_thread(workers, cap, worker);
    json_word(json, "state", trace_phase_name(worker->phase));
    json_instant(json, "since", cap, worker->phase_since);
    json_bool(json, "exited", worker->exited);
    json_uint(json, "queued", worker->queued);
    json_uint(json, "shares_queued", worker->shares_queued);
    json_uint(json, "finished", worker->finished);
    json_uint(json, "steals", worker->steals);
    json_uint(json, "parks", worker->parks);
    json_uint(json, "failures", worker->failures);
    json_uint(json, "tasks", worker->tasks);
    json_uint(json, "timers", worker->timers);
    json_uint(json, "descriptors", worker->descriptors);
    json_instant(json, "next_timer", cap, worker->next_timer);
    json_word(json, "parks_in", trace_bottom_name(worker->bottom));
}

static void add_histogram(cJSON *pool, const char *key, const cap_histogram *histogram) {
    cJSON *json = json_object(pool, key);
    json_uint(json, "sum_ns", histogram->sum_ns);
    cJSON *buckets = json_array(json, "buckets");
    for (unsigned i = 0; i < CAP_BUCKETS; i++)
        json_uint(buckets, NULL, histogram->buckets[i]);
}

static cJSON *add_pool(cJSON *pools, const cap_pool *pool, const pool_totals *totals) {
    cJSON *json = json_object(pools, NULL);
    json_text(json, "name", pool->name);
    json_uint(json, "id", pool->id);
    json_uint(json, "threads", pool->threads);
    json_word(json, "status", pool->closed ? "closed" : pool->closing ? "closing" : "open");
    json_bool(json, "current_thread", pool->current_thread);
    json_bool(json, "enable_io", pool->enable_io);
    json_bool(json, "enable_time", pool->enable_time);
    json_uint(json, "broadcasts", pool->broadcasts);
    json_uint(json, "injected", pool->injected);
    json_uint(json, "queued", totals->queued);
    json_int(json, "oldest_queued_ns", totals->oldest_queued);
    add_histogram(json, "broadcast_latency", &pool->broadcast_latency);
    add_histogram(json, "wake_latency", &pool->wake_latency);
    return json;
}

static void add_process(cJSON *json, const capture *cap) {
    const cap_process *process = &cap->process;
    json_uint(json, "pid", process->pid);
    json_text(json, "name", process->name);
    json_text(json, "host", process->host);
    json_word(json, "origin", cap_origin_name(process->origin));
    json_word(json, "status", cap_status_name(process->status));
    json_int(json, "started_unix_us", process->started_at / 1000 + process->wall_offset / 1000);
    json_int(json, "now", process->now - process->started_at);
    cJSON *lost = json_object(json, "unrecorded");
    json_uint(lost, "threads", process->lost_threads);
    json_uint(lost, "tasks", process->lost_tasks);
    json_uint(lost, "names", process->lost_names);
}

static void add_threads(cJSON *json, const capture *cap, const cap_thread **next,
                        const pool_totals *totals) {
    cJSON *pools = json_array(json, "pools");
    CAP_EACH(pool, cap->pools) {
        cJSON *workers =
            json_array(add_pool(pools, pool, &totals[pool - cap->pools.items]), "workers");
        for (; *next && (*next)->pool && (*next)->pool <= pool->id; next++)
            if ((*next)->pool == pool->id)
                add_worker(workers, cap, *next);
    }
    cJSON *callers = json_array(json, "callers");
    for (; *next; next++)
        if (!(*next)->pool && !(*next)->exited)
            add_thread(callers, cap, *next);
}

cJSON *state_json(const capture *cap) {
    cJSON *json = json_begin();
    const cap_thread **order = threads_in_order(cap);
    pool_totals *totals = threads_total(cap);
    add_process(json, cap);
    if (order && totals)
        add_threads(json, cap, order, totals);
    else
        json_give_up();
    free(order);
    free(totals);
    return json_finish(json);
}
