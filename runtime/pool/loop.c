#include "runtime/pool/loop.h"

#include "runtime/pool/join.h"
#include "runtime/pool/scope.h"

#include <rouse/loop.h>

#define SHORTEST_RANGE_NS 400
#define LONGEST_RANGE_US 50
#define SPLIT_US 24     /* less work is not worth moving to another core, with its data */
#define FINE_RANGES 128 /* for each worker */

int run_loop(rouse_pool *pool, rouse_fn run, void *root, size_t begin, size_t end) {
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
} pace;

typedef struct range {
    void (*fn)(void);
    void *arg;
    const rouse_scope *scope; /* or NULL */
    size_t begin, end;
    size_t fine, largest; /* sizes of a range */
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

/* How many items fit in `aim` ticks, if `count` took `took`. At least one. */
static size_t items_in(uint64_t aim, size_t count, uint64_t took) {
    double items = (double)count / (double)(took + 1) * (double)aim;
    return items < (double)(SIZE_MAX / 2) ? (size_t)items + 1 : SIZE_MAX / 2;
}

static int run_grain(worker *self, range *part) {
    size_t begin = part->begin, count = min_size(part->end - begin, part->pace->grain);
    uint64_t before = self->trace->now;
    part->begin += count;
    int status = ((rouse_range_fn)part->fn)(part->arg, begin, part->begin);
    if (count == part->pace->grain) {
        uint64_t took = record_elapsed(before, record_clock(self->trace));
        /* Cheap items may be followed by dear ones, so ranges are as small as can be afforded. */
        size_t affordable = items_in(SHORTEST_RANGE_NS * ticks.per_us / 1000, count, took);
        size_t fine = min_size(part->fine, items_in(LONGEST_RANGE_US * ticks.per_us, count, took));
        part->pace->grain = min_size(affordable > fine ? affordable : fine, part->largest);
        part->pace->worth_splitting = items_in(SPLIT_US * ticks.per_us, count, took);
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
    if (!own.origin) {
        size_t count = own.end - own.begin;
        own.workers = self->pool->threads;
        own.fine = divide_up(count, (size_t)own.workers * FINE_RANGES);
        own.largest = largest_range(count);
    }
    pace estimate = {min_size(own.fine, own.largest), 1};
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
