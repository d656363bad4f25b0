/* Sorting input that has no long runs but rises or falls on the whole, as timestamps do. Either a
 * few elements are far from their places, or all are near them. */
#include "runtime/pool/sort.h"

#include <stdatomic.h>

#define SAMPLES 16
#define MAX_EXCEPTIONS 2
/* The furthest that counts as near. Being a constant, it keeps sort_blocks linear. */
#define MAX_REACH_BYTES 65536

/* Packs a rising sequence at the front. An element that is less than the last one kept takes that
 * one away with it, which drops at most twice as many as need be. Gives up if they pile up. */
SORT_KERNEL size_t keep_rising(slice items, size_t size) {
    const sorter by = *items.by;
    size_t kept = 0;
    for (size_t i = 0; i < items.count; i++) {
        char *item = items.base + i * size, *vacancy = items.base + kept * size;
        if (kept == 0 || !sort_less(&by, item, vacancy - size)) {
            swap_bytes(item, vacancy, size);
            kept++;
        } else if (i - --kept > i / 3 + 8 + items.count / 1024) {
            return 0;
        }
    }
    return kept;
}

typedef struct blocks {
    slice items;
    atomic_bool *too_far;
} blocks;

/* How far from the seam between two sorted parts their elements overlap, within a factor of two. */
static size_t overlap(slice items, size_t seam) {
    size_t reach = 8;
    while (reach < seam &&
           (sort_less(items.by, slice_at(items, seam), slice_at(items, seam - reach)) ||
            sort_less(items.by, slice_at(items, seam + reach), slice_at(items, seam - 1))))
        reach *= 2;
    return reach;
}

/* Sorts short blocks, and merges neighbours only where they overlap. */
static int sort_blocks(void *arg) {
    const blocks *job = arg;
    slice items = job->items;
    if (*job->too_far)
        return 0;
    if (items.count <= SORT_SMALL) {
        sort_small(items);
        return 0;
    }
    size_t seam = items.count / 2;
    rouse_join(sort_blocks, &(blocks){slice_part(items, 0, seam), job->too_far}, sort_blocks,
               &(blocks){slice_part(items, seam, items.count), job->too_far});
    size_t reach = overlap(items, seam), before = sort_min(reach, seam);
    if (reach * items.by->size > MAX_REACH_BYTES)
        *job->too_far = true;
    else
        sort_merge(slice_part(items, seam - before, sort_min(seam + reach + 1, items.count)),
                   before);
    return 0;
}

/* 1 if evenly spaced samples nearly all rise, -1 if they nearly all fall, and otherwise 0. */
static int trend_of(slice items) {
    size_t step = (items.count - 1) / SAMPLES, rises = 0, falls = 0;
    for (size_t i = 0; i < SAMPLES; i++) {
        int order = items.by->compare(slice_at(items, i * step), slice_at(items, (i + 1) * step),
                                      items.by->arg);
        rises += order < 0;
        falls += order > 0;
    }
    return (rises + MAX_EXCEPTIONS >= SAMPLES) - (falls + MAX_EXCEPTIONS >= SAMPLES);
}

bool sort_by_trend(slice items) {
    int trend = items.count > SORT_SMALL ? trend_of(items) : 0;
    if (trend == 0)
        return false;
    if (trend < 0)
        sort_reverse(items);
    size_t kept = SORT_SPECIALISE(items.by->size, keep_rising, items);
    if (kept > 0) {
        sort_quick(slice_part(items, kept, items.count));
        sort_merge(items, kept);
        return true;
    }
    atomic_bool too_far = false;
    sort_blocks(&(blocks){items, &too_far});
    return !too_far;
}
