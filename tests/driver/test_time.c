/* Sleeps, intervals and the paused clock. */
#include "tests/support/actors.h"

ANY_CALLER_TEST(a_sleep_is_never_early) {
    for (rouse_time duration = 1; duration < ROUSE_MS(8); duration *= 3) {
        rouse_time start = rouse_now();
        CHECK_OK(rouse_sleep(duration));
        CHECK(rouse_now() - start >= duration);
    }
    return 0;
}

ANY_CALLER_TEST(a_sleep_into_the_past_returns) {
    CHECK_OK(rouse_sleep(0));
    CHECK_OK(rouse_sleep(INT64_MIN));
    CHECK_OK(rouse_sleep_until(rouse_at(INT64_MIN)));
    return rouse_sleep_until(rouse_at(0));
}

ANY_CALLER_TEST(a_sleep_keeps_the_last_error) {
    int status = rouse_panic("row %d is bad", 7);
    CHECK_OK(rouse_sleep(ROUSE_US(100)));
    CHECK_FAILS(status, ROUSE_EPANIC, "row 7 is bad");
    return 0;
}

TASK_TEST(a_paused_clock_jumps_exactly_to_each_timer, paused_pool()) {
    rouse_time start = rouse_now();
    usleep(2000);
    CHECK_EQ(rouse_now(), start);
    /* Up to 139 years, so every level of the wheel has a turn. */
    for (rouse_time ms = 1; ms <= INT64_C(1) << 42; ms *= 8) {
        start = rouse_now();
        CHECK_OK(rouse_sleep(ROUSE_MS(ms)));
        CHECK_EQ(rouse_now() - start, ROUSE_MS(ms));
    }
    start = rouse_now();
    CHECK_OK(rouse_sleep(ROUSE_MS(1) + 1));
    CHECK_EQ(rouse_now() - start, ROUSE_MS(2));
    return 0;
}

static int sleep_until(void *deadline) {
    return rouse_sleep_until(*(rouse_deadline *)deadline);
}

TASK_TEST(the_last_deadline_never_comes, paused_pool()) {
    rouse_task *sleeper = spawned(sleep_until, &(rouse_deadline){INT64_MAX - 1});
    CHECK_EQ(rouse_task_join(sleeper, rouse_after(ROUSE_SEC(1000000000)), NULL), -ETIMEDOUT);
    rouse_task_cancel(sleeper);
    CHECK_EQ(joined(sleeper), -ECANCELED);
    return 0;
}

static int sleep_then_count(void *count) {
    CHECK_OK(rouse_sleep(ROUSE_SEC(10)));
    ++*(int *)count;
    return 0;
}

TASK_TEST(advancing_runs_what_it_passes, service_pool(CURRENT_THREAD)) {
    CHECK_FAILS(rouse_clock_advance(1), -EPERM, "start_paused");
    CHECK_OK(rouse_clock_pause());
    int count = 0;
    rouse_time start = rouse_now();
    rouse_task *sleeper = spawned(sleep_then_count, &count);
    CHECK_OK(rouse_task_yield());
    CHECK_OK(rouse_clock_advance(ROUSE_SEC(10) - 1));
    CHECK_EQ(count, 0);
    CHECK_EQ(rouse_now() - start, ROUSE_SEC(10) - 1);
    CHECK_OK(rouse_clock_advance(1));
    CHECK_EQ(count, 1);
    CHECK_EQ(rouse_clock_advance(-1), -EINVAL);
    CHECK_EQ(rouse_clock_advance(INT64_MAX), -EINVAL);
    return joined(sleeper);
}

ANY_CALLER_TEST(only_a_current_thread_pool_pauses) {
    CHECK_FAILS(rouse_clock_pause(), -EPERM, "use_current_thread");
    return 0;
}

static int dawdle(UNUSED void *arg) {
    return usleep(5000);
}

TASK_TEST(outstanding_work_holds_the_clock_back, paused_pool()) {
    int count = 0;
    rouse_time start = rouse_now();
    rouse_task *sleeper = spawned(sleep_then_count, &count);
    CHECK_OK(rouse_blocking(dawdle, NULL, ROUSE_FOREVER));
    CHECK_OK(rouse_join(dawdle, NULL, dawdle, NULL));
    CHECK_EQ(rouse_now(), start);
    CHECK_OK(joined(sleeper));
    CHECK_EQ(rouse_now() - start, ROUSE_SEC(10));
    return 0;
}

/* The period is 10 ms, and the caller is busy from 10 until 43. */
static void check_policy(rouse_missed_ticks policy, const int due_ms[5], const int given_ms[5]) {
    rouse_interval *interval;
    rouse_time start = rouse_now(), due;
    CHECK_OK(rouse_interval_create(&interval, ROUSE_MS(10), policy));
    for (int i = 0; i < 5; i++) {
        CHECK_OK(rouse_interval_tick(interval, ROUSE_FOREVER, &due));
        CHECK_EQ(due - start, ROUSE_MS(due_ms[i]));
        CHECK_EQ(rouse_now() - start, ROUSE_MS(given_ms[i]));
        CHECK_OK(rouse_clock_advance(i == 0 ? ROUSE_MS(33) : 0));
    }
    rouse_interval_destroy(interval);
}

TASK_TEST(missed_ticks_follow_the_policy, paused_pool()) {
    check_policy(ROUSE_MISSED_BURST, (int[]){10, 20, 30, 40, 50}, (int[]){10, 43, 43, 43, 50});
    check_policy(ROUSE_MISSED_DELAY, (int[]){10, 20, 53, 63, 73}, (int[]){10, 43, 53, 63, 73});
    check_policy(ROUSE_MISSED_SKIP, (int[]){10, 20, 50, 60, 70}, (int[]){10, 43, 50, 60, 70});
    return 0;
}

TASK_TEST(an_interval_does_not_drift_with_rounding, paused_pool()) {
    for (rouse_missed_ticks policy = 0; policy <= ROUSE_MISSED_SKIP; policy++) {
        rouse_interval *interval;
        rouse_time start = rouse_now(), due = 0;
        CHECK_OK(rouse_interval_create(&interval, ROUSE_US(2300), policy));
        for (int i = 0; i < 100; i++)
            CHECK_OK(rouse_interval_tick(interval, ROUSE_FOREVER, &due));
        CHECK_EQ(due - start, ROUSE_MS(230));
        rouse_interval_destroy(interval);
    }
    return 0;
}

TASK_TEST(a_tick_survives_a_timeout, paused_pool()) {
    rouse_interval *interval;
    rouse_time start = rouse_now();
    CHECK_EQ(rouse_interval_create(&interval, 0, ROUSE_MISSED_SKIP), -EINVAL);
    CHECK_OK(rouse_interval_create(&interval, ROUSE_MS(10), ROUSE_MISSED_SKIP));
    CHECK_EQ(rouse_interval_tick(interval, rouse_after(ROUSE_MS(4)), NULL), -ETIMEDOUT);
    CHECK_EQ(rouse_now() - start, ROUSE_MS(4));
    CHECK_OK(rouse_interval_tick(interval, ROUSE_FOREVER, NULL));
    CHECK_EQ(rouse_now() - start, ROUSE_MS(10));
    rouse_interval_destroy(interval);
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sleep_is_never_early),
        cmocka_unit_test(a_sleep_into_the_past_returns),
        cmocka_unit_test(a_sleep_keeps_the_last_error),
        cmocka_unit_test(a_paused_clock_jumps_exactly_to_each_timer),
        cmocka_unit_test(the_last_deadline_never_comes),
        cmocka_unit_test(advancing_runs_what_it_passes),
        cmocka_unit_test(only_a_current_thread_pool_pauses),
        cmocka_unit_test(outstanding_work_holds_the_clock_back),
        cmocka_unit_test(missed_ticks_follow_the_policy),
        cmocka_unit_test(an_interval_does_not_drift_with_rounding),
        cmocka_unit_test(a_tick_survives_a_timeout),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
