/* The sort's single passes over a range: exchanging, reversing, and measuring a run. */
#include "runtime/pool/sort.h"

#include <stdatomic.h>

/* Moving fewer bytes than this is not worth a steal. */
#define MIN_PARALLEL_BYTES 65536

typedef struct pass {
    void (*visit)(void *arg, size_t begin, size_t end);
    void *arg;
    size_t begin, end, grain;
} pass;

static int run_pass(void *arg) {
    pass left = *(pass *)arg, right = left;
    if (left.end - left.begin <= left.grain) {
        left.visit(left.arg, left.begin, left.end);
        return 0;
    }
    left.end = right.begin = left.begin + (left.end - left.begin) / 2;
    return rouse_join(run_pass, &left, run_pass, &right);
}

static void exchange_bytes(void *arg, size_t begin, size_t end) {
    char **sides = arg;
    swap_bytes(sides[0] + begin, sides[1] + begin, end - begin);
}

void sort_exchange(slice items, char *other) {
    char *sides[] = {items.base, other};
    run_pass(&(pass){exchange_bytes, sides, 0, items.count * items.by->size, MIN_PARALLEL_BYTES});
}

SORT_KERNEL void swap_mirrored(char *low, char *high, size_t pairs, size_t size) {
    for (size_t i = 0; i < pairs; i++)
        swap_bytes(low + i * size, high - i * size, size);
}

static void reverse_pairs(void *arg, size_t begin, size_t end) {
    slice items = *(slice *)arg;
    SORT_SPECIALISE(items.by->size, swap_mirrored, slice_at(items, begin),
                    slice_at(items, items.count - 1 - begin), end - begin);
}

void sort_reverse(slice items) {
    run_pass(&(pass){reverse_pairs, &items, 0, items.count / 2, SORT_MIN_PASS});
}

typedef struct run_search {
    slice items;
    bool falling;
    _Atomic size_t length; /* the lowest break found so far */
} run_search;

static void find_break(void *arg, size_t begin, size_t end) {
    run_search *search = arg;
    size_t known = search->length;
    if (begin >= known)
        return;
    const sorter by = *search->items.by;
    const char *here = slice_at(search->items, begin), *previous = here - by.size;
    const char *high = search->falling ? previous : here, *low = search->falling ? here : previous;
#pragma GCC unroll 4
    for (; begin < end; begin++) {
        if (sort_less(&by, high, low))
            break;
        high += by.size;
        low += by.size;
    }
    while (begin < end && begin < known)
        if (atomic_compare_exchange_weak(&search->length, &known, begin))
            break;
}

/* Each stretch is at most as long as the run so far, which bounds what thieves scan in vain. */
size_t sort_run_length(slice items, bool falling) {
    run_search search = {items, falling, items.count};
    for (size_t begin = 1, end; begin < search.length; begin = end) {
        end = begin + sort_min(sort_max(begin, SORT_MIN_PASS), items.count - begin);
        run_pass(&(pass){find_break, &search, begin, end, SORT_MIN_PASS});
    }
    return search.length;
}
