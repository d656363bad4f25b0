/* What loops and reductions share. Both are trees of joins. */
#ifndef ROUSE_POOL_LOOP_H
#define ROUSE_POOL_LOOP_H

#include "runtime/pool/install.h"

static inline size_t min_size(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline size_t divide_up(size_t count, size_t parts) {
    return (count - 1) / parts + 1;
}

/* Some square roots of the count: cheap items may be followed by dear ones, and ranges of this size
 * are many and yet hide the cost of a call. */
static inline size_t largest_range(size_t count) {
    return (size_t)16 << (64 - __builtin_clzll(count | 1)) / 2;
}

/* Runs `root`, whose first member is the user's function, as a job that shows under that name. */
int run_loop(rouse_pool *pool, rouse_fn run, void *root, size_t begin, size_t end);

#endif
