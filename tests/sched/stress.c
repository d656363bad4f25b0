/* Mixes every pool call at random, with delays at the pause points, and checks that each piece of
 * work runs exactly once.
 *
 *     stress SECONDS [SEED] [no-membarrier]
 */
#include "tests/support/harness.h"

#include "runtime/sched/thread.h"

#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MAX_PIECES (1 << 20)
#define PIECES_PER_ROUND 6000
#define HANG_SECONDS 100
#define MAX_THREADS 64
#define POOLS 3
#define CALLERS 3
#define COLD_MEMORY (32 << 20)

static rouse_pool *pools[POOLS];
static atomic_uchar runs[MAX_PIECES];
static atomic_uint pieces;
static atomic_uint delay_one_in;
static _Atomic char cold[COLD_MEMORY];

static uint64_t next_random(uint64_t *state) {
    uint64_t bits = *state += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

static void delay(rouse_point point, unsigned index) {
    static _Thread_local uint64_t random;
    random += point + index;
    uint64_t bits = next_random(&random);
    if (bits % delay_one_in != 0)
        return;
    if (bits >> 62 == 0)
        usleep(bits >> 32 & 127);
    else
        sched_yield();
}

/* Stores that miss the cache stay in the store buffer longest. */
static void miss_the_cache(uint64_t *random) {
    for (int i = 0; i < 4; i++)
        atomic_store_explicit(&cold[next_random(random) % COLD_MEMORY], 1, memory_order_relaxed);
}

/* A piece of work, which fits in a pointer. */
typedef union piece {
    struct {
        uint64_t id : 20, depth : 4, isolated : 1, seed : 39;
    };
    void *arg;
} piece;

static piece child_of(piece parent, uint64_t *random, unsigned count) {
    piece made = {.id = atomic_fetch_add(&pieces, count),
                  .depth = parent.depth - 1,
                  .isolated = parent.isolated,
                  .seed = next_random(random)};
    CHECK(pieces < MAX_PIECES);
    return made;
}

static int run_piece(void *arg);

static int run_nth(void *arg, size_t n) {
    piece nth = {.arg = arg};
    nth.id += n;
    nth.seed += n;
    nth.depth = n > 2 ? 0 : nth.depth;
    return run_piece(nth.arg);
}

static int run_share(void *arg, unsigned index, UNUSED unsigned threads) {
    return run_nth(arg, index);
}

static int run_scoped_share(UNUSED rouse_scope *scope, void *arg, unsigned index,
                            UNUSED unsigned threads) {
    return run_nth(arg, index);
}

static int run_range(void *arg, size_t begin, size_t end) {
    for (size_t i = begin; i < end; i++)
        run_nth(arg, i);
    return 0;
}

static int count_range(void *arg, size_t begin, size_t end, void *count) {
    *(size_t *)count += end - begin;
    return run_range(arg, begin, end);
}

static void add_counts(UNUSED void *arg, void *left, const void *right) {
    *(size_t *)left += *(const size_t *)right;
}

static int run_copied(void *copy) {
    return run_piece(*(void **)copy);
}

static int run_scoped(UNUSED rouse_scope *scope, void *arg) {
    return run_piece(arg);
}

typedef struct scope_plan {
    piece parent;
    uint64_t *random;
    unsigned threads;
} scope_plan;

static int fill_scope(rouse_scope *scope, void *arg) {
    const scope_plan *plan = arg;
    uint64_t bits = next_random(plan->random);
    for (uint64_t i = 0; i < (bits % 16 ? bits % 4 : 200); i++) {
        piece job = child_of(plan->parent, plan->random, 1);
        job.depth = i > 2 ? 0 : job.depth;
        CHECK(rouse_scope_spawn(scope, run_scoped, job.arg) == 0);
    }
    if (bits >> 61 == 0 && !plan->parent.isolated)
        CHECK(rouse_scope_spawn_broadcast(
                  scope, run_scoped_share,
                  child_of(plan->parent, plan->random, plan->threads).arg) == 0);
    return 0;
}

static void open_scope(rouse_pool *pool, piece parent, uint64_t *random) {
    static int (*const kinds[])(rouse_pool *, rouse_scope_fn,
                                void *) = {rouse_scope_run, rouse_scope_run_fifo,
                                           rouse_scope_run_in_place, rouse_scope_run_in_place_fifo};
    scope_plan plan = {parent, random, rouse_pool_threads(pool)};
    CHECK(kinds[next_random(random) % 4](pool, fill_scope, &plan) == 0);
}

static void broadcast_until(rouse_pool *pool, piece parent, uint64_t *random) {
    int results[MAX_THREADS];
    unsigned threads = rouse_pool_threads(pool);
    piece first = child_of(parent, random, threads);
    int status = rouse_broadcast_until(pool, run_share, first.arg, results,
                                       rouse_after((rouse_time)(next_random(random) % 200000)));
    CHECK(status == 0 || status == -ETIMEDOUT);
    for (unsigned i = 0; i < threads; i++)
        CHECK(results[i] == ROUSE_ENOTRUN ? runs[first.id + i]++ == 0 : runs[first.id + i] == 1);
}

static atomic_int detached;

static int run_detached(void *arg) {
    run_piece(arg);
    detached--;
    return 0;
}

static void end_detached(UNUSED void *arg, int status) {
    CHECK(status == 0);
    detached--;
}

static void detach_something(rouse_pool *pool, piece parent, uint64_t *random) {
    uint64_t kind = next_random(random) % 6;
    parent.isolated = 0;
    piece job = child_of(parent, random, kind == 0 ? rouse_pool_threads(pool) : 1);
    detached++;
    if (kind == 0) {
        CHECK(rouse_spawn_broadcast(pool, run_share, job.arg, end_detached) == 0);
    } else if (kind == 1) {
        CHECK(rouse_spawn_named(pool, "stress", run_piece, job.arg, end_detached) == 0);
    } else if (kind == 2) {
        CHECK(rouse_task_spawn(pool, NULL, run_detached, job.arg) == 0);
    } else if (kind == 3) { /* a leaf, which the pool's destroy has to finish */
        job.depth = 0;
        CHECK(rouse_spawn_copy(pool, run_copied, &job, sizeof job) == 0);
        detached--;
    } else {
        CHECK((kind == 4 ? rouse_spawn : rouse_spawn_fifo)(pool, run_detached, job.arg) == 0);
    }
}

static bool in_job(void) {
    return rouse_worker_index() >= 0 && !this_thread.task;
}

static void use_tasks(rouse_pool *pool, piece parent, uint64_t *random) {
    rouse_task *task;
    if (in_job()) {
        CHECK((next_random(random) % 2 ? rouse_yield_now() : rouse_yield_local()) >= 0);
        return;
    }
    detached++;
    CHECK(rouse_task_spawn(pool, &task, run_detached, child_of(parent, random, 1).arg) == 0);
    rouse_task_yield();
    if (next_random(random) % 4 == 0)
        rouse_task_cancel(task);
    int status = rouse_task_join(task, rouse_after(ROUSE_US(50)), NULL);
    if (status == -ETIMEDOUT)
        status = rouse_task_join(task, ROUSE_FOREVER, NULL);
    CHECK(status == 0 || status == -ECANCELED);
    if (status != 0)
        rouse_task_detach(task);
}

static int run_piece(void *arg) {
    piece self = {.arg = arg};
    uint64_t random = self.seed;
    size_t count = next_random(&random) % 40, counted = 0;
    /* Isolated waiters serve no other pool, so waits between pools could form a cycle. */
    rouse_pool *pool = self.isolated ? rouse_pool_current() : pools[next_random(&random) % POOLS];
    switch (self.depth && pieces < PIECES_PER_ROUND ? next_random(&random) % 12 : 12) {
    case 0:
    case 1:
    case 2:
        miss_the_cache(&random);
        CHECK(rouse_join(run_piece, child_of(self, &random, 1).arg, run_piece,
                         child_of(self, &random, 1).arg) == 0);
        break;
    case 3:
        CHECK(rouse_install(pool, run_piece, child_of(self, &random, 1).arg) == 0);
        break;
    case 4:
        open_scope(pool, self, &random);
        break;
    case 5:
        CHECK(rouse_for(pool, 0, count, run_range, child_of(self, &random, count).arg) == 0);
        break;
    case 6:
        CHECK(rouse_reduce(pool, 0, count, count_range, add_counts,
                           child_of(self, &random, count).arg, &counted, sizeof counted) == 0);
        CHECK(counted == count);
        break;
    case 7:
        if (!self.isolated && count % 2)
            broadcast_until(pool, self, &random);
        else if (!self.isolated)
            CHECK(rouse_broadcast(pool, run_share,
                                  child_of(self, &random, rouse_pool_threads(pool)).arg,
                                  NULL) == 0);
        break;
    case 8:
    case 9:
        detach_something(pool, self, &random);
        break;
    case 10:
        use_tasks(pool, self, &random);
        break;
    case 11:
        self.isolated = 1;
        CHECK(rouse_isolate(run_piece, child_of(self, &random, 1).arg) == 0);
        break;
    default:
        break;
    }
    runs[self.id]++;
    return 0;
}

static void *call_at_random(void *seed) {
    while (pieces < PIECES_PER_ROUND) {
        run_piece(child_of((piece){.depth = 7}, seed, 1).arg);
        if (next_random(seed) % 8 == 0)
            usleep(next_random(seed) % 300);
    }
    return NULL;
}

/* Nested joins whose halves all block until every one has started. Only wakes can finish it. */
typedef struct chain {
    pthread_barrier_t all_started;
    unsigned links;
    uint64_t random;
} chain;

static int meet_the_others(void *links) {
    pthread_barrier_wait(&((chain *)links)->all_started);
    return 0;
}

static int extend_chain(void *arg) {
    chain *links = arg;
    miss_the_cache(&links->random);
    if (links->random % 4 == 0) /* a join that nobody needs to steal changes the deque's state */
        CHECK(rouse_join(do_nothing, NULL, do_nothing, NULL) == 0);
    if (--links->links == 0)
        return meet_the_others(links);
    return rouse_join(extend_chain, links, meet_the_others, links);
}

static void block_on_thieves(uint64_t *random) {
    unsigned threads = 3 + next_random(random) % 4;
    rouse_pool *pool = POOL(.threads = threads, .disable_spinning = next_random(random) % 4 != 0);
    for (int i = 0; i < 200; i++) {
        chain links = {.links = 2 + next_random(random) % (threads - 1),
                       .random = next_random(random)};
        pthread_barrier_init(&links.all_started, NULL, links.links);
        CHECK(rouse_install(pool, extend_chain, &links) == 0);
        pthread_barrier_destroy(&links.all_started);
    }
    rouse_pool_destroy(pool);
}

static void mix_calls(uint64_t *random) {
    pthread_t callers[CALLERS];
    uint64_t seeds[CALLERS];
    for (int i = 0; i < POOLS; i++) {
        uint64_t bits = next_random(random);
        unsigned threads = bits >> 60 ? 1 + (bits >> 8) % 6 : MAX_THREADS - (bits >> 8) % 2 * 40;
        pools[i] = POOL(.threads = threads, .enable_time = true, .enable_io = bits & 1,
                        .disable_spinning = bits & 2, .stack_size = bits & 4 ? 256 << 10 : 0);
    }
    for (int i = 0; i < CALLERS; i++) {
        seeds[i] = next_random(random);
        CHECK(pthread_create(&callers[i], NULL, call_at_random, &seeds[i]) == 0);
    }
    for (int i = 0; i < CALLERS; i++)
        pthread_join(callers[i], NULL);
    AWAIT(detached == 0);
    for (int i = 0; i < POOLS; i++)
        CHECK(rouse_pool_destroy(pools[i]) == 0);
}

int main(int argc, char **argv) {
    CHECK(argc >= 2);
    rouse_time end = rouse_now() + (rouse_time)(strtod(argv[1], NULL) * 1e9);
    uint64_t seed = argc > 2 ? strtoull(argv[2], NULL, 10) : 1, rounds = 0, total = 0;
    if (argc > 3 && strcmp(argv[3], "no-membarrier") == 0)
        CHECK(refuse_syscall(SYS_membarrier) || getenv("ROUSE_EMULATED"));
    rouse_pool_config global = ROUSE_POOL_CONFIG_INIT;
    global.threads = 3;
    global.enable_time = true;
    CHECK(rouse_pool_global_configure(&global) == 0);
    do {
        uint64_t random = seed + rounds++;
        alarm(HANG_SECONDS);
        delay_one_in = 2U << next_random(&random) % 8;
        rouse_fault_set_hook(next_random(&random) % 3 ? delay : NULL);
        block_on_thieves(&random);
        mix_calls(&random);
        for (unsigned i = 0; i < pieces; i++) {
            AWAIT(runs[i] > 0); /* the global pool may hold a leaf, and is never destroyed */
            CHECK(atomic_exchange(&runs[i], 0) == 1);
        }
        total += atomic_exchange(&pieces, 0);
    } while (rouse_now() < end);
    printf("%llu rounds from seed %llu: %llu pieces of work, each run once\n",
           (unsigned long long)rounds, (unsigned long long)seed, (unsigned long long)total);
    return 0;
}
