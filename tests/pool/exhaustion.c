/* Makes malloc, mmap or pthread_create fail at each call in turn. The linker wraps them. */
#include "tests/support/harness.h"

#include <pthread.h>
#include <string.h>
#include <sys/mman.h>

static atomic_long calls, first_failure = -1;
static atomic_bool stays_exhausted;
static atomic_long blocks, mapped_bytes;

static bool refuse(void) {
    long call = calls++, first = first_failure;
    bool refused = first >= 0 && (call == first || (call > first && stays_exhausted));
    if (refused)
        errno = ENOMEM;
    return refused;
}

static void *count_block(void *block) {
    blocks += block != NULL;
    return block;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
#define WRAP(type, name, ...)        \
    type __real_##name(__VA_ARGS__); \
    type __wrap_##name(__VA_ARGS__); \
    type __wrap_##name(__VA_ARGS__)

WRAP(void *, malloc, size_t size) {
    return refuse() ? NULL : count_block(__real_malloc(size));
}

WRAP(void *, calloc, size_t count, size_t size) {
    return refuse() ? NULL : count_block(__real_calloc(count, size));
}

WRAP(void *, realloc, void *old, size_t size) {
    void *block = refuse() ? NULL : __real_realloc(old, size);
    return old ? block : count_block(block);
}

WRAP(char *, strdup, const char *text) {
    return refuse() ? NULL : count_block(__real_strdup(text));
}

WRAP(int, posix_memalign, void **block, size_t alignment, size_t size) {
    int failure = refuse() ? ENOMEM : __real_posix_memalign(block, alignment, size);
    blocks += !failure;
    return failure;
}

WRAP(void, free, void *block) {
    blocks -= block != NULL;
    __real_free(block);
}

WRAP(void *, mmap, void *at, size_t size, int protection, int flags, int fd, off_t offset) {
    void *mapping = refuse() ? MAP_FAILED : __real_mmap(at, size, protection, flags, fd, offset);
    mapped_bytes += mapping == MAP_FAILED ? 0 : (long)size;
    return mapping;
}

WRAP(int, munmap, void *at, size_t size) {
    mapped_bytes -= (long)size;
    return __real_munmap(at, size);
}

WRAP(int, pthread_create, pthread_t *thread, const pthread_attr_t *attributes,
     void *(*start)(void *), void *arg) {
    return refuse() ? EAGAIN : __real_pthread_create(thread, attributes, start, arg);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static atomic_int accepted, runs, refusals;

static void offer(int status, int expected_runs) {
    CHECK(status == 0 || status == -ENOMEM || status == -EAGAIN);
    CHECK(status == 0 || strcmp(rouse_last_error(), "no error") != 0);
    accepted += status == 0 ? expected_runs : 0;
    refusals += status != 0;
}

static int count_scoped(UNUSED rouse_scope *scope, void *counter) {
    return count_run(counter);
}

static int spawn_many(rouse_scope *scope, UNUSED void *arg) {
    for (int i = 0; i < 300; i++) {
        offer(rouse_scope_spawn(scope, count_scoped, &runs), 1);
        offer(rouse_spawn_fifo(NULL, count_run, &runs), 1);
    }
    return rouse_panic("on purpose");
}

static int join_deeply(void *depth) {
    volatile char frame[64] = {0};
    accepted++;
    if (!depth)
        return count_run(&runs) + frame[0];
    return rouse_join(join_deeply, (char *)depth - 1, count_run, &runs);
}

/* On a thread of its own, whose exit frees what it has cached. */
static void *use_a_pool(void *threads) {
    rouse_pool_config config = ROUSE_POOL_CONFIG_INIT;
    config.threads = *(unsigned *)threads;
    config.enable_io = config.enable_time = true;
    rouse_pool *pool;
    offer(rouse_pool_create(&pool, &config), 0);
    if (!pool)
        return NULL;
    CHECK(rouse_install(pool, join_deeply, (void *)600) == 0);
    CHECK(rouse_scope_run(pool, spawn_many, NULL) == ROUSE_EPANIC);
    offer(rouse_spawn(pool, count_run, &runs), 1);
    offer(rouse_spawn_broadcast(pool, count_share, &runs, NULL), (int)config.threads);
    for (int i = 0; i < 3; i++)
        offer(rouse_task_spawn(pool, NULL, count_run, &runs), 1);
    CHECK(rouse_pool_destroy(pool) == 0);
    return NULL;
}

/* Returns how many calls it made. */
static long run_with_failure(unsigned threads, long first) {
    pthread_t user;
    calls = 0;
    first_failure = first;
    assert_int_equal(__real_pthread_create(&user, NULL, use_a_pool, &threads), 0);
    pthread_join(user, NULL);
    first_failure = -1;
    assert_int_equal(runs, accepted);
    return calls;
}

TEST(each_failure_gives_an_error_and_loses_and_leaks_nothing) {
    run_with_failure(3, -1);
    assert_int_equal(refusals, 0);
    long usual_blocks = blocks, usual_bytes = mapped_bytes;
    for (int round = 0; round < 4; round++) {
        stays_exhausted = round % 2;
        refusals = 0;
        for (long first = 0; run_with_failure(round < 2 ? 1 : 3, first) > first; first++) {
            assert_int_equal(blocks, usual_blocks);
            assert_int_equal(mapped_bytes, usual_bytes);
        }
        assert_true(refusals > 10);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_failure_gives_an_error_and_loses_and_leaks_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
