#include "runtime/sched/deque.h"

#include "runtime/base/fault.h"
#include "trace/record/ticks.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define FIRST_CAPACITY 256u
#define LARGE_CAPACITY (1u << 18)
#define MAX_CAPACITY (1u << 28)
#define PUBLIC_AT_ONCE 2 /* pending jobs that are public before pushes may be private */
#define PATIENCE_NS 400  /* a job that its owner takes back sooner is cheaper than its theft */
#define PLENTY 4         /* of public jobs, which shows that the owner is not keeping up */
#define ANSWER_US 2      /* how long a thief waits for the owner before it forces the split */

static uint64_t make_word(uint32_t top, uint32_t split, uint32_t flags) {
    return (uint64_t)split << 32 | (split - top) | flags;
}

static bool swap_word(deque *jobs, uint64_t *expected, uint64_t desired) {
    return atomic_compare_exchange_strong(&jobs->word, expected, desired);
}

/* Slots are relaxed: the word, or bottom, orders them. */
static job *slot_at(const deque_array *array, uint32_t index) {
    return atomic_load_explicit(&array->slots[index & array->mask], memory_order_relaxed);
}

static bool grow(deque *jobs, uint32_t top, uint32_t capacity) {
    deque_array *old = jobs->array;
    deque_array *array = malloc(sizeof *array + capacity * sizeof(deque_slot));
    if (!array)
        return false;
    array->outgrown = old;
    array->mask = capacity - 1;
    for (uint32_t i = top; old && i != deque_bottom(jobs); i++)
        atomic_init(&array->slots[i & array->mask], slot_at(old, i));
    jobs->slots = array->slots;
    jobs->mask = array->mask;
    jobs->array = array;
    return true;
}

int deque_init(deque *jobs, bool alone, bool has_process_fence) {
    atomic_init(&jobs->word, alone ? DEQUE_PRIVATE | DEQUE_ALONE : 0);
    atomic_init(&jobs->all_public, !has_process_fence);
    jobs->limit = FIRST_CAPACITY;
    return grow(jobs, 0, FIRST_CAPACITY) ? 0 : -ENOMEM;
}

void deque_destroy(deque *jobs) {
    for (deque_array *array = jobs->array, *next; array; array = next) {
        next = array->outgrown;
        free(array);
    }
}

__attribute__((cold, noinline)) bool deque_make_room(deque *jobs) {
    uint32_t top = deque_top(atomic_load(&jobs->word));
    uint32_t capacity = jobs->mask + 1;
    uint32_t length = deque_bottom(jobs) - top;
    if (length == capacity && (capacity == MAX_CAPACITY || !grow(jobs, top, capacity * 2)))
        return false;
    jobs->limit = top + jobs->mask + 1;
    jobs->large = jobs->mask >= LARGE_CAPACITY;
    return true;
}

void deque_trim(deque *jobs) {
    if (!jobs->large)
        return;
    /* A slow thief may now read zeros, but its claim fails, since top has moved. */
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    for (deque_array *array = jobs->array; array->mask >= LARGE_CAPACITY; array = array->outgrown) {
        size_t skipped = -(uintptr_t)array->slots % page;
        size_t size = (array->mask * sizeof(deque_slot) - skipped) / page * page;
        madvise((char *)array->slots + skipped, size, MADV_DONTNEED);
    }
    jobs->large = false;
    jobs->limit = deque_bottom(jobs) + LARGE_CAPACITY;
}

void deque_publish(deque *jobs) {
    uint32_t bottom = deque_bottom(jobs);
    uint64_t word = deque_word(jobs), desired;
    do {
        uint32_t top = deque_top(word);
        bool enough = bottom - top >= PUBLIC_AT_ONCE && !jobs->all_public;
        desired = make_word(top, bottom, enough ? DEQUE_PRIVATE : 0);
    } while (!swap_word(jobs, &word, desired));
}

job *deque_pop_contended(deque *jobs, bool *published) {
    uint32_t bottom = deque_bottom(jobs);
    job *item = slot_at(jobs->array, bottom);
    for (uint64_t word = atomic_load(&jobs->word);;) {
        uint32_t top = deque_top(word), split = deque_split(word);
        if ((int32_t)(bottom - split) >= 0) {
            /* Ours is private. Answer the thief with everything below it. */
            if (!(word & DEQUE_ASKED))
                return item;
            if (swap_word(jobs, &word, make_word(top, bottom, 0))) {
                *published = bottom != split;
                return item;
            }
        } else if ((int32_t)(bottom - top) > 0) {
            if (swap_word(jobs, &word, make_word(top, bottom, 0)))
                return item;
        } else if (top == split || swap_word(jobs, &word, make_word(split, split, 0))) {
            /* The last job is taken as a thief would take it. So the job at top never changes
             * unless top does, and a thief's stale claim fails without a version tag. */
            atomic_store_explicit(&jobs->bottom, bottom + 1, memory_order_release);
            return top == split ? NULL : item;
        }
    }
}

void deque_settle(deque *jobs) {
    uint64_t word = deque_word(jobs);
    while ((word & (DEQUE_PRIVATE | DEQUE_ALONE)) == DEQUE_PRIVATE &&
           !swap_word(jobs, &word, word & ~(uint64_t)(DEQUE_PRIVATE | DEQUE_ASKED))) {
    }
}

/* Both kinds of asking end with a swap of the unchanged word. Every change by the owner clears
 * ASKED, and only the holder of `asking` sets it, so an unchanged word means that nothing happened.
 */
static bool start_asking(deque *jobs, uint64_t *word) {
    if (atomic_load(&jobs->asking) || atomic_exchange(&jobs->asking, true))
        return false;
    if (swap_word(jobs, word, *word | DEQUE_ASKED)) {
        *word |= DEQUE_ASKED;
        return true;
    }
    jobs->asking = false;
    return false;
}

static bool owner_answers(const deque *jobs, uint64_t asked) {
    uint64_t until = ticks_now() + ANSWER_US * ticks.per_us;
    while (atomic_load(&jobs->word) == asked) {
        if (ticks_now() >= until)
            return false;
        cpu_relax();
    }
    return true;
}

/* Returns true if this thief made jobs public. */
static bool force_split(deque *jobs, unsigned thief, uint64_t word) {
    if (!start_asking(jobs, &word))
        return false;
    bool published = false;
    if (!owner_answers(jobs, word)) {
        /* After this, either we see the owner's bottom or the owner sees ASKED. */
        if (!process_fence())
            jobs->all_public = true;
        uint32_t bottom = atomic_load(&jobs->bottom), split = deque_split(word);
        pause_point(ROUSE_POINT_FORCE, thief);
        bool any = (int32_t)(bottom - split) > 0;
        published = swap_word(jobs, &word, make_word(split, any ? bottom : split, 0)) && any;
    }
    jobs->asking = false;
    return published;
}

static bool claim(deque *jobs, unsigned thief, uint64_t *word, unsigned count, uint64_t cleared,
                  deque_loot *loot) {
    const deque_array *array = jobs->array;
    for (unsigned i = 0; i < count; i++)
        loot->jobs[i] = slot_at(array, deque_top(*word) + i);
    pause_point(ROUSE_POINT_STEAL, thief);
    loot->count = count;
    return swap_word(jobs, word, (*word - count) & ~cleared);
}

/* Slots above top can be popped and pushed again, so a batch needs ASKED to vouch for them. */
static bool claim_batch(deque *jobs, unsigned thief, uint64_t word, unsigned count,
                        deque_loot *loot) {
    if (!start_asking(jobs, &word))
        return false;
    bool claimed = claim(jobs, thief, &word, jobs->no_batches ? 1 : count, DEQUE_ASKED, loot);
    jobs->asking = false;
    return claimed;
}

/* Returns false if the oldest job has gone meanwhile. */
static bool oldest_job_lingers(const deque *jobs, uint64_t *word) {
    uint32_t top = deque_top(*word);
    uint64_t until = ticks_now() + PATIENCE_NS * ticks.per_us / 1000;
    while (ticks_now() < until)
        cpu_relax();
    *word = atomic_load(&jobs->word);
    return deque_top(*word) == top;
}

trace_outcome deque_steal(deque *jobs, unsigned thief, unsigned most, deque_loot *loot) {
    uint64_t word = atomic_load(&jobs->word);
    loot->published = false;
    if ((word & (DEQUE_PRIVATE | DEQUE_COUNT)) == DEQUE_PRIVATE) {
        loot->published = force_split(jobs, thief, word);
        word = atomic_load(&jobs->word);
    }
    unsigned count = word & DEQUE_COUNT;
    if (count > 0 && count < PLENTY && !oldest_job_lingers(jobs, &word))
        return OUTCOME_RETRY;
    if (count == 0)
        return word & DEQUE_PRIVATE ? OUTCOME_RETRY : OUTCOME_EMPTY;
    /* A deque this long holds spawns, not the halves of nested joins. */
    if (count >= DEQUE_BATCH && most > 1 &&
        claim_batch(jobs, thief, word, count / 2 < most ? count / 2 : most, loot))
        return OUTCOME_FOUND;
    /* This leaves ASKED alone: another thief may be forcing, and the owner has yet to answer. */
    return claim(jobs, thief, &word, 1, 0, loot) ? OUTCOME_FOUND : OUTCOME_RETRY;
}
