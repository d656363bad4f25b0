/* A stopped process cannot serve its own dashboard, but `rouse doctor` and `rouse attach` read it.
 */
#include "stage.h"

#include <signal.h>

static void play(void) {
    must(rouse_broadcast(stage.pool, reload_config, NULL, NULL));
    raise(SIGSTOP);
}

const scenario stopped = {.name = "stopped",
                          .about = "the process stops itself",
                          .kind = "stopped",
                          .cause = "unknown",
                          .function = "-",
                          .play = play,
                          .lasts = true};
