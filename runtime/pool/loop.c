/* Loops and reductions, as trees of joins. */
#include "runtime/pool/install.h"
#include "runtime/pool/join.h"
#include "runtime/pool/scope.h"

#include <rouse/loop.h>
#include <string.h>

#define RANGES_PER_WORKER 8
#define FEWEST_LEAVES 16

/* Near `count / parts`, but no more than some square roots of the count: ranges of that size are
 * many, and yet hide the cost of a call. */
static size_t grain_of(size_t count, size_t parts) {
    size_t wanted = count / parts + (count % parts > 0);
    size_t most = (size_t)8 << (64 - __builtin_clzll(count | 1)) / 2;
    return wanted < most ? wanted : most;
}

/* Runs `root`, whose first member is the user's function, as a job that shows under that name. */
static int run_loop(rouse_pool *pool, rouse_fn run, void *root, size_t begin, size_t end) {
    void (*label)(void) = *(void (**)(void))root;
    if (unlikely(!label))
        return refuse_null_function("a loop");
    if (unlikely(begin > end))
        return error_set(ROUSE_ENOTRUN, "the loop begins at %zu, after its end at %zu; swap them",
                         begin, end);
    if (begin == end)
        return 0;
    pool = pool_or_default(pool);
    if (unlikely(!pool))
        return error_not_run();
    worker *self = pool_job_worker(pool);
    if (!self)
        return install_as(pool, run, root, label);
    record_clock(self->trace);
    job_begin(self, JOB_LOOP, SOURCE_INLINE, ADDRESS(label), 0, 0);
    int status = run(root);
    job_end(self);
    return finish_inline(status);
}

typedef struct range {
    void (*fn)(void);
    void *arg;
    const rouse_scope *scope; /* or NULL */
    size_t begin, end;
    size_t grain;
    unsigned workers;     /* that this range is still to be shared among at once */
    const worker *origin; /* that chose the grain */
} range;

static int run_range(void *arg);

static int split_range(worker *self, range *left) {
    range right = *left;
    left->end = right.begin = left->begin + (left->end - left->begin) / 2;
    left->workers = right.workers = (left->workers + 1) / 2;
    return join_halves(self, run_range, left, &right);
}

/* After the first split among the workers, a range splits again only when thieves have emptied the
 * deque. A thief's range is evidence of imbalance, so it chooses a finer grain. */
static int run_range(void *arg) {
    range *part = arg;
    worker *self = this_thread.job_worker;
    unsigned threads = self->pool->threads;
    if (part->origin != self) {
        size_t count = part->end - part->begin;
        part->grain = threads == 1 && !part->scope
                          ? count
                          : grain_of(count, (size_t)threads * RANGES_PER_WORKER);
        part->workers = part->origin ? part->workers : threads;
        part->origin = self;
    }
    outcome first = {0};
    while (part->begin < part->end && !(part->scope && part->scope->cancelled)) {
        size_t begin = part->begin, count = part->end - begin;
        int status;
        if (count > part->grain && threads > 1 &&
            (part->workers > 1 || !deque_length(&self->jobs))) {
            status = split_range(self, part);
            part->begin = part->end;
        } else {
            part->begin += count < part->grain ? count : part->grain;
            status = ((rouse_range_fn)part->fn)(part->arg, begin, part->begin);
        }
        if (unlikely(status != 0))
            first = outcome_first(first, outcome_capture(status));
    }
    return likely(first.status == 0) ? 0 : outcome_deliver(first);
}

int rouse_for(rouse_pool *pool, size_t begin, size_t end, rouse_range_fn fn, void *arg) {
    range all = {.fn = JOB_FN(fn), .arg = arg, .begin = begin, .end = end};
    return run_loop(pool, run_range, &all, begin, end);
}

int rouse_scope_for(rouse_scope *scope, size_t begin, size_t end, rouse_range_fn fn, void *arg) {
    int status = scope_check(scope);
    if (status != 0)
        return scope ? status : error_not_run();
    range all = {.fn = JOB_FN(fn), .arg = arg, .scope = scope, .begin = begin, .end = end};
    status = run_loop(scope->pool, run_range, &all, begin, end);
    return status != 0 ? status : scope_check(scope);
}

typedef struct reduction {
    rouse_combine_fn combine;
    void *arg;
    const void *identity;
    size_t size;
    size_t leaf; /* the most items that one call folds */
} reduction;

typedef struct subtree {
    void (*fold)(void);
    const reduction *how;
    size_t begin, end;
    void *accumulator; /* holds the identity */
} subtree;

static int run_subtree(void *arg) {
    const subtree *tree = arg;
    const reduction *how = tree->how;
    if (tree->end - tree->begin <= how->leaf)
        return ((rouse_fold_fn)tree->fold)(how->arg, tree->begin, tree->end, tree->accumulator);
    alignas(64) char accumulator[how->size];
    subtree left = *tree, right = *tree;
    left.end = right.begin = tree->begin + (tree->end - tree->begin) / 2;
    right.accumulator = memcpy(accumulator, how->identity, how->size);
    int status = join_halves(this_thread.job_worker, run_subtree, &left, &right);
    if (likely(status == 0))
        how->combine(how->arg, left.accumulator, right.accumulator);
    return status;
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
    reduction how = {combine, arg, memcpy(identity, result, size), size,
                     grain_of(end - begin, FEWEST_LEAVES)};
    subtree all = {JOB_FN(fold), &how, begin, end, result};
    return run_loop(pool, run_subtree, &all, begin, end);
}
