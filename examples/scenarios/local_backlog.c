/* A worker takes a share only when its own deque is empty, and the others are too busy to steal. */
#include "stage.h"

static sem_t reloaded;

static int evict_entry(void *unused) {
    (void)unused;
    return rouse_sleep(ROUSE_MS(2));
}

static int serve_client(void *unused) {
    (void)unused;
    await(&reloaded);
    arrive();
    return 0;
}

static int reload_and_serve(void *unused, unsigned index, unsigned threads) {
    (void)unused, (void)threads;
    if (index != stage.culprit)
        as_job(serve_client);
    return 0;
}

static void finish_reload(void *unused, int status) {
    (void)unused, (void)status;
    for (unsigned i = 1; i < stage.workers; i++)
        sem_post(&reloaded);
    arrive();
}

static int plan_evictions(void *unused) {
    (void)unused;
    for (rouse_time planned = 0; planned < stage.hold; planned += ROUSE_MS(2))
        as_job(evict_entry);
    must(rouse_spawn_broadcast(stage.pool, reload_and_serve, NULL, finish_reload));
    arrive();
    return 0;
}

static void play(void) {
    sem_init(&reloaded, 0, 0);
    start_on_culprit(as_job, plan_evictions);
    release_workers(stage.workers - 1);
    for (unsigned i = 0; i < stage.workers; i++)
        await_arrival();
}

const scenario local_backlog = {.name = "local-backlog",
                                .about = "a broadcast waits behind a worker's own short jobs",
                                .kind = "slow_broadcast",
                                .cause = "local_backlog",
                                .function = "evict_entry",
                                .play = play};
