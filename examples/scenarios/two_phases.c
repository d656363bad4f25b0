/* The kernel's totals say that this job both computed and slept, but not in which order. The
 * diagnosis names the job, and does not guess at the cause. */
#include "stage.h"

static int sort_and_write(void *unused) {
    (void)unused;
    for (rouse_time end = rouse_now() + stage.hold; rouse_now() < end;) {
    }
    arrive();
    sleep_through_hold();
    return 0;
}

static void play(void) {
    run_on_culprit(as_job, sort_and_write);
    broadcast_reload();
}

const scenario two_phases = {.name = "two-phases",
                             .about = "a job computes, then sleeps, and the cause stays open",
                             .kind = "slow_broadcast",
                             .cause = "unknown",
                             .function = "sort_and_write",
                             .play = play};
