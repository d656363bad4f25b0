/* No wakeup is lost: whenever every thread has come to rest, no worker is parked while a share, a
 * set latch or an injected job waits for it.
 *
 * The parameters say how much happens, all of it at once and in any order:
 *     WORKERS      up to 3
 *     BROADCASTS   from one outside thread
 *     JOBS         injected by another; each either ends or holds its worker for ever
 *     LATCH        1 if worker 0 awaits a latch that a third thread sets
 *     ROUSES       parks that I/O or a timer ends
 * check.sh lists the sizes that are checked, and the weakenings that must each break it. */

#ifndef BROADCASTS
#define BROADCASTS 0
#endif
#ifndef JOBS
#define JOBS 0
#endif
#ifndef LATCH
#define LATCH 0
#endif
#ifndef ROUSES
#define ROUSES 0
#endif

#define UNSET 0
#define SLEEPING 1
#define SET 2

byte shares[WORKERS];
byte injected;
byte latch;
bit awaiting = LATCH;
byte rouses = ROUSES;

#define AWAITS (self == 0 && awaiting)
#define ROUSABLE (rouses > 0)

inline use_up_rouse() {
    rouses--
}

#ifndef LOOK_SKIPS_INJECTOR
#define SHARED_WORK (injected > 0)
#else
#define SHARED_WORK false
#endif

/* Two loads in the code. While the worker looks, neither can go from true to false, so one step at
 * the first of them misses all that they can miss. */
#if defined(LOOK_SKIPS_BROADCASTS)
#define OWN_WORK (AWAITS && latch == SET)
#elif defined(LOOK_SKIPS_LATCH)
#define OWN_WORK (shares[self] > 0)
#else
#define OWN_WORK (AWAITS && latch == SET || shares[self] > 0)
#endif

#include "protocol.pml"

inline find_work() {
    atomic {
        if
        :: AWAITS && latch == SET -> awaiting = 0
        :: shares[self] > 0 -> shares[self]--
        :: injected > 0 -> injected--
        fi;
        forget_jec()
    }
}

/* worker_wait_until. A search may miss anything, which stands for spinning being cut short, for
 * the probe's rate limit and for a stale hint; only the last look is relied on. */
active[WORKERS] proctype worker() {
    byte self = _pid;
    WORKER_LOCALS;
idle:
    start_looking();
    if
    :: find_work()
    :: get_sleepy();
        if
        :: find_work()
        :: atomic { AWAITS && latch == UNSET -> latch = SLEEPING } /* latch_fall_asleep */
            block();
            latch = (latch == SLEEPING -> UNSET : latch);
            goto idle
        :: !AWAITS -> block(); goto idle
        fi
    fi;
    stop_looking();
    if
    :: goto idle
    :: at_work--
    fi
}

active proctype broadcaster() {
    WAKER_LOCALS;
    byte left = BROADCASTS;
    do
    :: atomic { left > 0 -> left--; at_work++ }
        do
        :: atomic { target < WORKERS -> shares[target]++; target++ }
        :: atomic { target == WORKERS -> target = 0; break }
        od;
        do
        :: notify_worker_latch_is_set(target);
            if
            :: atomic { target < WORKERS - 1 -> target++ }
            :: atomic { target == WORKERS - 1 -> target = 0; at_work--; break }
            fi
        od
    od
}

active proctype injector() {
    WAKER_LOCALS;
    byte left = JOBS;
    do
    :: atomic { left > 0 -> left--; at_work++; injected++ }
        sleep_new_work();
        at_work--
    od
}

active proctype setter() {
    if
    :: atomic { awaiting && latch == SLEEPING -> latch = SET; at_work++ }
        notify_worker_latch_is_set(0);
        at_work--
    :: atomic { awaiting && latch == UNSET -> latch = SET }
    fi
}

#define NEGLECTS(worker) (worker < WORKERS && ASLEEP(worker) && \
    (shares[worker % WORKERS] > 0 || injected > 0 || (worker == 0 && awaiting && latch == SET)))
#define LOST_WAKEUP (NEGLECTS(0) || NEGLECTS(1) || NEGLECTS(2))

#include "rest.pml"
