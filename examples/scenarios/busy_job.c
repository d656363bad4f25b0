/* A worker looks at its broadcast queue only between jobs, and this job computes for long. */
#include "stage.h"

static int rebuild_index(void *unused) {
    (void)unused;
    arrive();
    while (!hold_is_over()) {
    }
    return 0;
}

static void play(void) {
    run_on_culprit(as_job, rebuild_index);
    broadcast_reload();
}

const scenario busy_job = {.name = "busy-job",
                           .about = "a broadcast waits for a worker that is computing",
                           .kind = "slow_broadcast",
                           .cause = "busy_job",
                           .function = "rebuild_index",
                           .play = play};
