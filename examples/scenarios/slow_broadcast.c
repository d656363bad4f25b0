/* One worker is held for 200 ms, and a broadcast comes 10 ms later. It needs every worker. */
#include "stage.h"

static int compact_segment(void *unused) {
    (void)unused;
    arrive();
    sleep_through_hold();
    return 0;
}

static void play(void) {
    run_on_culprit(as_job, compact_segment);
    broadcast_reload();
}

const scenario slow_broadcast = {.name = "slow-broadcast",
                                 .about = "a broadcast waits for a worker that is blocked in a job",
                                 .kind = "slow_broadcast",
                                 .cause = "blocked_job",
                                 .function = "compact_segment",
                                 .play = play};
