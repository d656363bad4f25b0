/* Each worker takes broadcasts in order, so one slow share delays the next broadcast too. */
#include "stage.h"

static int flush_log(void *unused, unsigned index, unsigned threads) {
    (void)unused, (void)threads;
    if (index == stage.culprit) {
        arrive();
        sleep_through_hold();
    }
    return 0;
}

static void play(void) {
    must(rouse_spawn_broadcast(stage.pool, flush_log, NULL, NULL));
    await_arrival();
    broadcast_reload();
}

const scenario earlier_broadcast = {.name = "earlier-broadcast",
                                    .about = "a broadcast waits behind an earlier one",
                                    .kind = "slow_broadcast",
                                    .cause = "earlier_broadcast",
                                    .function = "flush_log",
                                    .play = play};
