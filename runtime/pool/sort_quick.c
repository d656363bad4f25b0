/* Quicksort, which gives way to heapsort where its pivots keep being bad. */
#include "runtime/pool/sort.h"

typedef struct quicksort {
    slice items;
    unsigned levels_left;
    bool follows_pivot; /* the element before `items` is settled, and none of them is less */
} quicksort;

static void swap_items(slice items, size_t a, size_t b) {
    swap_bytes(slice_at(items, a), slice_at(items, b), items.by->size);
}

static void sift_down(slice heap, size_t parent) {
    while (parent < heap.count / 2) {
        size_t child = 2 * parent + 1;
        if (child + 1 < heap.count)
            child += sort_less(heap.by, slice_at(heap, child), slice_at(heap, child + 1));
        if (!sort_less(heap.by, slice_at(heap, parent), slice_at(heap, child)))
            return;
        swap_items(heap, parent, child);
        parent = child;
    }
}

__attribute__((cold)) static void heapsort(slice heap) {
    for (size_t parent = heap.count / 2; parent-- > 0;)
        sift_down(heap, parent);
    while (--heap.count > 0) {
        swap_items(heap, 0, heap.count);
        sift_down(heap, 0);
    }
}

static char *median(const sorter *by, char *const three[3]) {
    bool ab = sort_less(by, three[0], three[1]), ac = sort_less(by, three[0], three[2]);
    bool bc = sort_less(by, three[1], three[2]);
    return three[(ab == ac) * (1 + (ab != bc))];
}

/* A median of medians, over more samples as the range grows. Their places are scrambled, so that
 * periodic input does not line up with them. */
static char *choose_pivot(slice items, uint32_t *scramble) {
    size_t third = items.count / 3;
    char *three[3];
    for (size_t i = 0; i < 3; i++) {
        bool deeper = items.count >= 64;
        size_t width = deeper ? items.count / 8 : 1;
        *scramble = *scramble * 1664525U + 1013904223U;
        size_t room = sort_min(third - width, UINT32_MAX);
        size_t begin = i * third + (size_t)((uint64_t)*scramble * room >> 32);
        three[i] = deeper ? choose_pivot(slice_part(items, begin, begin + width), scramble)
                          : slice_at(items, begin);
    }
    return median(items.by, three);
}

/* An element equal to the pivot before the range is one of its least. Gathering its equals settles
 * them all, so k distinct keys cost n log k. */
static bool repeats_pivot(const quicksort *job, const char *item) {
    return job->follows_pivot &&
           !sort_less(job->items.by, job->items.base - job->items.by->size, item);
}

static int run_quicksort(void *arg) {
    const quicksort *job = arg;
    slice items = job->items;
    if (items.count < 2)
        return 0;
    if (job->levels_left == 0) {
        heapsort(items);
        return 0;
    }
    uint32_t scramble = (uint32_t)items.count * 2654435761U;
    bool small = items.count <= SORT_SMALL;
    char *pivot = small ? slice_at(items, items.count / 2) : choose_pivot(items, &scramble);
    bool repeated = repeats_pivot(job, pivot);
    if (small && !repeated) {
        sort_small(items);
        return 0;
    }
    swap_bytes(items.base, pivot, items.by->size);
    size_t place = sort_partition(slice_part(items, 1, items.count), items.base, repeated);
    swap_items(items, 0, place);
    quicksort left = {slice_part(items, 0, place), job->levels_left - 1, job->follows_pivot};
    quicksort right = {slice_part(items, place + 1, items.count), job->levels_left - 1, true};
    if (repeated)
        return run_quicksort(&right);
    return rouse_join(run_quicksort, &left, run_quicksort, &right);
}

void sort_quick(slice items) {
    unsigned bits = 64 - (unsigned)__builtin_clzll(items.count | 1);
    run_quicksort(&(quicksort){items, 2 * bits, false});
}
