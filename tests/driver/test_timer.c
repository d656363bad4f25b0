/* Callback timers. */
#include "tests/support/actors.h"

typedef struct probe {
    rouse_timer *timer;
    atomic_int calls;
    atomic_bool may_return;
    atomic_bool returned;
    rouse_time called_at;
} probe;

static void note(void *arg) {
    probe *self = arg;
    self->called_at = rouse_now();
    self->calls++;
}

static void set_probe(probe *self, rouse_pool *pool, void (*fn)(void *), rouse_time after) {
    CHECK_OK(rouse_timer_create(pool, &self->timer, fn, self));
    CHECK_OK(rouse_timer_reset(self->timer, rouse_after(after)));
}

TASK_TEST(only_the_latest_deadline_counts, paused_pool()) {
    probe self = {0};
    rouse_time start = rouse_now();
    set_probe(&self, NULL, note, ROUSE_MS(5));
    CHECK_OK(rouse_timer_reset(self.timer, rouse_after(ROUSE_SEC(500))));
    CHECK_OK(rouse_timer_reset(self.timer, rouse_after(ROUSE_MS(70))));
    CHECK_OK(rouse_sleep(ROUSE_SEC(1000)));
    CHECK_EQ(self.calls, 1);
    CHECK_EQ(self.called_at - start, ROUSE_MS(70));
    CHECK_EQ(rouse_timer_cancel(self.timer), ROUSE_TIMER_IDLE);

    CHECK_OK(rouse_timer_reset(self.timer, rouse_after(ROUSE_MS(1))));
    CHECK_EQ(rouse_timer_cancel(self.timer), ROUSE_TIMER_PENDING);
    CHECK_OK(rouse_sleep(ROUSE_SEC(1)));
    CHECK_EQ(self.calls, 1);
    rouse_timer_destroy(self.timer);
    return 0;
}

static void repeat_thrice(void *arg) {
    probe *self = arg;
    note(self);
    CHECK_EQ(rouse_timer_cancel(self->timer), ROUSE_TIMER_RUNNING);
    CHECK_OK(rouse_timer_reset(self->timer, rouse_after(ROUSE_MS(10))));
    if (self->calls == 3)
        rouse_timer_destroy(self->timer);
}

TASK_TEST(a_callback_may_reset_and_destroy_its_timer, paused_pool()) {
    probe self = {0};
    rouse_time start = rouse_now();
    set_probe(&self, NULL, repeat_thrice, ROUSE_MS(10));
    CHECK_OK(rouse_sleep(ROUSE_SEC(1)));
    CHECK_EQ(self.calls, 3);
    CHECK_EQ(self.called_at - start, ROUSE_MS(30));
    return 0;
}

static void repeat_at_once(void *arg) {
    note(arg);
    CHECK_OK(rouse_timer_reset(((probe *)arg)->timer, rouse_at(0)));
}

TASK_TEST(a_timer_that_is_always_due_starves_nobody, service_pool(1)) {
    probe self = {0};
    set_probe(&self, NULL, repeat_at_once, 0);
    while (self.calls < 100)
        CHECK_OK(rouse_sleep(ROUSE_MS(1)));
    rouse_timer_destroy(self.timer);
    return 0;
}

static void destroy_other(void *arg) {
    probe *pair = arg;
    rouse_timer_destroy(pair[1].timer);
}

TASK_TEST(a_callback_may_destroy_a_timer_that_is_due_too, paused_pool()) {
    probe pair[2] = {0};
    set_probe(&pair[0], NULL, destroy_other, ROUSE_MS(1));
    set_probe(&pair[1], NULL, note, ROUSE_MS(1));
    CHECK_OK(rouse_sleep(ROUSE_MS(5)));
    CHECK_EQ(pair[1].calls, 0);
    rouse_timer_destroy(pair[0].timer);
    return 0;
}

static int await_other_call(void *other) {
    AWAIT(((probe *)other)->calls);
    return 0;
}

static void wait_for_work(void *arg) {
    probe *pair = arg;
    CHECK_OK(rouse_timer_reset(pair[1].timer, rouse_after(ROUSE_MS(1))));
    CHECK_OK(rouse_install(rouse_pool_global(), await_other_call, &pair[1]));
    note(pair);
}

THREAD_TEST(timers_go_on_while_a_callback_waits_for_work) {
    rouse_pool *pool = service_pool(1);
    probe pair[2] = {0};
    set_probe(&pair[1], pool, note, ROUSE_SEC(3600));
    set_probe(&pair[0], pool, wait_for_work, 0);
    AWAIT(pair[0].calls);
    rouse_timer_destroy(pair[0].timer);
    rouse_timer_destroy(pair[1].timer);
    return rouse_pool_destroy(pool);
}

static void linger(void *arg) {
    probe *self = arg;
    note(self);
    AWAIT(self->may_return);
    CHECK_OK(rouse_timer_reset(self->timer, rouse_at(0)));
    self->returned = true;
}

static int destroy_probe(void *arg) {
    probe *self = arg;
    CHECK_EQ(rouse_timer_cancel(self->timer), ROUSE_TIMER_RUNNING);
    rouse_timer_destroy(self->timer);
    CHECK(self->returned);
    return 0;
}

THREAD_TEST(destroy_awaits_a_running_callback) {
    for (actor_kind kind = 0; kind < ACTOR_KINDS; kind++) {
        rouse_pool *pool = service_pool(2);
        probe self = {0};
        set_probe(&self, pool, linger, 0);
        AWAIT(self.calls);
        actor destroyer;
        actor_start(&destroyer, kind, destroy_probe, &self);
        actor_await_waiting(&destroyer);
        self.may_return = true;
        CHECK_OK(actor_finish(&destroyer));
        CHECK_OK(rouse_pool_destroy(pool));
        CHECK_EQ(self.calls, 1);
    }
    return 0;
}

static void hold_up(void *closed) {
    wait_at_gate(closed);
}

static int set_both(void *arg) {
    probe *pair = arg;
    return rouse_timer_reset(pair[0].timer, rouse_at(0)) |
           rouse_timer_reset(pair[1].timer, rouse_at(0));
}

THREAD_TEST(a_reset_from_afar_overrides_a_timer_that_is_next_to_fire) {
    rouse_pool *pool = service_pool(1);
    gate closed = {0};
    probe pair[2] = {0};
    CHECK_OK(rouse_timer_create(pool, &pair[0].timer, hold_up, &closed));
    CHECK_OK(rouse_timer_create(pool, &pair[1].timer, note, &pair[1]));
    CHECK_OK(rouse_spawn(pool, set_both, pair));
    AWAIT(closed.arrived);
    CHECK_OK(rouse_timer_reset(pair[1].timer, rouse_after(ROUSE_SEC(3600))));
    closed.open = true;
    CHECK_OK(rouse_install(pool, do_nothing, NULL));
    CHECK_EQ(rouse_timer_cancel(pair[1].timer), ROUSE_TIMER_PENDING);
    rouse_timer_destroy(pair[0].timer);
    rouse_timer_destroy(pair[1].timer);
    return rouse_pool_destroy(pool) | pair[1].calls;
}

/* Each reset ends in exactly one of a call and a cancel that found it pending. */
ANY_CALLER_TEST(a_cancel_from_afar_tells_the_truth) {
    rouse_pool *pool = service_pool(1);
    probe self = {0};
    CHECK_OK(rouse_timer_create(pool, &self.timer, note, &self));
    int expected = 0;
    for (int round = 0; round < 3000; round++) {
        CHECK_OK(rouse_timer_reset(self.timer, rouse_at(0)));
        for (int64_t until = monotonic_ns() + round % 40 * 50; monotonic_ns() < until;) {
        }
        if (rouse_timer_cancel(self.timer) != ROUSE_TIMER_PENDING)
            expected++;
        AWAIT(rouse_timer_cancel(self.timer) == ROUSE_TIMER_IDLE);
        CHECK_EQ(self.calls, expected);
    }
    rouse_timer_destroy(self.timer);
    return rouse_pool_destroy(pool);
}

THREAD_TEST(a_timer_may_outlive_its_pool) {
    for (unsigned threads = CURRENT_THREAD; threads <= 2; threads++) {
        rouse_pool *pool = service_pool(threads);
        probe kept = {0}, dropped = {0};
        set_probe(&kept, pool, note, ROUSE_SEC(3600));
        set_probe(&dropped, pool, note, ROUSE_SEC(3600));
        rouse_timer_destroy(dropped.timer);
        CHECK_OK(rouse_pool_destroy(pool));
        CHECK_FAILS(rouse_timer_reset(kept.timer, rouse_at(0)), -ESHUTDOWN, "destroyed");
        rouse_timer_destroy(kept.timer);
        CHECK_EQ(kept.calls + dropped.calls, 0);
    }
    return 0;
}

static int count_job(void *arg) {
    ((probe *)arg)->calls--;
    return 0;
}

static void spawn_and_repeat(void *arg) {
    ((probe *)arg)->returned = true;
    repeat_at_once(arg);
    CHECK_OK(rouse_spawn(NULL, count_job, arg));
}

THREAD_TEST(a_shutdown_loses_no_work_that_a_callback_spawned) {
    for (int round = 0; round < 50; round++) {
        rouse_pool *pool = service_pool(2);
        probe self = {0};
        set_probe(&self, pool, spawn_and_repeat, 0);
        AWAIT(self.returned);
        CHECK_OK(rouse_pool_destroy(pool));
        CHECK_EQ(self.calls, 0);
        rouse_timer_destroy(self.timer);
    }
    return 0;
}

THREAD_TEST(bad_use_is_refused) {
    rouse_timer *timer;
    CHECK_FAILS(rouse_timer_create(NULL, &timer, note, NULL), -EINVAL, "pool");
    CHECK_FAILS(rouse_timer_create(rouse_pool_global(), &timer, NULL, NULL), -EINVAL, "function");
    CHECK_FAILS(rouse_timer_create(rouse_pool_global(), &timer, note, NULL), -ENOTSUP,
                "enable_time");
    CHECK_EQ(rouse_timer_reset(timer, ROUSE_FOREVER), -EINVAL);
    rouse_timer_destroy(timer);
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_latest_deadline_counts),
        cmocka_unit_test(a_callback_may_reset_and_destroy_its_timer),
        cmocka_unit_test(a_timer_that_is_always_due_starves_nobody),
        cmocka_unit_test(a_callback_may_destroy_a_timer_that_is_due_too),
        cmocka_unit_test(timers_go_on_while_a_callback_waits_for_work),
        cmocka_unit_test(destroy_awaits_a_running_callback),
        cmocka_unit_test(a_reset_from_afar_overrides_a_timer_that_is_next_to_fire),
        cmocka_unit_test(a_cancel_from_afar_tells_the_truth),
        cmocka_unit_test(a_timer_may_outlive_its_pool),
        cmocka_unit_test(a_shutdown_loses_no_work_that_a_callback_spawned),
        cmocka_unit_test(bad_use_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
