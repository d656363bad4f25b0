/* Partitioning around a pivot, without branching on comparisons. */
#include "runtime/pool/sort.h"

/* Up to this size, swapping every element costs less than working out which ones must move. */
#define MAX_NARROW 32
#define BLOCK 64

typedef struct partition {
    slice items;
    const char *pivot;
    int limit;
    size_t front; /* the result */
} partition;

SORT_KERNEL size_t partition_narrow(const partition *job, size_t size) {
    const sorter by = *job->items.by;
    const char *pivot = job->pivot;
    int limit = job->limit;
    char *base = job->items.base, *end = base + job->items.count * size, *boundary = base;
    for (char *item = base; item < end; item += size) {
        bool in_front = by.compare(item, pivot, by.arg) < limit;
        swap_bytes(item, boundary, size);
        boundary += in_front * size;
    }
    return (size_t)(boundary - base) / size;
}

/* Bit i says whether the element i strides from `first` belongs at the front. */
static uint64_t classify(const partition *job, const char *first, size_t count, ptrdiff_t stride) {
    const sorter by = *job->items.by;
    const char *pivot = job->pivot;
    int64_t limit = job->limit;
    uint64_t bits = 0;
    for (ptrdiff_t offset = (ptrdiff_t)count * stride; offset != 0;) {
        offset -= stride;
        bits = 2 * bits + ((uint64_t)(by.compare(first + offset, pivot, by.arg) - limit) >> 63);
    }
    return bits;
}

static size_t take_lowest(uint64_t *bits) {
    size_t index = (size_t)__builtin_ctzll(*bits);
    *bits &= *bits - 1;
    return index;
}

static size_t take_highest(uint64_t *bits) {
    size_t index = 63 - (size_t)__builtin_clzll(*bits);
    *bits ^= UINT64_C(1) << index;
    return index;
}

/* Works inwards from both ends, a block at a time, and swaps the strays: the elements that are on
 * the wrong side. A block's bits count inwards from its outer end. */
SORT_KERNEL size_t partition_wide(const partition *job, size_t size) {
    char *base = job->items.base, *left = base, *right = base;
    size_t low = 0, high = job->items.count; /* what lies between has not been compared */
    uint64_t left_strays = 0, right_strays = 0;
    while (low < high) {
        if (!left_strays) {
            size_t count = sort_min(BLOCK, high - low);
            left = base + low * size;
            left_strays = classify(job, left, count, (ptrdiff_t)size) ^ UINT64_MAX >> (64 - count);
            low += count;
        }
        if (!right_strays) {
            size_t count = sort_min(BLOCK, high - low);
            right = base + (high - 1) * size;
            right_strays = classify(job, right, count, -(ptrdiff_t)size);
            high -= count;
        }
        while (left_strays && right_strays)
            swap_bytes(left + take_lowest(&left_strays) * size,
                       right - take_lowest(&right_strays) * size, size);
    }
    /* One side may have strays left. They go next to the boundary, which moves past them. */
    while (left_strays)
        swap_bytes(left + take_highest(&left_strays) * size, base + --low * size, size);
    while (right_strays)
        swap_bytes(right - take_highest(&right_strays) * size, base + low++ * size, size);
    return low;
}

SORT_KERNEL size_t partition_alone(const partition *job, size_t size) {
    return size <= MAX_NARROW ? partition_narrow(job, size) : partition_wide(job, size);
}

/* At the top of the sort there are fewer ranges than workers. So each half is partitioned apart,
 * and then the back of the first changes places with the front of the second. */
static int run_partition(void *arg) {
    partition *job = arg;
    slice items = job->items;
    if (items.count <= items.by->share) {
        job->front = SORT_SPECIALISE(items.by->size, partition_alone, job);
        return 0;
    }
    size_t middle = items.count / 2;
    partition left = *job, right = *job;
    left.items = slice_part(items, 0, middle);
    right.items = slice_part(items, middle, items.count);
    rouse_join(run_partition, &left, run_partition, &right);
    size_t moved = sort_min(middle - left.front, right.front);
    sort_exchange(slice_part(items, left.front, left.front + moved),
                  slice_at(right.items, right.front - moved));
    job->front = left.front + right.front;
    return 0;
}

size_t sort_partition(slice items, const char *pivot, int limit) {
    partition job = {items, pivot, limit, 0};
    run_partition(&job);
    return job.front;
}
