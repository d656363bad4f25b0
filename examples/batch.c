/* A batch job whose workers each keep totals of their own, which a broadcast gathers at the end.
 *
 * It follows the Collatz chain of every number up to a limit: halve an even number, or triple an
 * odd one and add one, until 1 is reached.
 *
 *     batch 1000000
 */
#include <inttypes.h>
#include <rouse/rouse.h>
#include <stdio.h>
#include <stdlib.h>

/* Chains from up to here stay within 64 bits. */
#define MAX_LIMIT 1000000000

typedef struct totals {
    uint64_t numbers, steps;
    uint64_t longest, longest_from;
} totals;

/* Ranges run only on the pool's workers, so these need no lock and share no cache line. */
static _Thread_local totals own;

static void add(totals *sum, totals part) {
    sum->numbers += part.numbers;
    sum->steps += part.steps;
    /* Ties go to the lowest number, so the answer is the same whichever worker found it. */
    bool tied = part.longest == sum->longest && part.longest_from < sum->longest_from;
    if (part.numbers > 0 && (sum->longest_from == 0 || part.longest > sum->longest || tied)) {
        sum->longest = part.longest;
        sum->longest_from = part.longest_from;
    }
}

static int follow_chains(void *arg, size_t begin, size_t end) {
    (void)arg;
    for (size_t start = begin; start < end; start++) {
        uint64_t steps = 0;
        for (uint64_t number = start; number != 1; steps++)
            number = number % 2 == 0 ? number / 2 : 3 * number + 1;
        add(&own, (totals){1, steps, steps, start});
    }
    return 0;
}

/* Runs once on each worker. Clearing the totals leaves the pool ready for another batch. */
static int hand_in(void *arg, unsigned index, unsigned threads) {
    totals *slots = arg;
    (void)threads;
    slots[index] = own;
    own = (totals){0};
    return 0;
}

int main(int argc, char **argv) {
    char *end = "";
    long long limit = argc > 1 ? strtoll(argv[1], &end, 10) : 1000000;
    if (argc > 2 || *end != '\0' || limit < 1 || limit > MAX_LIMIT) {
        fprintf(stderr, "usage: batch [LIMIT], where LIMIT is from 1 to %d\n", MAX_LIMIT);
        return 2;
    }

    static totals slots[ROUSE_MAX_THREADS];
    rouse_pool_config config = ROUSE_POOL_CONFIG_INIT;
    config.name = "batch";
    rouse_pool *pool;
    if (rouse_pool_create(&pool, &config) != 0 ||
        rouse_for(pool, 1, (size_t)limit + 1, follow_chains, NULL) != 0 ||
        rouse_broadcast(pool, hand_in, slots, NULL) != 0) {
        fprintf(stderr, "batch: %s\n", rouse_last_error());
        return 1;
    }

    totals all = {0};
    for (unsigned i = 0; i < rouse_pool_threads(pool); i++) {
        printf("worker %u: %" PRIu64 " numbers\n", i, slots[i].numbers);
        add(&all, slots[i]);
    }
    printf("%" PRIu64 " numbers took %" PRIu64 " steps; the longest chain is %" PRIu64
           " steps, from %" PRIu64 "\n",
           all.numbers, all.steps, all.longest, all.longest_from);
    return rouse_pool_destroy(pool) != 0;
}
