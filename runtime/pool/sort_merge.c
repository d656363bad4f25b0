/* Merging in place. A rotation turns one merge into two of half the size, until they fit a buffer
 * on the stack. That takes about n comparisons, and n log n moves at the speed of memcpy. */
#include "runtime/pool/sort.h"

#define BUFFER_SIZE 8192

typedef struct merge {
    slice items;
    size_t middle;
} merge;

/* Not inlined, so that the buffer is not on the stack during the recursion. */
__attribute__((noinline)) static void rotate_through_buffer(char *base, size_t left, size_t right) {
    char buffer[BUFFER_SIZE];
    if (left <= right) {
        memcpy(buffer, base, left);
        memmove(base, base + left, right);
        memcpy(base + right, buffer, left);
    } else {
        memcpy(buffer, base + left, right);
        memmove(base + right, base, left);
        memcpy(base, buffer, right);
    }
}

/* Moves the first `left` elements behind the rest. Each exchange settles the shorter part's worth.
 */
static void rotate(slice items, size_t left) {
    size_t size = items.by->size, right = items.count - left;
    while (sort_min(left, right) * size > BUFFER_SIZE) {
        if (left <= right) {
            sort_exchange(slice_part(items, 0, left), slice_at(items, left));
            items = slice_part(items, left, items.count);
            right -= left;
        } else {
            sort_exchange(slice_part(items, left - right, left), slice_at(items, left));
            items.count = left;
            left -= right;
        }
    }
    if (left > 0 && right > 0)
        rotate_through_buffer(items.base, left * size, right * size);
}

/* The elements that are not yet merged, as byte offsets: [next, end). */
typedef struct source {
    size_t next, end;
} source;

SORT_KERNEL void take_least(const sorter *by, const char *base, source *left, source *right,
                            char *out, size_t size) {
    size_t mask = -(size_t)sort_less(by, base + right->next, base + left->next);
    memcpy(out, base + ((right->next & mask) | (left->next & ~mask)), size);
    right->next += size & mask;
    left->next += size & ~mask;
}

SORT_KERNEL void take_greatest(const sorter *by, const char *base, source *left, source *right,
                               char *out, size_t size) {
    size_t mask = -(size_t)sort_less(by, base + right->end - size, base + left->end - size);
    memcpy(out, base + ((left->end & mask) | (right->end & ~mask)) - size, size);
    left->end -= size & mask;
    right->end -= size & ~mask;
}

/* Each step waits for the one before, so working from both ends keeps two in flight. */
SORT_KERNEL void merge_into(char *buffer, const merge *job, size_t size) {
    const sorter by = *job->items.by;
    const char *base = job->items.base;
    source left = {0, job->middle * size}, right = {left.end, job->items.count * size};
    char *front = buffer, *back = buffer + right.end;
    for (; left.end - left.next > size && right.end - right.next > size; front += size) {
        take_least(&by, base, &left, &right, front, size);
        take_greatest(&by, base, &left, &right, back -= size, size);
    }
    for (; left.next < left.end && right.next < right.end; front += size)
        take_least(&by, base, &left, &right, front, size);
    source rest = left.next < left.end ? left : right;
    memcpy(front, base + rest.next, rest.end - rest.next);
}

__attribute__((noinline)) static void merge_through_buffer(const merge *job) {
    char buffer[BUFFER_SIZE];
    SORT_SPECIALISE(job->items.by->size, merge_into, buffer, job);
    memcpy(job->items.base, buffer, job->items.count * job->items.by->size);
}

/* How many of the `wanted` least elements are in the left part. */
static size_t count_from_left(slice items, size_t middle, size_t wanted) {
    size_t low = wanted - sort_min(wanted, items.count - middle), high = sort_min(wanted, middle);
    while (low < high) {
        size_t guess = low + (high - low) / 2;
        if (sort_less(items.by, slice_at(items, middle + wanted - guess - 1),
                      slice_at(items, guess)))
            high = guess;
        else
            low = guess + 1;
    }
    return low;
}

static int run_merge(void *arg) {
    const merge *job = arg;
    slice items = job->items;
    size_t middle = job->middle, half = items.count / 2;
    if (middle == 0 || middle == items.count ||
        !sort_less(items.by, slice_at(items, middle), slice_at(items, middle - 1)))
        return 0;
    if (items.count * items.by->size <= BUFFER_SIZE) {
        merge_through_buffer(job);
        return 0;
    }
    size_t kept = count_from_left(items, middle, half);
    rotate(slice_part(items, kept, middle + half - kept), middle - kept);
    merge low = {slice_part(items, 0, half), kept};
    merge high = {slice_part(items, half, items.count), middle - kept};
    sort_both(items.count, run_merge, &low, &high);
    return 0;
}

void sort_merge(slice items, size_t middle) {
    run_merge(&(merge){items, middle});
}
