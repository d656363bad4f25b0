/* Every worker is on time, but one has far more to do in its share. */
#include "stage.h"

static int drop_caches(void *unused, unsigned index, unsigned threads) {
    if (index == stage.culprit)
        sleep_through_hold();
    return reload_config(unused, index, threads);
}

static void play(void) {
    must(rouse_broadcast(stage.pool, drop_caches, NULL, NULL));
}

const scenario slow_handler = {.name = "slow-handler",
                               .about = "one worker's share runs long",
                               .kind = "slow_broadcast",
                               .cause = "slow_handler",
                               .function = "drop_caches",
                               .play = play};
