#include "tests/support/harness.h"

static int create(rouse_pool_config config) {
    rouse_pool *pool = (rouse_pool *)&config;
    config.size = config.size ? config.size : sizeof config;
    int status = rouse_pool_create(&pool, &config);
    assert_null(pool);
    return status;
}
#define CREATE(...) create((rouse_pool_config){__VA_ARGS__})

TEST(a_bad_config_names_the_option) {
    assert_error(CREATE(.size = 1), -EINVAL, "ROUSE_POOL_CONFIG_INIT");
    assert_error(CREATE(.threads = (unsigned)-1), -EINVAL, "threads is 4294967295");
    assert_error(CREATE(.stack_size = 8), -EINVAL, "stack_size");
    assert_error(CREATE(.task_stack_size = SIZE_MAX), -EINVAL, "task_stack_size");
    assert_error(CREATE(.nevents = 1 << 30), -EINVAL, "nevents");
    assert_error(CREATE(.use_current_thread = true, .threads = 2), -EINVAL, "one worker");
    assert_error(CREATE(.start_paused = true), -EINVAL, "use_current_thread");
    assert_error(rouse_pool_create(NULL, NULL), -EINVAL, "&pool");
}

TEST(a_newer_config_works_unless_it_uses_what_is_new) {
    struct {
        rouse_pool_config known;
        long unknown;
    } newer = {{.size = sizeof newer, .threads = 1}, 0};
    rouse_pool *pool;
    assert_int_equal(rouse_pool_create(&pool, &newer.known), 0);
    rouse_pool_destroy(pool);
    newer.unknown = 1;
    assert_error(rouse_pool_create(&pool, &newer.known), -ENOTSUP, "upgrade");
}

static int spawn_badly(rouse_scope *scope, UNUSED void *arg) {
    CHECK(rouse_scope_spawn(scope, NULL, NULL) == -EINVAL);
    CHECK(rouse_scope_spawn_broadcast(scope, NULL, NULL) == -EINVAL);
    CHECK(rouse_join(do_nothing, NULL, NULL, NULL) == ROUSE_ENOTRUN);
    return rouse_scope_spawn(NULL, spawn_badly, NULL);
}

static int no_range(UNUSED void *arg, UNUSED size_t begin, UNUSED size_t end) {
    return 1;
}

static void no_combine(UNUSED void *arg, UNUSED void *left, UNUSED const void *right) {
}

TEST(a_bad_argument_is_refused_with_the_fix) {
    rouse_pool *pool = pool_of(1);
    int result = 0;
    assert_error(rouse_install(pool, NULL, NULL), ROUSE_ENOTRUN, "NULL function");
    assert_error(rouse_install(NULL, do_nothing, NULL), ROUSE_ENOTRUN, "pool is NULL");
    assert_error(rouse_isolate(NULL, NULL), ROUSE_ENOTRUN, "NULL function");
    assert_error(rouse_spawn(pool, NULL, NULL), -EINVAL, "NULL");
    assert_error(rouse_spawn_copy(pool, do_nothing, pool, SIZE_MAX), -E2BIG, "pointer");
    assert_error(rouse_spawn_copy(pool, do_nothing, NULL, 1), -EINVAL, "size 0");
    assert_error(rouse_broadcast(pool, NULL, NULL, &result), ROUSE_ENOTRUN, "NULL function");
    assert_int_equal(result, ROUSE_ENOTRUN);
    assert_error(rouse_broadcast(NULL, count_share, NULL, NULL), ROUSE_ENOTRUN, "pool is NULL");
    assert_error(rouse_spawn_broadcast(pool, NULL, NULL, NULL), -EINVAL, "NULL");
    assert_error(rouse_scope_run(pool, NULL, NULL), ROUSE_ENOTRUN, "NULL function");
    assert_error(rouse_scope_run(pool, spawn_badly, NULL), -EINVAL, "scope is NULL");
    assert_error(rouse_for(pool, 0, 1, NULL, NULL), ROUSE_ENOTRUN, "NULL function");
    assert_error(rouse_for(pool, 2, 1, no_range, NULL), ROUSE_ENOTRUN, "after its end");
    assert_error(rouse_reduce(pool, 0, 1, NULL, no_combine, NULL, &result, SIZE_MAX), ROUSE_ENOTRUN,
                 "4096");
    assert_error(rouse_block_on(pool, NULL, NULL), ROUSE_ENOTRUN, "NULL");
    assert_error(rouse_task_spawn(NULL, NULL, do_nothing, NULL), -EINVAL, "name the task's pool");
    assert_error(rouse_task_join(NULL, ROUSE_FOREVER, NULL), -EINVAL, "NULL");
    assert_int_equal(rouse_pool_destroy(NULL), 0);
    assert_int_equal(rouse_pool_destroy(pool), 0);
}

static int destroy(void *pool) {
    return rouse_pool_destroy(pool);
}

static int install_nothing(void *pool) {
    return rouse_install(pool, do_nothing, NULL);
}

static int wait_for_own_task(void *pool) {
    rouse_task *task;
    CHECK(rouse_task_spawn(pool, &task, do_nothing, NULL) == 0);
    CHECK(rouse_task_join(task, ROUSE_FOREVER, NULL) == -EDEADLK);
    rouse_task_detach(task);
    return rouse_block_on(pool, do_nothing, NULL);
}

static int wait_for_own_group(void *group) {
    CHECK(rouse_group_spawn(group, NULL, NULL, do_nothing, NULL) == 0);
    CHECK(rouse_group_destroy(group) == -EDEADLK);
    return rouse_group_wait(group, ROUSE_FOREVER, NULL);
}

TEST(a_certain_deadlock_is_refused) {
    rouse_pool *pool = pool_of(1);
    rouse_pool *first = POOL(.use_current_thread = true),
               *second = POOL(.use_current_thread = true);
    assert_error(rouse_install(pool, destroy, pool), -EDEADLK, "own worker");
    assert_error(rouse_block_on(pool, destroy, pool), -EDEADLK, "own worker");
    assert_error(rouse_install(pool, destroy, first), -EPERM, "thread that made it");
    assert_error(rouse_install(first, install_nothing, second), ROUSE_ENOTRUN, "another pool");
    assert_error(rouse_install(pool, wait_for_own_task, pool), ROUSE_ENOTRUN, "only worker");
    rouse_group *group;
    assert_int_equal(rouse_group_create(&group), 0);
    assert_error(rouse_install(pool, wait_for_own_group, group), -EDEADLK,
                 "would block the worker");
    assert_int_equal(rouse_group_destroy(group), 0);
    rouse_pool_destroy(pool);
    rouse_pool_destroy(first);
    rouse_pool_destroy(second);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bad_config_names_the_option),
        cmocka_unit_test(a_newer_config_works_unless_it_uses_what_is_new),
        cmocka_unit_test(a_bad_argument_is_refused_with_the_fix),
        cmocka_unit_test(a_certain_deadlock_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
