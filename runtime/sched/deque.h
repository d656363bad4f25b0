/* The split deque. Its owner pushes and pops the private part with plain loads and stores; thieves
 * take from the public part. PROTOCOL.md explains why no job is lost or run twice.
 *
 *     top           split           bottom
 *      | public ...   | private ...   |
 *
 * Indices are 32 bits and wrap around. */
#ifndef ROUSE_SCHED_DEQUE_H
#define ROUSE_SCHED_DEQUE_H

#include "runtime/base/fence.h"
#include "runtime/base/lock.h"
#include "runtime/sched/job.h"

#include <stdalign.h>

/* The word holds split in its upper half, and the number of public jobs below these flags. */
#define DEQUE_ASKED (1u << 31) /* a thief needs the word to stay as it is, or an answer */
#define DEQUE_PRIVATE                                                                          \
    (1u << 30)                 /* there may be private jobs; it may be set when there are none \
                                */
#define DEQUE_ALONE (1u << 29) /* there are no thieves, so everything stays private */
#define DEQUE_COUNT (DEQUE_ALONE - 1)

#define DEQUE_BATCH 64 /* the most that one steal takes */

typedef job *_Atomic deque_slot;

typedef struct deque_array {
    struct deque_array *outgrown; /* a slow thief may still read it, so it lasts as long */
    uint32_t mask;
    deque_slot slots[];
} deque_array;

typedef struct deque {
    /* The owner's. A thief reads bottom only to force the split. */
    alignas(64) _Atomic uint32_t bottom;
    uint32_t limit; /* no push at this index before a look at top */
    uint32_t mask;
    bool large; /* it has held many jobs since it was last trimmed */
    deque_slot *slots;

    /* Shared. The word changes only by compare-and-swap. */
    alignas(64) _Atomic uint64_t word;
    deque_array *_Atomic array;
    atomic_bool asking;     /* only the thief that holds this may set ASKED */
    atomic_bool all_public; /* there is no process fence, so nothing may stay private */
    atomic_bool no_batches; /* it may hold isolated jobs, which must not change deques */
} deque;

int deque_init(deque *jobs, bool alone, bool has_process_fence);
void deque_destroy(deque *jobs);

static inline uint32_t deque_split(uint64_t word) {
    return (uint32_t)(word >> 32);
}

static inline uint32_t deque_top(uint64_t word) {
    return deque_split(word) - (uint32_t)(word & DEQUE_COUNT);
}

/* From here to deque_trim, for the owner only. Its relaxed loads need no partner: it wrote
 * `bottom` itself, and it acts on a stale word only by a compare-and-swap or as process_fence
 * allows. */

static inline uint32_t deque_bottom(const deque *jobs) {
    return atomic_load_explicit(&jobs->bottom, memory_order_relaxed);
}

static inline uint64_t deque_word(const deque *jobs) {
    return atomic_load_explicit(&jobs->word, memory_order_relaxed);
}

static inline uint32_t deque_length(const deque *jobs) {
    return deque_bottom(jobs) - deque_top(deque_word(jobs));
}

static inline bool deque_is_empty(const deque *jobs) {
    uint64_t word = deque_word(jobs);
    return unlikely(deque_bottom(jobs) == deque_split(word)) && !(word & DEQUE_COUNT);
}

bool deque_make_room(deque *jobs);

/* Whether a push may follow. False only if the deque is full and there is no memory. */
static inline bool deque_has_room(deque *jobs) {
    return likely(deque_bottom(jobs) != jobs->limit) || deque_make_room(jobs);
}

/* Returns true if the caller must now call deque_publish and look for sleepers. */
static inline bool deque_push_at(deque *jobs, uint32_t bottom, job *item) {
    atomic_store_explicit(&jobs->slots[bottom & jobs->mask], item, memory_order_relaxed);
    /* The job before bottom; pairs with the load of bottom in force_split. */
    atomic_store_explicit(&jobs->bottom, bottom + 1, memory_order_release);
    compiler_fence(); /* Bottom before the word; pairs with process_fence in force_split. */
    /* One comparison for: not ASKED, PRIVATE, and something public or no thieves. */
    return (int32_t)deque_word(jobs) <= (int32_t)DEQUE_PRIVATE;
}

static inline bool deque_push(deque *jobs, job *item) {
    return deque_push_at(jobs, deque_bottom(jobs), item);
}

/* Makes every job public. Ends with an atomic swap. */
void deque_publish(deque *jobs);

/* Moves bottom down. If it returns true *item is the caller's, and otherwise deque_pop_contended
 * must follow. */
static inline bool deque_pop_private(deque *jobs, job **item) {
    uint32_t bottom = deque_bottom(jobs) - 1;
    *item = atomic_load_explicit(&jobs->slots[bottom & jobs->mask], memory_order_relaxed);
    /* Earlier pushes before bottom; pairs with the load of bottom in force_split. */
    atomic_store_explicit(&jobs->bottom, bottom, memory_order_release);
    compiler_fence(); /* Bottom before the word; pairs with process_fence in force_split. */
    uint64_t word = deque_word(jobs);
    return (int32_t)((bottom - deque_split(word)) | (uint32_t)word) >= 0;
}

/* Returns NULL if thieves took everything. Sets *published if it answered a thief with jobs. */
job *deque_pop_contended(deque *jobs, bool *published);

/* For an empty deque: clears PRIVATE, so that thieves may sleep. */
void deque_settle(deque *jobs);
/* For an empty deque: gives the memory of a burst back to the system. */
void deque_trim(deque *jobs);

/* For any thread. Nobody sleeps while this holds for another worker's deque. */
static inline bool deque_shows_work(const deque *jobs) {
    return (atomic_load(&jobs->word) & (DEQUE_PRIVATE | DEQUE_COUNT)) != 0;
}

typedef struct deque_loot {
    unsigned count;
    bool published; /* the thief made jobs public, so it must look for sleepers */
    job *jobs[DEQUE_BATCH];
} deque_loot;

/* Takes the oldest job, or up to `most` from a long deque. */
trace_outcome deque_steal(deque *jobs, unsigned thief, unsigned most, deque_loot *loot);

#endif
