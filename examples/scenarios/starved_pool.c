/* Every worker waits for a database that does not answer, while requests pile up. */
#include "stage.h"

#define REQUESTS 20

static sem_t answered;

static int query_database(void *is_later) {
    arrive();
    if (is_later)
        await(&answered);
    else
        sleep_through_hold();
    return 0;
}

static int handle_request(void *unused) {
    (void)unused;
    arrive();
    return 0;
}

static void play(void) {
    static bool ready;
    ready = ready || sem_init(&answered, 0, 0) == 0;
    run_on_culprit(as_job, query_database);
    for (unsigned i = 1; i < stage.workers; i++) {
        must(rouse_spawn(stage.pool, query_database, &answered));
        await_arrival();
    }
    for (unsigned i = 0; i < REQUESTS; i++)
        must(rouse_spawn(stage.pool, handle_request, NULL));
    rouse_sleep(ROUSE_SEC(1));
    start_countdown();
    for (unsigned i = 0; i < REQUESTS; i++)
        await_arrival();
    for (unsigned i = 1; i < stage.workers; i++)
        sem_post(&answered);
}

const scenario starved_pool = {.name = "starved-pool",
                               .about = "every worker is blocked, and queued jobs wait",
                               .kind = "starved_pool",
                               .cause = "blocked_job",
                               .function = "query_database",
                               .play = play};
