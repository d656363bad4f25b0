/* A new task is work for anyone, wherever it was queued. */
#include "tests/support/actors.h"

/* The spawner sees a searcher and wakes nobody, but that searcher is on its way into a long job. */
THREAD_TEST(the_last_searcher_passes_on_a_task_in_its_own_queue) {
    rouse_pool *pool = POOL(.threads = 2, .disable_spinning = true);
    /* The first round has the pool's first task, for which no worker has marked itself idle. */
    for (int round = 0; round < 2; round++) {
        gate closed = {0};
        atomic_int runs = 0;
        await_all_parked(pool);
        trap_point(ROUSE_POINT_STOP_SEARCHING, 0);
        CHECK_OK(rouse_spawn(pool, wait_at_gate, &closed));
        await_trapped();
        CHECK_OK(rouse_task_spawn(pool, NULL, count_run, &runs));
        release_point();
        AWAIT(runs == 1 && closed.arrived == 1);
        closed.open = true;
        CHECK_OK(rouse_broadcast(pool, count_share, &runs, NULL));
    }
    return rouse_pool_destroy(pool);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_last_searcher_passes_on_a_task_in_its_own_queue),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
