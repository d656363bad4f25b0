/* rouse_sort: uses what order the input already has, and leaves the rest to quicksort.
 *
 * Input that is mostly long runs is merged. Their number is bounded, so the merges stay within
 * n log n. On random input, finding that there are none takes a few comparisons for each. */
#include "runtime/pool/sort.h"

#include "runtime/base/error.h"
#include "runtime/sched/pool.h"

#include <rouse/loop.h>

#define MAX_RUNS 256
#define MIN_RUN 128

/* Consecutive parts of the array. Segment i starts where segment i - 1 ends. */
typedef struct segment {
    size_t end;
    enum {
        UNSORTED,
        RISING,
        FALLING
    } order;
} segment;

typedef struct layout {
    slice items; /* the whole array */
    const segment *first, *last;
    size_t begin; /* of the first */
} layout;

static int sort_segments(void *arg) {
    const layout *job = arg;
    slice items = slice_part(job->items, job->begin, job->last->end);
    if (job->first == job->last) {
        if (job->first->order == UNSORTED && !sort_by_trend(items))
            sort_quick(items);
        else if (job->first->order == FALLING)
            sort_reverse(items);
        return 0;
    }
    /* Split at the boundary nearest to the middle. */
    const segment *split = job->first;
    while (split + 1 < job->last && split[0].end + split[1].end < job->begin + job->last->end)
        split++;
    layout left = {job->items, job->first, split, job->begin};
    layout right = {job->items, split + 1, job->last, split->end};
    sort_both(items.count, sort_segments, &left, &right);
    sort_merge(items, split->end - job->begin);
    return 0;
}

static segment run_at(slice items, size_t begin) {
    slice rest = slice_part(items, begin, items.count);
    size_t rising = sort_run_length(rest, false);
    /* Equal elements may also be the start of a falling run. */
    if (rising == rest.count ||
        (rising > 1 && sort_less(rest.by, rest.base, slice_at(rest, rising - 1))))
        return (segment){begin + rising, RISING};
    size_t falling = sort_run_length(slice_part(rest, rising - 1, rest.count), true);
    return (segment){begin + rising - 1 + falling, FALLING};
}

/* Gives the last segment. Where a run is too short, the search skips ahead by the least length. */
static segment *find_segments(slice items, segment *segments) {
    /* Merges move elements more often than quicksort does, so wide ones need longer runs. */
    size_t most_runs = sort_max(MAX_RUNS / ((items.by->size + 7) / 8), 4);
    size_t least = sort_max(items.count / most_runs + 1, MIN_RUN), covered = 0, count = 0;
    for (size_t begin = 0; begin < items.count; begin = segments[count - 1].end) {
        segment found = run_at(items, begin);
        if (found.end - begin >= sort_min(least, items.count)) {
            covered += found.end - begin;
        } else {
            found = (segment){begin + sort_min(least, items.count - begin), UNSORTED};
            count -= count > 0 && segments[count - 1].order == UNSORTED;
        }
        segments[count++] = found;
    }
    if (covered >= items.count / 2)
        return &segments[count - 1];
    segments[0] = (segment){items.count, UNSORTED};
    return segments;
}

static int sort_array(void *arg) {
    slice items = *(slice *)arg;
    segment segments[MAX_RUNS];
    return sort_segments(&(layout){items, segments, find_segments(items, segments), 0});
}

int rouse_sort(rouse_pool *pool, void *base, size_t count, size_t size,
               int (*compare)(const void *a, const void *b, void *arg), void *arg) {
    if (!compare)
        return error_fixed(ROUSE_ENOTRUN, "rouse_sort: the comparator is NULL; pass a function");
    if (size == 0)
        return error_fixed(ROUSE_ENOTRUN, "rouse_sort: size is 0; pass the size of one element");
    if (!base && count > 0)
        return error_set(ROUSE_ENOTRUN, "rouse_sort: base is NULL; pass an array of %zu elements",
                         count);
    if (count > PTRDIFF_MAX / size)
        return error_set(
            ROUSE_ENOTRUN,
            "rouse_sort: no array holds %zu elements of %zu bytes; check count and size", count,
            size);
    if (count < 2)
        return 0;
    pool = pool_or_default(pool);
    if (!pool)
        return error_not_run();
    size_t share = count / rouse_pool_threads(pool);
    sorter by = {compare, arg, size, sort_max(share + share / 4, SORT_MIN_PASS)};
    return rouse_install(pool, sort_array, &(slice){&by, base, count});
}
