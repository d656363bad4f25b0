/* The split deque of runtime/sched/deque.{h,c} together with the sleep protocol. No job is taken
 * twice or lost, and whenever every thread has come to rest, no thief is parked while a job waits.
 *
 * The owner may stop for ever between any two operations, as it does inside a long job. Its stores
 * to `bottom` wait in a buffer until it completes a swap or a thief calls membarrier, so its later
 * loads overtake them. Its stores to slots show at once, which is the worse case.
 *
 *     WORKERS   thieves; a stolen job either ends or holds its thief for ever
 *     PUSHES    by the owner
 *     POPS      by the owner; 0 is an owner that never pops
 *     SLEEP     0 for thieves that never rest, which leaves room for more operations
 * check.sh lists the sizes that are checked, and the weakenings that must each break it. */

#define PUBLIC_AT_ONCE 2
#define BATCH_FROM 2 /* DEQUE_BATCH, scaled down; a batch is two jobs */

/* The word. */
#define ASKED 128
#define PRIVATE 64
#define WORD(top, split, flags) ((top) | (split) << 3 | (flags))
#define TOP(w) ((w) & 7)
#define SPLIT(w) ((w) >> 3 & 7)
#define COUNT(w) (SPLIT(w) - TOP(w))

byte word;
byte bottom;                               /* as memory has it */
chan buffered = [PUSHES + 2 * POPS] of { byte }; /* the owner's later stores to it */
byte slots[PUSHES];
bit asking;

byte pending; /* for the check alone: a bit for each job that is pushed and not taken */

#ifndef LOOK_SKIPS_PRIVATE
#define SHARED_WORK (COUNT(word) > 0 || (word & PRIVATE) != 0)
#else
#define SHARED_WORK (COUNT(word) > 0)
#endif
#define OWN_WORK false
#define ROUSABLE false

inline use_up_rouse() {
    skip
}

#include "protocol.pml"

inline announce() {
#if SLEEP
    sleep_new_work()
#else
    skip
#endif
}

#define TAKEN_TWICE(job) (!(pending & (job)))

inline take(job) {
    taken_twice = TAKEN_TWICE(job);
    assert(!taken_twice);
    pending = pending & ~(job)
}

inline drain() {
    do
    :: nempty(buffered) -> buffered ? bottom
    :: empty(buffered) -> break
    od
}

/* The owner's. Failed swaps change nothing, so each loop of them is the one step that succeeds. */

inline store_bottom(value) {
    own_bottom = value;
    buffered ! own_bottom
}

inline owner_swaps(desired) {
    drain();
    word = desired
}

#ifndef PUSH_IGNORES_ASKED
#define STAYS_PRIVATE (word & PRIVATE && !(word & ASKED) && COUNT(word) > 0)
#else
#define STAYS_PRIVATE (word & PRIVATE)
#endif

inline deque_push() {
    atomic {
        slots[own_bottom] = BIT(pushes);
        pending = pending | BIT(pushes);
        pushes++;
        store_bottom(own_bottom + 1)
    }
    if
    :: STAYS_PRIVATE
    :: !STAYS_PRIVATE -> /* deque_publish */
        atomic {
            owner_swaps(WORD(TOP(word), own_bottom,
                             (own_bottom - TOP(word) >= PUBLIC_AT_ONCE -> PRIVATE : 0)))
        }
        announce()
    fi
}

/* deque_pop_private, whose load decides as deque_pop_contended's first case does, and the rest. */
inline worker_pop() {
    atomic { store_bottom(own_bottom - 1) }
    if
    :: atomic { own_bottom >= SPLIT(word) && !(word & ASKED) -> take(slots[own_bottom]) }
    :: atomic {
            own_bottom >= SPLIT(word) && word & ASKED ->
            saw = own_bottom != SPLIT(word);
            owner_swaps(WORD(TOP(word), own_bottom, 0));
            take(slots[own_bottom])
        }
        if
        :: saw -> saw = 0; announce()
        :: else
        fi
    :: atomic {
            own_bottom < SPLIT(word) && own_bottom > TOP(word) ->
            owner_swaps(WORD(TOP(word), own_bottom, 0));
            take(slots[own_bottom])
        }
    :: atomic {
            own_bottom < SPLIT(word) && own_bottom == TOP(word) ->
            take(slots[own_bottom]);
#ifndef LAST_POP_KEEPS_TOP
            owner_swaps(WORD(SPLIT(word), SPLIT(word), 0));
            store_bottom(own_bottom + 1)
#else
            owner_swaps(WORD(own_bottom, own_bottom, 0))
#endif
        }
    :: atomic { own_bottom < TOP(word) -> store_bottom(own_bottom + 1) }
    fi
}

/* A thief's. */

#ifndef ASKERS_SHARE
#define MAY_ASK (!asking)
#else
#define MAY_ASK true
#endif

/* Sets `saw` if it succeeded. */
inline start_asking() {
    if
    :: atomic { MAY_ASK -> asking = 1 }
        if
        :: atomic { word == seen -> word = word | ASKED; seen = word; saw = 1 }
        :: word != seen -> asking = 0
        fi
    :: !MAY_ASK
    fi
}

/* Waiting for the owner's answer is left out: an answer makes the swap fail, to the same effect. */
inline force_split() {
    start_asking();
    if
    :: saw ->
#ifndef NO_MEMBARRIER
        atomic { drain() }
#endif
        atomic { /* any of the buffered stores may have arrived by now */
            do
            :: nempty(buffered) -> buffered ? bottom
            :: break
            od;
            first = (bottom > SPLIT(seen) -> bottom : SPLIT(seen))
        }
        d_step {
            published = word == seen && first > SPLIT(seen);
            word = (word == seen -> WORD(SPLIT(seen), first, 0) : word);
            first = 0; seen = 0; saw = 0
        }
        asking = 0
    :: else
    fi
}

/* Sets `found` if it succeeded. */
inline claim(count, cleared) {
    first = slots[TOP(seen)];
    if
    :: count == 2 -> second = slots[TOP(seen) + 1]
    :: else
    fi;
    d_step {
        if
        :: word == seen ->
            word = (word + count) & ~(cleared);
            take(first);
            if
            :: count == 2 -> take(second)
            :: else
            fi;
            found = 1
        :: else
        fi;
        first = 0; second = 0; seen = 0
    }
}

inline deque_steal() {
    seen = word;
    if
    :: seen & PRIVATE && COUNT(seen) == 0 -> force_split(); seen = word
    :: else
    fi;
    if
    :: COUNT(seen) == 0 -> seen = 0
    :: COUNT(seen) > 0 -> claim(1, 0)
    :: COUNT(seen) >= BATCH_FROM ->
#ifndef BATCH_UNASKED
        start_asking();
        if
        :: saw -> saw = 0; claim(2, ASKED); asking = 0
        :: else -> seen = 0
        fi
#else
        claim(2, 0)
#endif
    fi;
    if
    :: published -> published = 0; announce()
    :: else
    fi
}

/* As in sleep.pml, a search may miss anything. */
active[WORKERS] proctype thief() {
    byte self = _pid;
    WORKER_LOCALS;
    byte seen, first, second;
    bit found, published, taken_twice;
#if SLEEP
idle:
    start_looking();
    do
    :: SHARED_WORK ->
        deque_steal();
        if
        :: found -> found = 0; break
        :: else
        fi
    :: get_sleepy(); block(); start_looking()
    od;
    stop_looking();
    if
    :: goto idle
    :: at_work--
    fi
#else
    do
    :: deque_steal(); found = 0
    od
#endif
}

active proctype owner() {
    WAKER_LOCALS;
    byte own_bottom, pushes, pops;
    bit saw, taken_twice, job_lost;
    do
    :: atomic { pushes < PUSHES -> at_work++ } deque_push(); at_work--
    :: atomic { pops < POPS && own_bottom > TOP(word) -> pops++; at_work++ } worker_pop(); at_work--
    :: atomic { /* pop_local finds the deque empty, and calls deque_settle */
            POPS > 0 && own_bottom == TOP(word) ->
            job_lost = pending != 0;
            assert(!job_lost);
            if
            :: word & PRIVATE -> owner_swaps(word & ~(PRIVATE | ASKED))
            :: else
            fi
        }
    od
}

#define LOST_WAKEUP (pending && parked_workers)

#include "rest.pml"
