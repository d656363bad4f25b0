/* Sorts a few elements: a sorting network orders their indices, and then each is swapped into
 * place. */
#include "runtime/pool/sort.h"

#include <pthread.h>

#define MAX_STEPS (SORT_SMALL * 6)

typedef struct network {
    uint8_t length;
    uint8_t steps[MAX_STEPS][2];
} network;

static network networks[SORT_SMALL + 1];
static pthread_once_t networks_built = PTHREAD_ONCE_INIT;

/* Batcher's odd-even merge sort. Steps that follow each other seldom share an element, so the
 * processor overlaps them. */
static void build_network(network *built, unsigned count) {
    for (unsigned run = 1; run < count; run *= 2)
        for (unsigned gap = run; gap > 0; gap /= 2)
            for (unsigned low = 0; low + gap < count; low++) {
                bool same_merge = low / (2 * run) == (low + gap) / (2 * run);
                if (same_merge && (low & gap) == gap % run) {
                    built->steps[built->length][0] = (uint8_t)low;
                    built->steps[built->length++][1] = (uint8_t)(low + gap);
                }
            }
}

static void build_networks(void) {
    for (unsigned count = 0; count <= SORT_SMALL; count++)
        build_network(&networks[count], count);
}

SORT_KERNEL void sort_with(const network *chosen, slice items, size_t size) {
    /* Elements go by their first place: which belongs at i, which is at i, and where i is. */
    uint32_t wanted[SORT_SMALL], occupant[SORT_SMALL], place[SORT_SMALL];
    for (uint32_t i = 0; i < SORT_SMALL; i++)
        wanted[i] = occupant[i] = place[i] = i;
    const sorter by = *items.by;
    for (unsigned i = 0, length = chosen->length; i < length; i++) {
        uint32_t *low = &wanted[chosen->steps[i][0]], *high = &wanted[chosen->steps[i][1]];
        uint32_t mask =
            -(uint32_t)sort_less(&by, items.base + *high * size, items.base + *low * size);
        uint32_t change = (*low ^ *high) & mask;
        *low ^= change;
        *high ^= change;
    }
    for (size_t i = 0; i + 1 < items.count; i++) {
        uint32_t from = place[wanted[i]];
        swap_bytes(items.base + i * size, items.base + from * size, size);
        occupant[from] = occupant[i];
        place[occupant[i]] = from;
    }
}

void sort_small(slice items) {
    pthread_once(&networks_built, build_networks);
    SORT_SPECIALISE(items.by->size, sort_with, &networks[items.count], items);
}
