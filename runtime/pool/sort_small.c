/* Sorts a short range: a merge sort orders the elements' addresses, and then each element is
 * swapped into place. That takes fewer comparisons than partitioning, and far fewer moves. */
#include "runtime/pool/sort.h"

typedef const char *address;

/* The addresses that are not yet merged: [next, end). */
typedef struct run {
    const address *next, *end;
} run;

/* `second` if the mask is all ones and `first` if it is zero, which the compiler cannot turn into a
 * branch. */
SORT_KERNEL const address *choose(ptrdiff_t mask, const address *first, const address *second) {
    return (const address *)((const char *)first +
                             (((const char *)second - (const char *)first) & mask));
}

SORT_KERNEL address take_least(const sorter *by, run *left, run *right) {
    ptrdiff_t from_right = -(ptrdiff_t)sort_less(by, *right->next, *left->next);
    address least = *choose(from_right, left->next, right->next);
    right->next -= from_right;
    left->next += 1 + from_right;
    return least;
}

SORT_KERNEL address take_greatest(const sorter *by, run *left, run *right) {
    ptrdiff_t from_left = -(ptrdiff_t)sort_less(by, right->end[-1], left->end[-1]);
    address greatest = choose(from_left, right->end, left->end)[-1];
    left->end += from_left;
    right->end -= 1 + from_left;
    return greatest;
}

/* Each step waits for the one before, so working from both ends keeps two in flight. Neither end
 * can run off a side within as many steps as the shorter one has, so those need no checks. */
SORT_KERNEL void merge(const sorter *by, const address *from, size_t middle, size_t count,
                       address *to) {
    run left = {from, from + middle}, right = {from + middle, from + count};
    address *front = to, *back = to + count;
    *front++ = take_least(by, &left, &right);
    for (const address *stop = to + (count - middle); front < stop;) {
        *--back = take_greatest(by, &left, &right);
        *front++ = take_least(by, &left, &right);
    }
    if (left.next > left.end || right.next > right.end) {
        /* An inconsistent comparator gave some address to both ends. */
        memcpy(to, from, count * sizeof *to);
        return;
    }
    for (; front + 1 < back; front++)
        *front = left.next == left.end     ? *right.next++
                 : right.next == right.end ? *left.next++
                                           : take_least(by, &left, &right);
    *front = *choose(-(ptrdiff_t)(left.next == left.end), left.next, right.next);
}

static address *merge_sort(const sorter *sorter_, address *from, address *to, size_t count) {
    const sorter by = *sorter_;
    for (size_t width = 2; width < count; width *= 2) {
        size_t begin = 0;
        for (; begin + width < count; begin += 2 * width)
            merge(&by, from + begin, width, sort_min(2 * width, count - begin), to + begin);
        if (begin < count)
            memcpy(to + begin, from + begin, (count - begin) * sizeof *to);
        address *merged = to;
        to = from;
        from = merged;
    }
    return from;
}

/* Elements go by the index that they started at. */
SORT_KERNEL void rearrange(slice items, const address *order, size_t size) {
    uint16_t occupant[SORT_SMALL], place[SORT_SMALL];
    for (size_t i = 0; i < items.count; i++)
        occupant[i] = place[i] = (uint16_t)i;
    for (size_t i = 0; i < items.count; i++) {
        size_t from = place[(size_t)(order[i] - items.base) / size];
        swap_bytes(items.base + i * size, items.base + from * size, size);
        occupant[from] = occupant[i];
        place[occupant[i]] = (uint16_t)from;
    }
}

void sort_small(slice items) {
    address first[SORT_SMALL], second[SORT_SMALL];
    for (size_t i = 0; i < items.count; i += 2) {
        bool flipped =
            i + 1 < items.count && sort_less(items.by, slice_at(items, i + 1), slice_at(items, i));
        first[i] = slice_at(items, i + flipped);
        first[i + 1] = slice_at(items, i + !flipped);
    }
    const address *order = merge_sort(items.by, first, second, items.count);
    SORT_SPECIALISE(items.by->size, rearrange, items, order);
}
