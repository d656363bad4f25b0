/* Exact orders, on pools of one worker. */
#include "tests/support/harness.h"

#include <string.h>

static char order[32];

static int note(void *letter) {
    size_t length = strlen(order);
    order[length] = *(const char *)letter;
    order[length + 1] = '\0';
    return 0;
}

static int note_share(void *letter, UNUSED unsigned index, UNUSED unsigned threads) {
    return note(letter);
}

static int note_scoped(UNUSED rouse_scope *scope, void *letter) {
    return note(letter);
}

static void expect(rouse_fn job, const char *expected) {
    for (int current_thread = 0; current_thread < 2; current_thread++) {
        rouse_pool *pool = POOL(.threads = 1, .use_current_thread = current_thread);
        order[0] = '\0';
        assert_int_equal(rouse_install(pool, job, pool), 0);
        rouse_pool_destroy(pool);
        assert_string_equal(order, expected);
    }
}

static int join_letters(UNUSED void *pool) {
    return rouse_join(note, "a", note, "b");
}

TEST(a_runs_before_b) {
    expect(join_letters, "ab");
}

static int spawn_lifo(UNUSED void *pool) {
    for (const char *letter = "abcd"; *letter; letter++)
        CHECK(rouse_spawn(NULL, note, (void *)letter) == 0);
    return 0;
}

static int spawn_fifo(UNUSED void *pool) {
    for (const char *letter = "abcd"; *letter; letter++)
        CHECK(rouse_spawn_fifo(NULL, note, (void *)letter) == 0);
    return 0;
}

static int spawn_mixed(UNUSED void *pool) {
    return rouse_spawn(NULL, note, "a") | rouse_spawn_fifo(NULL, note, "b") |
           rouse_spawn(NULL, note, "c") | rouse_spawn_fifo(NULL, note, "d");
}

TEST(spawns_are_lifo_and_fifo_spawns_are_fifo) {
    expect(spawn_lifo, "dcba");
    expect(spawn_fifo, "abcd");
    expect(spawn_mixed, "bcda");
}

static int spawn_child(rouse_scope *scope, void *letters) {
    note(letters);
    return rouse_scope_spawn(scope, note_scoped, (char *)letters + 1);
}

static int spawn_parents(rouse_scope *scope, UNUSED void *arg) {
    return rouse_scope_spawn(scope, spawn_child, "Aa") |
           rouse_scope_spawn(scope, spawn_child, "Bb");
}

static int lifo_scope(void *pool) {
    return rouse_scope_run(pool, spawn_parents, NULL) | note(".");
}

static int fifo_scope(void *pool) {
    return rouse_scope_run_fifo(pool, spawn_parents, NULL) | note(".");
}

TEST(a_scope_goes_depth_first_and_a_fifo_scope_breadth_first) {
    expect(lifo_scope, "BbAa.");
    expect(fifo_scope, "ABab.");
}

static int inject_letter(void *pool) {
    return rouse_spawn(pool, note, "i");
}

static int queue_one_of_each(void *pool) {
    return rouse_isolate(inject_letter, pool) | rouse_task_spawn(pool, NULL, note, "t") |
           rouse_spawn_broadcast(pool, note_share, "1", NULL) |
           rouse_spawn_broadcast(pool, note_share, "2", NULL) | rouse_spawn(pool, note, "l");
}

TEST(local_jobs_then_broadcasts_then_tasks_then_injected_jobs) {
    expect(queue_one_of_each, "l12ti");
}

static int yield_locally(void *pool) {
    CHECK(!rouse_has_local_work() && rouse_yield_now() == 0);
    CHECK(queue_one_of_each(pool) == 0 && rouse_has_local_work());
    while (rouse_yield_local() == 1)
        note("-");
    return note(".");
}

static int yield_to_anything(void *pool) {
    CHECK(queue_one_of_each(pool) == 0);
    while (rouse_yield_now() == 1)
        note("-");
    return note(".");
}

static int try_to_yield(UNUSED void *arg) {
    CHECK(rouse_yield_now() == -EPERM && rouse_yield_local() == -EPERM);
    return 0;
}

TEST(a_yield_runs_one_piece_of_work) {
    expect(yield_locally, "l-1-2-.ti");
    expect(yield_to_anything, "l-1-2-t-i-.");
    try_to_yield(NULL);
    assert_int_equal(rouse_block_on(rouse_pool_global(), try_to_yield, NULL), 0);
}

static int isolated_scope(void *pool) {
    CHECK(rouse_yield_now() == 0);
    return lifo_scope(pool);
}

static int isolate_over_other_work(void *pool) {
    return queue_one_of_each(pool) | rouse_isolate(isolated_scope, pool);
}

TEST(an_isolated_wait_takes_only_its_own_work) {
    rouse_pool *pool = pool_of(1);
    order[0] = '\0';
    assert_int_equal(rouse_install(pool, isolate_over_other_work, pool), 0);
    rouse_pool_destroy(pool);
    assert_memory_equal(order, "BbAa.", 5);
    assert_int_equal(strlen(order), 10);
}

static int spawn_self_until_set(void *flag) {
    return *(atomic_int *)flag ? 0 : rouse_spawn(NULL, spawn_self_until_set, flag);
}

TEST(an_endless_local_backlog_starves_neither_the_injector_nor_tasks) {
    rouse_pool *pool = pool_of(1);
    atomic_int flag = 0;
    assert_int_equal(rouse_install(pool, spawn_self_until_set, &flag), 0);
    assert_int_equal(rouse_block_on(pool, do_nothing, NULL), 0);
    assert_int_equal(rouse_install(pool, count_run, &flag), 0);
    rouse_pool_destroy(pool);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_runs_before_b),
        cmocka_unit_test(spawns_are_lifo_and_fifo_spawns_are_fifo),
        cmocka_unit_test(a_scope_goes_depth_first_and_a_fifo_scope_breadth_first),
        cmocka_unit_test(local_jobs_then_broadcasts_then_tasks_then_injected_jobs),
        cmocka_unit_test(a_yield_runs_one_piece_of_work),
        cmocka_unit_test(an_isolated_wait_takes_only_its_own_work),
        cmocka_unit_test(an_endless_local_backlog_starves_neither_the_injector_nor_tasks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
