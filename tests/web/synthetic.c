/* Serves a made-up LTTng capture of any size, until its standard input ends.
 *
 *     synthetic EVENTS LANES
 *
 * A caller broadcasts to LANES - 1 workers again and again, and between broadcasts they search and
 * run nested jobs. Halfway, the first worker holds a broadcast up; a quarter of the way, events are
 * lost. It prints the number of events once the capture is built, and then the URL. */
#include "web/server/server.h"

#include <stdio.h>
#include <stdlib.h>

#define US INT64_C(1000)
#define START (1000000 * US)
#define ROUND (1000 * US)
#define HOLD (40000 * US)
#define EVENTS_PER_LANE 26 /* in one round, with its push and notify */
#define POOL 1

static const char *const functions[] = {"reload_config", "compact_segment", "handle_request",
                                        "parse_request", "render_reply",    "hash_keys"};
#define FUNCTION(index) (0x1000 + 0x100 * (uint64_t)(index))

static capture *cap;
static long rounds, workers;

static void add(trace_kind kind, int64_t time, trace_event event) {
    trace_event *added = CAPTURE_ADD(cap, events, 1);
    if (!added)
        abort();
    *added = event;
    added->kind = (uint8_t)kind;
    added->time = (uint64_t)time;
}
#define ADD(kind, time, ...) add(EVENT_##kind, time, (trace_event){__VA_ARGS__})

static int64_t vary(long round, long worker, int64_t most) {
    return (int64_t)((uint64_t)(round * 64007 + worker + 1) * 0x9e3779b97f4a7c15 >> 33) % most;
}

static int64_t round_start(long round) {
    return START + round * ROUND + (round > rounds / 2 ? HOLD : 0);
}

static int64_t notified(long round, long worker) {
    return round_start(round) + 20 * US + worker * 100 * US / workers;
}

static bool is_held(long round, long worker) {
    return round == rounds / 2 && worker == 0;
}

static int64_t add_job(int64_t from, int64_t length, int function, trace_job job, uint64_t id) {
    ADD(job_begin, from, .a = FUNCTION(function), .b = id, .e = job,
        .d = job == JOB_SHARE ? SOURCE_BROADCAST : SOURCE_STEAL);
    ADD(job_end, from + length, .a = FUNCTION(function), .b = id, .e = job);
    return from + length;
}

static void add_worker_round(long round, long worker) {
    bool held = is_held(round, worker);
    int64_t t = held ? round_start(round) : notified(round, worker) + 4 * US;
    t += held ? 0 : vary(round, worker, 20 * US);
    ADD(park_end, t, .e = ENDED_UNPARK);
    ADD(awake, t, .e = SIGHT_NOTIFIED);
    if (held)
        t = add_job(t, HOLD, 1, JOB_SPAWN, 0);
    ADD(find_work, t += 200, .e = SOURCE_LOCAL, .c = OUTCOME_EMPTY, .d = TRACE_NO_WORKER);
    ADD(find_work, t += 200, .e = SOURCE_BROADCAST, .c = OUTCOME_FOUND, .d = TRACE_NO_WORKER);
    t = add_job(t, 6 * US, 0, JOB_SHARE, (uint64_t)round + 1);
    for (int job = 0; job < 2; job++) {
        ADD(find_work, t += 3 * US, .e = SOURCE_STEAL, .c = OUTCOME_FOUND, .d = 1);
        ADD(job_begin, t, .a = FUNCTION(2), .d = SOURCE_STEAL, .e = JOB_SPAWN);
        int64_t length = 10 * US + vary(round / 97, worker + job, 150 * US);
        t = add_job(t + 2 * US, length, 3 + job, JOB_JOIN, 0);
        t = add_job(t + US, length / 2, 5, JOB_JOIN, 0);
        ADD(job_end, t += 2 * US, .a = FUNCTION(2), .e = JOB_SPAWN);
    }
    ADD(find_work, t += 20 * US, .e = SOURCE_INJECTOR, .c = OUTCOME_EMPTY, .d = TRACE_NO_WORKER);
    ADD(sleepy, t += 20 * US, .a = 2);
    ADD(blocked, t += 4 * US, .a = 2, .e = SIGHT_NOTHING);
    ADD(park, t, .a = (uint64_t)-1, .e = BOTTOM_EPOLL);
}

static void add_caller_round(long round) {
    int64_t t = round_start(round);
    uint64_t id = (uint64_t)round + 1;
    ADD(broadcast_begin, t += US, .a = id, .b = FUNCTION(0), .c = POOL, .d = (uint16_t)workers);
    for (long worker = 0; worker < workers; worker++)
        ADD(broadcast_push, t + worker, .a = id, .c = POOL, .d = (uint16_t)worker);
    for (long worker = 0; worker < workers; worker++)
        ADD(notify_worker_latch_is_set, t = notified(round, worker), .a = id, .b = REASON_BROADCAST,
            .c = POOL, .d = (uint16_t)worker, .e = !is_held(round, worker));
    ADD(wait_begin, t, .a = id, .b = INT64_MAX, .e = WAIT_BROADCAST);
    t = round_start(round) + 160 * US + (is_held(round, 0) ? HOLD : 0);
    ADD(broadcast_end, t, .a = id, .c = POOL);
    ADD(wait_end, t, .a = id, .e = WAIT_BROADCAST);
}

static void add_thread(long worker) {
    size_t first = cap->events.count;
    for (long round = 0; round < rounds; round++) {
        if (round != rounds / 4 && worker < workers)
            add_worker_round(round, worker);
        else if (round != rounds / 4)
            add_caller_round(round);
    }
    cap_thread *thread = CAPTURE_ADD(cap, threads, 1);
    *thread = (cap_thread){.serial = (uint64_t)worker + 1,
                           .tid = 100 + (uint32_t)worker,
                           .pool = worker < workers ? POOL : 0,
                           .worker = worker < workers ? (uint16_t)worker : TRACE_NO_WORKER,
                           .first_event = first,
                           .event_count = cap->events.count - first};
    (void)snprintf(thread->name, sizeof thread->name, worker < workers ? "cache-%ld" : "main",
                   worker);
}

static void build(void) {
    cap = capture_create();
    cap->process = (cap_process){.started_at = START,
                                 .now = round_start(rounds),
                                 .wall_offset = INT64_C(1700000000000000000),
                                 .slow_ns = CAP_DEFAULT_SLOW_NS,
                                 .pid = 99,
                                 .parts = PARTS_ALL,
                                 .origin = ORIGIN_LTTNG,
                                 .name = "synthetic"};
    *CAPTURE_ADD(cap, pools, 1) =
        (cap_pool){.id = POOL, .threads = (uint32_t)workers, .name = "cache"};
    *CAPTURE_ADD(cap, gaps, 1) = (cap_gap){.from = round_start(rounds / 4),
                                           .to = round_start(rounds / 4 + 1),
                                           .thread = CAP_ALL_THREADS};
    for (long worker = 0; worker <= workers; worker++)
        add_thread(worker);
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
        cap_symbol symbol = {.address = FUNCTION(i), .line = 10 + 20 * (uint32_t)i};
        symbol.function = capture_add_text(cap, functions[i], CAP_NAME_SIZE);
        symbol.file = capture_add_text(cap, "store.c", CAP_NAME_SIZE);
        *CAPTURE_ADD(cap, symbols, 1) = symbol;
    }
    if (capture_derive(cap) != 0)
        abort();
}

int main(int argc, char **argv) {
    workers = argc == 3 ? strtol(argv[2], NULL, 10) - 1 : 0;
    if (workers < 2)
        return 2;
    rounds = strtol(argv[1], NULL, 10) / (workers * EVENTS_PER_LANE) + 8;
    build();
    printf("%zu events\n", cap->events.count);
    (void)fflush(stdout);
    rouse_web *web;
    if (server_start(&web, NULL, (server_input){.fixed = cap}) != 0)
        return 1;
    puts(rouse_web_url(web));
    (void)fflush(stdout);
    while (getchar() != EOF)
        continue;
    rouse_web_stop(web);
    return 0;
}
