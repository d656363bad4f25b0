/* Loops and reductions, as trees of joins. */
#include "runtime/pool/install.h"
#include "runtime/pool/join.h"
#include "runtime/pool/scope.h"

#include <rouse/loop.h>
#include <string.h>

#define RANGE_US \
    1 /* how long one call of a loop's function should take, until the loop has run long */
#define SPLIT_US 24 /* less work is not worth moving to another core, with its data */
#define FIRST_RANGES 256
#define FEWEST_LEAVES 4 /* for each worker */
#define MOST_LEAVES 32
#define SMALL_LEAF 128

static size_t min_size(size_t a, size_t b) {
    return a < b ? a : b;
}

static size_t divide_up(size_t count, size_t parts) {
    return (count - 1) / parts + 1;
}

/* Some square roots of the count: cheap items may be followed by dear ones, and ranges of this size
 * are many and yet hide the cost of a call. */
static size_t largest_range(size_t count) {
    return (size_t)16 << (64 - __builtin_clzll(count | 1)) / 2;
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

/* One worker's estimate of how many items to take at a time. */
typedef struct pace {
    size_t grain;
    size_t worth_splitting;
    uint64_t began;
} pace;

typedef struct range {
    void (*fn)(void);
    void *arg;
    const rouse_scope *scope; /* or NULL */
    size_t begin, end;
    size_t largest;
    unsigned workers;     /* that this range is still to be shared among at once */
    const worker *origin; /* that alone may use *pace */
    pace *pace;
} range;

static int run_range(void *arg);

static int split_range(worker *self, range *left) {
    range right = *left;
    left->end = right.begin = left->begin + (left->end - left->begin) / 2;
    left->workers = right.workers = (left->workers + 1) / 2;
    return join_halves(self, run_range, left, &right);
}

static int run_grain(worker *self, range *part) {
    size_t begin = part->begin, count = min_size(part->end - begin, part->pace->grain);
    uint64_t before = self->trace->now;
    part->begin += count;
    int status = ((rouse_range_fn)part->fn)(part->arg, begin, part->begin);
    if (count == part->pace->grain) {
        uint64_t took = record_elapsed(before, record_clock(self->trace));
        uint64_t aim = RANGE_US * ticks.per_us +
                       min_size(record_elapsed(part->pace->began, before) / 32, ticks.per_ms / 16);
        double per_tick = (double)count / (double)(took + 1);
        part->pace->grain = min_size((size_t)(per_tick * (double)aim) + 1, part->largest);
        part->pace->worth_splitting = (size_t)(per_tick * (double)(SPLIT_US * ticks.per_us)) + 1;
    }
    return status;
}

/* After the first split among the workers, a range splits again only when thieves have emptied the
 * deque and enough is left to be worth a steal. */
static int run_grains(worker *self, range *part) {
    outcome first = {0};
    while (part->begin < part->end && !(part->scope && part->scope->cancelled)) {
        size_t count = part->end - part->begin;
        bool is_wanted = part->workers > 1
                             ? count > 1
                             : count > part->pace->worth_splitting && deque_is_empty(&self->jobs) &&
                                   self->pool->threads > 1;
        int status = is_wanted ? split_range(self, part) : run_grain(self, part);
        if (is_wanted)
            part->begin = part->end;
        if (unlikely(status != 0))
            first = outcome_first(first, outcome_capture(status));
    }
    return likely(first.status == 0) ? 0 : outcome_deliver(first);
}

static int run_range(void *arg) {
    range *part = arg;
    worker *self = this_thread.job_worker;
    if (part->origin == self)
        return run_grains(self, part);
    if (self->pool->threads == 1 && !part->scope)
        return ((rouse_range_fn)part->fn)(part->arg, part->begin, part->end);
    range own = *part;
    size_t count = own.end - own.begin;
    if (!own.origin) {
        own.workers = self->pool->threads;
        own.largest = largest_range(count);
    }
    pace estimate = {min_size(divide_up(count, FIRST_RANGES), own.largest), 1, self->trace->now};
    own.origin = self;
    own.pace = &estimate;
    return run_grains(self, &own);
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
    reduction *how;
    size_t begin, end;
    void *accumulator; /* holds the identity */
} subtree;

static size_t leaf_size(size_t count, size_t threads) {
    size_t fine = divide_up(count, threads * MOST_LEAVES);
    size_t leaf = min_size(fine > SMALL_LEAF ? fine : SMALL_LEAF, largest_range(count));
    return min_size(leaf, divide_up(count, threads * FEWEST_LEAVES));
}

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
    subtree all = {JOB_FN(fold), &how, begin, end, result};
    return run_loop(pool, run_tree, &all, begin, end);
}
