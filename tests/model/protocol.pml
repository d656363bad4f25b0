/* The sleep protocol that both models share: runtime/sched/{sleep,wake}.c and driver/park.c, with
 * the same names. Each access to shared memory is one step. The code fences between these, so they
 * are sequentially consistent here.
 *
 * The includer defines WORKERS and these:
 *     OWN_WORK      whether the last look finds anything addressed to worker `self`
 *     SHARED_WORK   look_for_shared_work
 *     ROUSABLE      whether a driver may end a park, and use_up_rouse() */

#define EMPTY 0
#define PARKED 1
#define NOTIFIED 2

/* The pool's counters, which are one word. The JEC is only ever compared with the value that a
 * worker saw as it got sleepy, so a bit for each worker stands for it exactly. */
short searching;
byte sleeping;
byte jec_unchanged;

bit is_blocked[WORKERS];
byte parker[WORKERS];

/* For the check alone. A thread is at rest when it is parked, inside a job that never ends, or
 * outside the runtime. */
byte parked_workers;
byte at_work = WORKERS;

#define BIT(worker) (1 << (worker))
#define ASLEEP(worker) (parked_workers & BIT(worker))

#ifdef UNSIGNED_SEARCHERS
#define NEED_WAKE(searchers) (sleeping > 0 && searchers == 0)
#else
#define NEED_WAKE(searchers) (sleeping > 0 && searchers <= 0)
#endif

/* Every process has these. They are zeroed after use, so that dead values make no new states. */
#define WAKER_LOCALS byte target
#define WORKER_LOCALS WAKER_LOCALS; bit counted, saw

inline driver_unpark(worker) {
    atomic {
        parker[worker] = NOTIFIED;
        at_work = at_work + (ASLEEP(worker) != 0);
        parked_workers = parked_workers & ~BIT(worker)
    }
}

inline driver_park() {
    if
    :: atomic { parker[self] == NOTIFIED -> parker[self] = EMPTY }
    :: atomic {
            parker[self] == EMPTY ->
            parker[self] = PARKED;
            parked_workers = parked_workers | BIT(self);
            at_work--
        }
        if
        :: atomic { parker[self] == NOTIFIED -> parker[self] = EMPTY }
        :: atomic {
                parker[self] == PARKED && ROUSABLE ->
                use_up_rouse();
                parker[self] = EMPTY;
                parked_workers = parked_workers & ~BIT(self);
                at_work++
            }
        fi
    fi
}

/* The caller has cleared is_blocked. */
inline wake(worker) {
    atomic { searching++; sleeping-- }
    driver_unpark(worker)
}

/* The code loads before it swaps. A swap that then finds the flag clear does nothing, as if the
 * load had come at that moment, so the pair is one step. The same goes for wake_any. */
inline notify_worker_latch_is_set(worker) {
    if
    :: atomic { is_blocked[worker] -> is_blocked[worker] = 0 } wake(worker)
    :: !is_blocked[worker]
    fi
}

inline wake_any() {
    do
    :: atomic { is_blocked[target] -> is_blocked[target] = 0 } wake(target); break
    :: atomic { !is_blocked[target] && target < WORKERS - 1 -> target++ }
    :: !is_blocked[target] && target == WORKERS - 1 -> break
    od;
    target = 0
}

inline sleep_new_work() {
    if
    :: atomic { NEED_WAKE(searching) -> jec_unchanged = 0 } wake_any()
    :: atomic { !NEED_WAKE(searching) -> jec_unchanged = 0 }
    fi
}

inline start_looking() {
    if
    :: !counted && sleeping > 0 -> atomic { counted = 1; searching++ }
    :: else
    fi
}

#ifndef NO_HANDOVER
#define LAST_SEARCHER (counted && NEED_WAKE(searching - 1))
#else
#define LAST_SEARCHER false
#endif

inline stop_looking() {
    if
    :: atomic { LAST_SEARCHER -> searching--; counted = 0 }
        if
        :: SHARED_WORK -> sleep_new_work()
        :: else
        fi
    :: atomic { !LAST_SEARCHER -> searching = searching - counted; counted = 0 }
    fi
}

inline get_sleepy() {
    jec_unchanged = jec_unchanged | BIT(self)
}

/* A worker that finds work, or falls asleep, no longer cares what the JEC was. */
inline forget_jec() {
    jec_unchanged = jec_unchanged & ~BIT(self)
}

#ifndef ROUSED_STAYS_COUNTED
#define UNCOUNT_SLEEPER(as_searcher) sleeping--
#else
#define UNCOUNT_SLEEPER(as_searcher) sleeping = sleeping - as_searcher
#endif

inline leave_sleepers(as_searcher) {
    if
    :: atomic { is_blocked[self] -> is_blocked[self] = 0; counted = as_searcher }
        atomic { searching = searching + as_searcher; UNCOUNT_SLEEPER(as_searcher) }
    :: atomic { !is_blocked[self] -> counted = 1 }
    fi
}

inline last_look() {
    saw = OWN_WORK;
    saw = saw || SHARED_WORK
}

inline block() {
    if
    :: !(jec_unchanged & BIT(self))
    :: atomic { /* join_sleepers */
            jec_unchanged & BIT(self) ->
            forget_jec();
            searching = searching - counted;
            sleeping++;
            counted = 0
        }
#ifndef NO_FENCE
        is_blocked[self] = 1;
        last_look();
#else
        last_look();
        is_blocked[self] = 1;
#endif
        if
        :: atomic { saw -> saw = 0 } leave_sleepers(1)
        :: else -> driver_park(); leave_sleepers(0)
        fi
    fi
}
