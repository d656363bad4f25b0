/* Groups of tasks. */
#include "tests/support/actors.h"

static rouse_group *new_group(void) {
    rouse_group *group;
    CHECK_OK(rouse_group_create(&group));
    return group;
}

static int fail_after(void *ms) {
    CHECK_OK(rouse_sleep(ROUSE_MS(*(int *)ms)));
    return *(int *)ms < 100 ? *(int *)ms : rouse_panic("after %d ms", *(int *)ms);
}

TASK_TEST(a_wait_gives_the_first_failure_or_a_panic, paused_pool()) {
    rouse_group *group = new_group();
    int status, delays[] = {30, 20, 0, 100};
    for (int i = 0; i < 3; i++)
        CHECK_OK(rouse_group_spawn(group, NULL, "member", fail_after, &delays[i]));
    CHECK_EQ(rouse_group_wait(group, rouse_after(ROUSE_MS(25)), &status), -ETIMEDOUT);
    CHECK_OK(rouse_group_wait(group, ROUSE_FOREVER, &status));
    CHECK_EQ(status, 20);
    CHECK(rouse_group_wait(group, ROUSE_FOREVER, &status) == 0 && status == 0);

    for (int i = 0; i < 4; i++)
        CHECK_OK(rouse_group_spawn(group, NULL, NULL, fail_after, &delays[i]));
    CHECK_OK(rouse_sleep(ROUSE_SEC(1)));
    CHECK_FAILS(rouse_group_destroy(group), ROUSE_EPANIC, "after 100 ms");
    return 0;
}

typedef struct family {
    rouse_group *group;
    atomic_int started;
    atomic_int ended;
} family;

static int multiply_until_cancelled(void *arg) {
    family *self = arg;
    for (int i = 0, born = self->started++; i < 2 && born < 50; i++) {
        int status = rouse_group_spawn(self->group, NULL, NULL, multiply_until_cancelled, self);
        CHECK(status == 0 || status == -ECANCELED);
    }
    int status = rouse_sleep_until(ROUSE_FOREVER);
    self->ended++;
    return status;
}

ANY_CALLER_TEST(destroy_cancels_and_awaits_members_that_are_still_spawning) {
    rouse_pool *pool = service_pool(3);
    for (int round = 0; round < 10; round++) {
        family self = {.group = new_group()};
        CHECK_OK(rouse_group_spawn(self.group, pool, NULL, multiply_until_cancelled, &self));
        AWAIT(self.started >= round * 10);
        CHECK_OK(rouse_group_destroy(self.group));
        CHECK(self.ended > 0 && self.ended == self.started);
    }
    return rouse_pool_destroy(pool);
}

static int own_a_group(void *arg) {
    family *self = arg;
    self->group = new_group();
    CHECK_OK(rouse_group_spawn(self->group, NULL, NULL, multiply_until_cancelled, self));
    CHECK_EQ(rouse_group_wait(self->group, ROUSE_FOREVER, NULL), -ECANCELED);
    CHECK_EQ(self->ended, 0);
    CHECK_OK(rouse_group_destroy(self->group));
    return self->started - self->ended;
}

TASK_TEST(a_cancelled_owner_still_awaits_its_group, paused_pool()) {
    family self = {0};
    rouse_task *owner = spawned(own_a_group, &self);
    CHECK_OK(rouse_sleep(ROUSE_SEC(1)));
    rouse_task_cancel(owner);
    return joined(owner);
}

THREAD_TEST(the_owner_of_a_current_thread_pool_drives_it_while_it_waits) {
    rouse_pool *pool = service_pool(CURRENT_THREAD);
    rouse_group *group = new_group();
    int status, delay = 1;
    CHECK_OK(rouse_group_spawn(group, pool, NULL, fail_after, &delay));
    CHECK(rouse_group_wait(group, ROUSE_FOREVER, &status) == 0 && status == delay);
    CHECK_OK(rouse_group_spawn(group, pool, NULL, do_nothing, NULL));
    CHECK_OK(rouse_group_destroy(group));
    return rouse_pool_destroy(pool);
}

static int misuse_own_group(void *group) {
    CHECK_EQ(rouse_group_wait(group, ROUSE_FOREVER, NULL), -EDEADLK);
    CHECK_EQ(rouse_group_destroy(group), -EDEADLK);
    rouse_group_cancel(group);
    CHECK(rouse_task_cancelled());
    return 5;
}

TASK_TEST(misuse_is_refused, service_pool(2)) {
    rouse_group *group = new_group();
    int status;
    CHECK_EQ(rouse_group_spawn(group, NULL, NULL, NULL, NULL), -EINVAL);
    CHECK_OK(rouse_group_spawn(group, NULL, NULL, misuse_own_group, group));
    CHECK(rouse_group_wait(group, ROUSE_FOREVER, &status) == 0 && status == 5);
    CHECK_FAILS(rouse_group_spawn(group, NULL, NULL, do_nothing, NULL), -ECANCELED, "cancelled");
    return rouse_group_destroy(group);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wait_gives_the_first_failure_or_a_panic),
        cmocka_unit_test(destroy_cancels_and_awaits_members_that_are_still_spawning),
        cmocka_unit_test(a_cancelled_owner_still_awaits_its_group),
        cmocka_unit_test(the_owner_of_a_current_thread_pool_drives_it_while_it_waits),
        cmocka_unit_test(misuse_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
