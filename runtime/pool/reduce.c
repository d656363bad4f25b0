/* Reductions. The tree is fixed, so the result does not depend on who runs which part. */
#include "runtime/pool/join.h"
#include "runtime/pool/loop.h"

#include <rouse/loop.h>
#include <string.h>

#define FEWEST_LEAVES 4 /* for each worker */
#define MOST_LEAVES 32
#define SMALL_LEAF 128

typedef struct reduction {
    rouse_combine_fn combine;
    void *arg;
    const void *identity;
    size_t size;
    size_t leaf; /* the most items that one call folds */
} reduction;

typedef struct subtree {
    void (*fold)(void);
    reduction *how;
    size_t begin, end;
    void *accumulator; /* holds the identity */
} subtree;

static size_t leaf_size(size_t count, size_t threads) {
    size_t fine = divide_up(count, threads * MOST_LEAVES);
    size_t leaf = min_size(fine > SMALL_LEAF ? fine : SMALL_LEAF, largest_range(count));
    return min_size(leaf, divide_up(count, threads * FEWEST_LEAVES));
}

static void copy_accumulator(void *to, const void *from, size_t size) {
    if (size == sizeof(uint64_t))
        memcpy(to, from, sizeof(uint64_t));
    else if (size == sizeof(uint32_t))
        memcpy(to, from, sizeof(uint32_t));
    else
        memcpy(to, from, size);
}

static int run_subtree(void *arg) {
    const subtree *tree = arg;
    const reduction *how = tree->how;
    size_t count = tree->end - tree->begin;
    if (count <= how->leaf)
        return ((rouse_fold_fn)tree->fold)(how->arg, tree->begin, tree->end, tree->accumulator);
    alignas(64) char accumulator[how->size];
    copy_accumulator(accumulator, how->identity, how->size);
    subtree left = *tree, right = *tree;
    left.end = right.begin = tree->begin + count / 2;
    right.accumulator = accumulator;
    int status = join_halves(this_thread.job_worker, run_subtree, &left, &right);
    if (likely(status == 0))
        how->combine(how->arg, left.accumulator, right.accumulator);
    return status;
}

static int run_tree(void *arg) {
    subtree *all = arg;
    all->how->leaf = leaf_size(all->end - all->begin, this_thread.worker->pool->threads);
    return run_subtree(all);
}

int rouse_reduce(rouse_pool *pool, size_t begin, size_t end, rouse_fold_fn fold,
                 rouse_combine_fn combine, void *arg, void *result, size_t size) {
    if (unlikely(!combine))
        return refuse_null_function(__func__);
    if (unlikely(!result || size == 0 || size > ROUSE_MAX_ACCUMULATOR))
        return error_set(ROUSE_ENOTRUN,
                         "rouse_reduce needs a result of 1 to %d bytes; keep larger state behind "
                         "a pointer",
                         ROUSE_MAX_ACCUMULATOR);
    char identity[size];
    reduction how = {combine, arg, memcpy(identity, result, size), size, 0};
    subtree all = {
        .fold = JOB_FN(fold), .how = &how, .begin = begin, .end = end, .accumulator = result};
    return run_loop(pool, run_tree, &all, begin, end);
}
