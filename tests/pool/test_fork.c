#include "tests/support/harness.h"

#include "runtime/sched/pool.h"

#include <stdlib.h>
#include <string.h>

static rouse_pool *inherited, *inherited_global;
static rouse_task *inherited_task;

static int use_inherited_pools(void) {
    atomic_int runs = 0;
    CHECK(rouse_spawn(inherited, do_nothing, NULL) == -ECHILD);
    CHECK(strstr(rouse_last_error(), "fork"));
    CHECK(rouse_install(inherited, do_nothing, NULL) == ROUSE_ENOTRUN);
    CHECK(rouse_install(inherited_global, do_nothing, NULL) == ROUSE_ENOTRUN);
    CHECK(rouse_broadcast(inherited, count_share, &runs, NULL) == ROUSE_ENOTRUN);
    CHECK(rouse_block_on(inherited, do_nothing, NULL) == ROUSE_ENOTRUN);
    CHECK(rouse_task_spawn(inherited, NULL, do_nothing, NULL) == -ECHILD);
    CHECK(rouse_task_join(inherited_task, ROUSE_FOREVER, NULL) == -ECHILD);
    CHECK(rouse_pool_destroy(inherited) == -ECHILD);
    CHECK(rouse_worker_index() == -1);
    return 0;
}

static int start_afresh(void) {
    atomic_int runs = 0;
    use_inherited_pools();
    rouse_pool *own = POOL(.use_current_thread = true);
    CHECK(rouse_block_on(own, count_run, &runs) == 0 && rouse_pool_destroy(own) == 0);
#ifndef __SANITIZE_THREAD__ /* which cannot start threads after such a fork */
    rouse_pool *fresh = pool_of(3);
    CHECK(rouse_broadcast(fresh, count_share, &runs, NULL) == 0);
    CHECK(rouse_join(count_run, &runs, count_run, &runs) == 0 && runs == 6);
    CHECK(rouse_pool_global() != inherited_global && rouse_pool_destroy(fresh) == 0);
#endif
    return 0;
}

static int fork_here(UNUSED void *arg) {
    uint64_t events = record_self()->head;
    int status = run_in_child(start_afresh, NULL, 0);
    CHECK(record_self()->head == events); /* the child wrote nothing into our recorder */
    return status;
}

static int sleep_long(UNUSED void *arg) {
    return rouse_sleep(ROUSE_SEC(1000));
}

TEST(a_child_refuses_inherited_pools_and_makes_its_own) {
    if (getenv("ROUSE_EMULATED")) /* qemu cannot start threads after such a fork */
        skip();
    inherited = POOL(.threads = 2, .enable_time = true);
    inherited_global = rouse_pool_global();
    assert_int_equal(rouse_task_spawn(inherited, &inherited_task, sleep_long, NULL), 0);
    AWAIT(inherited->workers[0].task_count + inherited->workers[1].task_count == 1);
    /* A sanitizer's allocator does not survive a fork while another thread is inside it. */
    await_all_parked(inherited);
    await_all_parked(inherited_global);
    assert_int_equal(fork_here(NULL), 0);
    assert_int_equal(rouse_install(inherited, fork_here, NULL), 0);
    rouse_task_detach(inherited_task);
    assert_int_equal(rouse_pool_destroy(inherited), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_child_refuses_inherited_pools_and_makes_its_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
