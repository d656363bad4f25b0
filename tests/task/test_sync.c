/* The mutex, the semaphore and the notify. */
#include "tests/support/actors.h"

typedef struct shared {
    rouse_mutex *mutex;
    rouse_semaphore *semaphore;
    rouse_notify *notify;
    int count;
    atomic_int inside;
    char order[8];
} shared;

static shared open_shared(size_t permits) {
    shared self = {0};
    CHECK_OK(rouse_mutex_create(&self.mutex));
    CHECK_OK(rouse_semaphore_create(&self.semaphore, permits));
    CHECK_OK(rouse_notify_create(&self.notify));
    return self;
}

static int close_shared(shared *self) {
    rouse_mutex_destroy(self->mutex);
    rouse_semaphore_destroy(self->semaphore);
    rouse_notify_destroy(self->notify);
    return 0;
}

static int contend(void *arg) {
    shared *self = arg;
    for (int done = 0, turn = 0; done < 1000; turn++) {
        rouse_deadline deadline = turn % 4 ? ROUSE_FOREVER : rouse_after(turn % 7 * 1000);
        if (rouse_semaphore_acquire(self->semaphore, deadline) != 0)
            continue;
        CHECK(++self->inside <= 3);
        if (rouse_mutex_lock(self->mutex, deadline) == 0) {
            int count = self->count;
            if (++done % 100 == 0)
                CHECK_OK(rouse_task_yield());
            self->count = count + 1;
            CHECK_OK(rouse_mutex_unlock(self->mutex));
        }
        self->inside--;
        CHECK_OK(rouse_semaphore_release(self->semaphore, 1));
    }
    return 0;
}

THREAD_TEST(tasks_jobs_and_threads_exclude_each_other) {
    shared self = open_shared(3);
    actor actors[2 * ACTOR_KINDS];
    for (int i = 0; i < 2 * ACTOR_KINDS; i++)
        actor_start(&actors[i], (actor_kind)(i % ACTOR_KINDS), contend, &self);
    for (int i = 0; i < 2 * ACTOR_KINDS; i++)
        CHECK_OK(actor_finish(&actors[i]));
    CHECK_EQ(self.count, 2 * ACTOR_KINDS * 1000);
    for (int i = 0; i < 3; i++)
        CHECK_OK(rouse_semaphore_try_acquire(self.semaphore));
    CHECK_EQ(rouse_semaphore_try_acquire(self.semaphore), -EAGAIN);
    return close_shared(&self);
}

static int misuse_held_mutex(void *mutex) {
    CHECK_FAILS(rouse_mutex_unlock(mutex), -EPERM, "semaphore");
    CHECK_EQ(rouse_mutex_try_lock(mutex), -EAGAIN);
    CHECK_EQ(rouse_mutex_lock(mutex, rouse_after(ROUSE_MS(1))), -ETIMEDOUT);
    return 0;
}

ANY_CALLER_TEST(a_mutex_knows_its_holder) {
    shared self = open_shared(SIZE_MAX);
    CHECK_EQ(rouse_mutex_unlock(self.mutex), -EPERM);
    CHECK_OK(rouse_mutex_try_lock(self.mutex));
    CHECK_FAILS(rouse_mutex_lock(self.mutex, ROUSE_FOREVER), -EDEADLK, "already holds");
    run_as_each_kind(misuse_held_mutex, self.mutex);
    CHECK_OK(rouse_mutex_unlock(self.mutex));
    CHECK_EQ(rouse_semaphore_release(self.semaphore, 1), -EOVERFLOW);
    return close_shared(&self);
}

static int sign_in(void *arg) {
    shared *self = arg;
    char name = (char)('a' + self->inside++);
    int status = rouse_mutex_lock(self->mutex, ROUSE_FOREVER);
    if (status != 0) {
        CHECK_OK(rouse_mutex_lock_uncancellable(self->mutex));
        name = (char)(name - 'a' + 'A');
    }
    self->order[self->count++] = name;
    CHECK_OK(rouse_mutex_unlock(self->mutex));
    return status;
}

TASK_TEST(waiters_take_turns_and_a_cancelled_one_can_clean_up, paused_pool()) {
    shared self = open_shared(0);
    CHECK_OK(rouse_mutex_lock(self.mutex, ROUSE_FOREVER));
    rouse_task *tasks[] = {spawned(sign_in, &self), spawned(sign_in, &self),
                           spawned(sign_in, &self)};
    CHECK_OK(rouse_task_yield());
    rouse_task_cancel(tasks[0]);
    CHECK_OK(rouse_sleep(ROUSE_MS(1)));
    CHECK_OK(rouse_mutex_unlock(self.mutex));
    CHECK_OK(sign_in(&self));
    CHECK_OK(strcmp(self.order, "bcAd"));
    CHECK_EQ(joined(tasks[0]), -ECANCELED);
    CHECK_OK(joined(tasks[1]) | joined(tasks[2]));
    return close_shared(&self);
}

/* The job runs before the task that the unlock woke, and on the same worker. */
TASK_TEST(a_job_is_not_stuck_behind_a_woken_task, paused_pool()) {
    shared self = open_shared(0);
    CHECK_OK(rouse_mutex_lock(self.mutex, ROUSE_FOREVER));
    rouse_task *waiter = spawned(sign_in, &self);
    CHECK_OK(rouse_task_yield());
    CHECK_OK(rouse_spawn(rouse_pool_current(), sign_in, &self));
    CHECK_OK(rouse_mutex_unlock(self.mutex));
    CHECK_OK(joined(waiter));
    CHECK_OK(strcmp(self.order, "ba"));
    return close_shared(&self);
}

static int sign_in_after_a_task(void *arg) {
    shared *self = arg;
    CHECK_OK(rouse_task_spawn(NULL, NULL, sign_in, self));
    while (!self->inside)
        rouse_yield_now();
    return sign_in(self);
}

THREAD_TEST(a_job_is_not_stuck_behind_a_queued_task) {
    shared self = open_shared(0);
    CHECK_OK(rouse_mutex_lock(self.mutex, ROUSE_FOREVER));
    actor job;
    actor_start(&job, AS_JOB, sign_in_after_a_task, &self);
    actor_await_waiting(&job);
    CHECK_OK(rouse_mutex_unlock(self.mutex));
    AWAIT(rouse_mutex_lock(self.mutex, ROUSE_FOREVER) == 0);
    CHECK_OK(strcmp(self.order, "ba"));
    CHECK_OK(rouse_mutex_unlock(self.mutex));
    CHECK_OK(actor_finish(&job));
    return close_shared(&self);
}

static int acquire(void *semaphore) {
    return rouse_semaphore_acquire(semaphore, ROUSE_FOREVER);
}

static int steal_permit(void *semaphore) {
    CHECK_OK(rouse_semaphore_try_acquire(semaphore));
    return 0;
}

TASK_TEST(a_task_whose_permit_a_job_took_keeps_its_place, paused_pool()) {
    shared self = open_shared(0);
    rouse_task *first = spawned(acquire, self.semaphore),
               *second = spawned(acquire, self.semaphore);
    CHECK_OK(rouse_task_yield());
    CHECK_OK(rouse_semaphore_release(self.semaphore, 1));
    CHECK_EQ(rouse_semaphore_try_acquire(self.semaphore), -EAGAIN);
    CHECK_OK(rouse_spawn(rouse_pool_current(), steal_permit, self.semaphore));
    CHECK_EQ(rouse_task_join(first, rouse_after(ROUSE_SEC(1)), NULL), -ETIMEDOUT);
    CHECK_OK(rouse_semaphore_release(self.semaphore, 1));
    CHECK_OK(joined(first));
    CHECK_OK(rouse_semaphore_release(self.semaphore, 2));
    CHECK_OK(joined(second));
    CHECK_OK(rouse_semaphore_try_acquire(self.semaphore));
    return close_shared(&self);
}

static int await_notify(void *notify) {
    return rouse_notify_wait(notify, ROUSE_FOREVER);
}

ANY_CALLER_TEST(one_notification_is_stored_and_an_epoch_misses_none) {
    shared self = open_shared(0);
    rouse_notify_one(self.notify);
    rouse_notify_one(self.notify);
    CHECK_OK(await_notify(self.notify));
    uint64_t epoch = rouse_notify_epoch(self.notify);
    rouse_notify_all(self.notify);
    CHECK_EQ(rouse_notify_wait(self.notify, rouse_after(ROUSE_MS(1))), -ETIMEDOUT);
    CHECK_OK(rouse_notify_wait_since(self.notify, epoch, ROUSE_FOREVER));
    return close_shared(&self);
}

THREAD_TEST(notify_wakes_the_oldest_or_everyone) {
    shared self = open_shared(0);
    actor waiters[ACTOR_KINDS + 1];
    for (int i = 0; i <= ACTOR_KINDS; i++) {
        actor_start(&waiters[i], (actor_kind)(i % ACTOR_KINDS), await_notify, self.notify);
        actor_await_waiting(&waiters[i]);
    }
    rouse_notify_one(self.notify);
    CHECK_OK(actor_finish(&waiters[0]));
    for (int i = 1; i <= ACTOR_KINDS; i++)
        actor_await_waiting(&waiters[i]);
    rouse_notify_all(self.notify);
    for (int i = 1; i <= ACTOR_KINDS; i++)
        CHECK_OK(actor_finish(&waiters[i]));
    return close_shared(&self);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tasks_jobs_and_threads_exclude_each_other),
        cmocka_unit_test(a_mutex_knows_its_holder),
        cmocka_unit_test(waiters_take_turns_and_a_cancelled_one_can_clean_up),
        cmocka_unit_test(a_job_is_not_stuck_behind_a_woken_task),
        cmocka_unit_test(a_job_is_not_stuck_behind_a_queued_task),
        cmocka_unit_test(a_task_whose_permit_a_job_took_keeps_its_place),
        cmocka_unit_test(one_notification_is_stored_and_an_epoch_misses_none),
        cmocka_unit_test(notify_wakes_the_oldest_or_everyone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
