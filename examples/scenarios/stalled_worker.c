/* A task never changes worker, so one that blocks holds up the others that started beside it. */
#include "stage.h"

#include <stdatomic.h>

static atomic_bool resolved;

static int resolve_host(void *unused) {
    (void)unused;
    arrive();
    sleep_through_hold();
    resolved = true;
    return 0;
}

static int send_heartbeats(void *unused) {
    (void)unused;
    as_task(resolve_host);
    while (!resolved)
        must(rouse_sleep(ROUSE_MS(1)));
    arrive();
    return 0;
}

static void play(void) {
    resolved = false;
    run_on_culprit(as_task, send_heartbeats);
    start_countdown();
    await_arrival();
}

const scenario stalled_worker = {.name = "stalled-worker",
                                 .about = "a task blocks its worker, and a heartbeat stops",
                                 .kind = "stalled_worker",
                                 .cause = "blocked_job",
                                 .function = "resolve_host",
                                 .play = play};
