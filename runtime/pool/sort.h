/* The parts of rouse_sort.
 *
 * Three rules hold throughout. The comparator only gets addresses inside the caller's array, so it
 * sees the caller's own alignment. Every loop is bounded by counts and never by a comparison, and
 * elements are only ever permuted, so an inconsistent comparator can spoil nothing but the order.
 * Nothing is allocated.
 *
 * Calls of the comparator take most of the time, and a mispredicted branch costs as much as two of
 * them. So the inner loops turn its result into arithmetic instead of branching on it. */
#ifndef ROUSE_POOL_SORT_H
#define ROUSE_POOL_SORT_H

#include <rouse/job.h>
#include <string.h>

typedef struct sorter {
    int (*compare)(const void *a, const void *b, void *arg);
    void *arg;
    size_t size;  /* of an element */
    size_t share; /* one worker's part of the array: a pass over more than this is split */
} sorter;

typedef struct slice {
    const sorter *by;
    char *base;
    size_t count;
} slice;

/* Work on fewer elements than this is not worth a steal. */
#define SORT_MIN_PARALLEL 256
/* The same for a single pass over them. */
#define SORT_MIN_PASS 2048

static inline char *slice_at(slice items, size_t index) {
    return items.base + index * items.by->size;
}

static inline slice slice_part(slice items, size_t begin, size_t end) {
    return (slice){items.by, slice_at(items, begin), end - begin};
}

static inline bool sort_less(const sorter *by, const char *a, const char *b) {
    return by->compare(a, b, by->arg) < 0;
}

static inline size_t sort_min(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline size_t sort_max(size_t a, size_t b) {
    return a > b ? a : b;
}

/* Runs fn on both arguments, in parallel if they cover enough elements. */
static inline void sort_both(size_t count, rouse_fn fn, void *a, void *b) {
    if (count >= SORT_MIN_PARALLEL) {
        rouse_join(fn, a, fn, b);
    } else {
        fn(a);
        fn(b);
    }
}

/* A kernel takes the element size last, and is compiled once for each of the common ones. */
#define SORT_KERNEL static inline __attribute__((always_inline))
#define SORT_SPECIALISE(size, kernel, ...)    \
    ((size) == 8    ? kernel(__VA_ARGS__, 8)  \
     : (size) == 4  ? kernel(__VA_ARGS__, 4)  \
     : (size) == 16 ? kernel(__VA_ARGS__, 16) \
     : (size) == 12 ? kernel(__VA_ARGS__, 12) \
     : (size) == 24 ? kernel(__VA_ARGS__, 24) \
     : (size) == 32 ? kernel(__VA_ARGS__, 32) \
                    : kernel(__VA_ARGS__, size))

SORT_KERNEL void swap_piece(char **a, char **b, size_t size) {
    char from_a[16], from_b[16];
    memcpy(from_a, *a, size);
    memcpy(from_b, *b, size);
    memcpy(*a, from_b, size);
    memcpy(*b, from_a, size);
    *a += size;
    *b += size;
}

/* The two are the same bytes, or do not overlap. */
SORT_KERNEL void swap_bytes(char *a, char *b, size_t size) {
    for (; size >= 16; size -= 16)
        swap_piece(&a, &b, 16);
    if (size & 8)
        swap_piece(&a, &b, 8);
    if (size & 4)
        swap_piece(&a, &b, 4);
    if (size & 2)
        swap_piece(&a, &b, 2);
    if (size & 1)
        swap_piece(&a, &b, 1);
}

/* sort_pass.c: single passes, in parallel when they are long. */

/* Exchanges `items` with as many elements at `other`. */
void sort_exchange(slice items, char *other);
void sort_reverse(slice items);
/* How many of the first elements never fall, or with `falling` never rise. */
size_t sort_run_length(slice items, bool falling);

/* sort_partition.c. Moves to the front the elements whose comparison with `pivot` is below `limit`,
 * and counts them. The pivot lies outside `items`. */
size_t sort_partition(slice items, const char *pivot, int limit);

/* sort_small.c */
#define SORT_SMALL 512
void sort_small(slice items);

/* sort_quick.c */
void sort_quick(slice items);

/* sort_trend.c. False if the elements turn out not to be nearly in order, and are still unsorted.
 */
bool sort_by_trend(slice items);

/* sort_merge.c. Merges the first `middle` elements with the rest; both parts are sorted. */
void sort_merge(slice items, size_t middle);

#endif
