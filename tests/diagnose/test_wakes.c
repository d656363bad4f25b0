/* Lost wakeups in a live process, and what only looks like one. */
#include "tests/diagnose/examine.h"
#include "trace/diagnose/diagnose.h"

#include <pthread.h>
#include <string.h>

static atomic_int runs;

static void await_lost(lost_step step, unsigned worker) {
    const finding *found = await_finding(FINDING_LOST_WAKEUP, true, CAUSE_LOST_WAKEUP, 0);
    assert_string_equal(lost_step_name(found->lost), lost_step_name(step));
    assert_int_equal(found->worker, worker);
    unsigned culprits = 0;
    CAP_EACH(link, found->chain)
        culprits += link->culprit;
    assert_int_equal(culprits, 1);
}

/* A swallowed unpark leaves a worker that only its timer can wake, so the pool stays as it is. */
static int lose_an_unpark(void) {
    rouse_pool *pool = POOL(.threads = 3, .enable_io = true);
    await_all_parked(pool);
    rouse_fault_set(ROUSE_FAULT_UNPARK, 1);
    CHECK(rouse_spawn_broadcast(pool, count_share, &runs, NULL) == 0);
    const finding *found = await_finding(FINDING_LOST_WAKEUP, true, CAUSE_LOST_WAKEUP, 0);
    return found->lost == LOST_UNPARK && found->worker == 1 ? 0 : 1;
}

TEST(a_dropped_unpark_is_named) {
    char output[4096];
    assert_int_equal(run_in_child(lose_an_unpark, output, sizeof output), 0);
}

TEST(a_dropped_notify_is_named) {
    rouse_pool *pool = pool_of(3);
    await_all_parked(pool);
    rouse_fault_set(ROUSE_FAULT_NOTIFY, 2);
    CHECK(rouse_spawn_broadcast(pool, count_share, &runs, NULL) == 0);
    await_lost(LOST_NOTIFY, 2);
    rouse_fault_set(ROUSE_FAULT_NOTIFY, ROUSE_FAULT_OFF);
    CHECK(rouse_broadcast(pool, count_share, &runs, NULL) == 0);
    assert_never(FINDING_LOST_WAKEUP);
    rouse_pool_destroy(pool);
}

TEST(a_blind_last_look_is_named_with_its_interleaving) {
    rouse_fault_set(ROUSE_FAULT_LAST_LOOK, 1);
    trap_point(ROUSE_POINT_SLEEPY, 1);
    rouse_pool *pool = pool_of(2);
    await_trapped();
    CHECK(rouse_spawn_broadcast(pool, count_share, &runs, NULL) == 0);
    release_point();
    await_lost(LOST_LAST_LOOK, 1);
    const finding *found = finding_of(FINDING_LOST_WAKEUP, true, 0);
    static const char *const steps[] = {"sleepy", "push", "notify", "last_look", "park"};
    assert_int_equal(found->chain.count, 5);
    for (size_t i = 0; i < 5; i++)
        assert_string_equal(found->chain.items[i].what, steps[i]);
    rouse_fault_set(ROUSE_FAULT_LAST_LOOK, ROUSE_FAULT_OFF);
    CHECK(rouse_broadcast(pool, count_share, &runs, NULL) == 0);
    rouse_pool_destroy(pool);
}

TEST(injected_work_that_woke_nobody_is_a_lost_wakeup) {
    rouse_pool *pool = pool_of(2);
    await_all_parked(pool);
    rouse_fault_set(ROUSE_FAULT_NOTIFY, ROUSE_FAULT_ALL);
    CHECK(rouse_spawn(pool, do_nothing, NULL) == 0);
    await_lost(LOST_NOTIFY, 0);
    rouse_fault_set(ROUSE_FAULT_NOTIFY, ROUSE_FAULT_OFF);
    CHECK(rouse_install(pool, do_nothing, NULL) == 0);
    rouse_pool_destroy(pool);
}

static int wait_for_mail(void *mail) {
    runs = -1;
    return rouse_notify_wait(mail, ROUSE_FOREVER);
}

static int keep_ticking(void *unused) {
    while (rouse_sleep(ROUSE_MS(1)) == 0) {
    }
    return do_nothing(unused);
}

static int lose_a_task_wake_on_a_lively_worker(void) {
    rouse_pool *pool = POOL(.threads = 1, .enable_time = true);
    rouse_notify *mail;
    CHECK(rouse_notify_create(&mail) == 0);
    CHECK(rouse_task_spawn(pool, NULL, wait_for_mail, mail) == 0);
    AWAIT(runs == -1);
    CHECK(rouse_install(pool, do_nothing, NULL) == 0);
    CHECK(rouse_task_spawn(pool, NULL, keep_ticking, NULL) == 0);
    rouse_fault_set(ROUSE_FAULT_TASK_WAKE, 0);
    rouse_notify_one(mail);
    return await_finding(FINDING_LOST_WAKEUP, true, CAUSE_LOST_WAKEUP, (uintptr_t)wait_for_mail)
               ->lost != LOST_TASK_WAKE;
}

TEST(a_dropped_task_wake_is_found_though_its_worker_keeps_waking) {
    char output[4096];
    assert_int_equal(run_in_child(lose_a_task_wake_on_a_lively_worker, output, sizeof output), 0);
}

static void *broadcast_once(void *pool) {
    CHECK(rouse_broadcast(pool, count_share, &runs, NULL) == 0);
    return NULL;
}

TEST(a_waker_held_between_its_push_and_its_unpark_is_no_lost_wakeup) {
    static const rouse_point points[] = {ROUSE_POINT_NOTIFY, ROUSE_POINT_RECOUNT,
                                         ROUSE_POINT_UNPARK};
    for (size_t i = 0; i < sizeof points / sizeof *points; i++) {
        rouse_pool *pool = pool_of(3);
        pthread_t waker;
        await_all_parked(pool);
        trap_point(points[i], 1);
        CHECK(pthread_create(&waker, NULL, broadcast_once, pool) == 0);
        await_trapped();
        assert_never(FINDING_LOST_WAKEUP);
        await_finding(FINDING_SLOW_BROADCAST, true, CAUSE_UNKNOWN, 0);
        release_point();
        pthread_join(waker, NULL);
        rouse_pool_destroy(pool);
    }
    examine();
    CAP_EACH(found, examined.findings)
        assert_int_not_equal(found->cause, CAUSE_LOST_WAKEUP);
}

static int yield_until_cancelled(void *unused) {
    while (rouse_task_yield() == 0) {
    }
    return do_nothing(unused);
}

TEST(self_waking_unstarted_idle_and_unjoined_tasks_are_no_finding) {
    rouse_pool *pool = POOL(.threads = 2), *own = POOL(.use_current_thread = true);
    rouse_task *restless, *finished, *idle, *unstarted;
    rouse_notify *mail;
    atomic_int ran = 0;
    CHECK(rouse_set_slow_threshold(ROUSE_SEC(60)) == 0); /* being preempted is not the subject */
    CHECK(rouse_notify_create(&mail) == 0);
    CHECK(rouse_task_spawn(pool, &restless, yield_until_cancelled, NULL) == 0);
    CHECK(rouse_task_spawn(pool, &finished, count_run, &ran) == 0);
    CHECK(rouse_task_spawn(pool, &idle, wait_for_mail, mail) == 0);
    CHECK(rouse_task_spawn(own, &unstarted, do_nothing, NULL) == 0);
    AWAIT(ran == 1);
    rouse_sleep(ROUSE_MS(30));
    capture *cap =
        capture_self((source_request){.parts = PARTS_DIAGNOSIS, .slow_ns = ROUSE_MS(10)});
    diagnosis result;
    CHECK(diagnose(cap, &(diagnose_options){ROUSE_MS(10), 0, true}, &result) == 0);
    CAP_EACH(found, result.findings) {
        /* On a loaded machine a worker may truly be off its CPU, and this thread long away. */
        bool by_load = found->kind == FINDING_STARVED_POOL ||
                       (found->kind == FINDING_STALLED_WORKER && found->cause != CAUSE_BUSY_JOB &&
                        found->cause != CAUSE_BLOCKED_JOB);
        if (!by_load)
            fail_msg("%s", found->summary);
    }
    diagnosis_free(&result);
    capture_free(cap);
    rouse_task *handles[] = {restless, finished, idle, unstarted};
    rouse_pool_destroy(pool);
    rouse_pool_destroy(own);
    for (size_t i = 0; i < 4; i++)
        CHECK(rouse_task_join(handles[i], ROUSE_FOREVER, NULL) == 0);
    rouse_notify_destroy(mail);
    CHECK(rouse_set_slow_threshold(ROUSE_MS(10)) == 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_dropped_unpark_is_named),
        cmocka_unit_test(a_dropped_task_wake_is_found_though_its_worker_keeps_waking),
        cmocka_unit_test(a_dropped_notify_is_named),
        cmocka_unit_test(a_blind_last_look_is_named_with_its_interleaving),
        cmocka_unit_test(injected_work_that_woke_nobody_is_a_lost_wakeup),
        cmocka_unit_test(a_waker_held_between_its_push_and_its_unpark_is_no_lost_wakeup),
        cmocka_unit_test(self_waking_unstarted_idle_and_unjoined_tasks_are_no_finding),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
