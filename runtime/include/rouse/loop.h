/* Parallel loops, reductions and sorting. They split the work themselves. */
#ifndef ROUSE_LOOP_H
#define ROUSE_LOOP_H

#include <rouse/scope.h>

typedef int (*rouse_range_fn)(void *arg, size_t begin, size_t end);

/* Calls fn on ranges that cover [begin, end) once. Returns the lowest range's failure. */
ROUSE_API int rouse_for(rouse_pool *pool, size_t begin, size_t end, rouse_range_fn fn, void *arg);

/* A loop in the scope's pool that can be cancelled: after rouse_scope_cancel it starts no further
 * range, and gives -ECANCELED. */
ROUSE_API int rouse_scope_for(rouse_scope *scope, size_t begin, size_t end, rouse_range_fn fn,
                              void *arg);

#define ROUSE_MAX_ACCUMULATOR 4096

/* Adds the items of [begin, end) to the accumulator. */
typedef int (*rouse_fold_fn)(void *arg, size_t begin, size_t end, void *accumulator);
/* Adds `right`, which covers the items just after those of `left`, to `left`. */
typedef void (*rouse_combine_fn)(void *arg, void *left, const void *right);

/* `result` holds `size` bytes: the identity on entry, and the answer on return. The ranges and the
 * order of combining depend only on begin, end and the pool's size, so even a floating-point sum is
 * the same on every run. */
ROUSE_API int rouse_reduce(rouse_pool *pool, size_t begin, size_t end, rouse_fold_fn fold,
                           rouse_combine_fn combine, void *arg, void *result, size_t size);

/* Like qsort_r: in place, and not stable. */
ROUSE_API int rouse_sort(rouse_pool *pool, void *base, size_t count, size_t size,
                         int (*compare)(const void *a, const void *b, void *arg), void *arg);

#endif
