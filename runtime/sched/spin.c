#include "runtime/sched/spin.h"

#include "runtime/base/lock.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>

#define PAUSE_US 2           /* of pausing between yields */
#define SHARED_YIELD_NS 1500 /* a slower yield ran another thread, so the core is shared */
#define PAUSE_ANYWAY 32      /* on a shared core, one wait in this many tries pausing first */
#define SHARED_YIELDS 4      /* the kernel may well return at once from a yield on a shared core */
#define HOG_YIELD_US 500     /* a slower one lost a whole time slice, which sleepers do not */
#define MAX_STRIKES 3        /* each makes the time without spinning four times as long */
#define FORGIVEN_AFTER 64    /* yields that met no hog */
#define MAX_PENALTY_MS 250

static _Thread_local struct {
    unsigned shared; /* how many quick yields it takes to believe otherwise */
    unsigned waits;
    unsigned strikes;
    unsigned since_strike;
    uint64_t no_spin_until;
} core;

/* ROUSE_SPIN=0 covers plain threads as well as every pool. */
static bool spin_is_disabled;

__attribute__((constructor)) static void read_environment(void) {
    const char *setting = getenv("ROUSE_SPIN");
    spin_is_disabled = setting && strcmp(setting, "0") == 0;
}

void spin_begin(spin *wait, spin_habit habit, bool allowed, uint64_t now) {
    bool worthwhile =
        allowed && !spin_is_disabled && habit < SPIN_GIVE_UP && now >= core.no_spin_until;
    wait->began = now;
    wait->until = worthwhile ? now + SPIN_BUDGET_US * ticks.per_us : 0;
    /* Whoever shares the core may be only another spinner, whom nobody is waiting for. */
    if (core.shared && ++core.waits % PAUSE_ANYWAY == 0)
        core.shared = 0;
    wait->next_yield = core.shared ? 0 : now + PAUSE_US * ticks.per_us;
}

/* One slow yield may be a hiccup, such as a thread that has yet to move to an idle core. */
static void give_way_to_hog(uint64_t took, uint64_t now) {
    core.strikes = core.since_strike == FORGIVEN_AFTER ? 0 : core.strikes;
    uint64_t penalty = took << 2 * core.strikes, most = MAX_PENALTY_MS * ticks.per_ms;
    core.no_spin_until = now + (penalty < most ? penalty : most);
    core.strikes += core.strikes < MAX_STRIKES;
    core.since_strike = 0;
}

static uint64_t yield_core(spin *wait) {
    uint64_t before = ticks_now();
    sched_yield();
    uint64_t after = ticks_now();
    uint64_t took = after > before ? after - before : 0;
    uint64_t own = SHARED_YIELD_NS * ticks.per_us / 1000;
    if (took > own)
        core.shared = SHARED_YIELDS;
    else
        core.shared -= core.shared > 0;
    core.since_strike += core.since_strike < FORGIVEN_AFTER;
    wait->next_yield = core.shared ? 0 : after + PAUSE_US * ticks.per_us;
    if (took > HOG_YIELD_US * ticks.per_us) {
        give_way_to_hog(took, after);
    } else if (took > own) { /* the budget is of this thread's time, not of the others' */
        wait->began += took - own;
        wait->until += took - own;
    }
    return after;
}

bool spin_once(spin *wait, uint64_t *now) {
    if (*now >= wait->until)
        return false;
    if (*now >= wait->next_yield) {
        *now = yield_core(wait);
    } else {
        cpu_relax();
        *now = ticks_now();
    }
    return true;
}
