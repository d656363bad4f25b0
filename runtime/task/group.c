#include "runtime/task/context.h"
#include "runtime/task/task.h"
#include "runtime/task/waiter.h"

#include <rouse/group.h>

#include <stdlib.h>

struct rouse_group {
    lock guard;
    bool cancelled;
    size_t undriven; /* members in current-thread pools, which run only while the owner waits */
    list_link members;
    list_link waiters;
    outcome failure; /* the first that no wait has reported */
};

typedef struct member {
    list_link link;
    rouse_group *group;
    rouse_task *task;
} member;

static int fail_null(void) {
    return error_fixed(-EINVAL, "the group is NULL");
}

int rouse_group_create(rouse_group **group) {
    if (!group)
        return fail_null();
    if (!(*group = calloc(1, sizeof **group)))
        return error_fixed(-ENOMEM, "no memory for a group");
    list_init(&(*group)->members);
    list_init(&(*group)->waiters);
    return 0;
}

static void member_finished(void *owner, outcome *result) {
    member *self = owner;
    rouse_group *group = self->group;
    wake_list woken = {0};
    lock_acquire(&group->guard);
    if (group->cancelled && result->status == -ECANCELED)
        free(result->message);
    else
        group->failure = outcome_first(group->failure, *result);
    list_remove(&self->link);
    group->undriven -= self->task->pool_owner != NULL;
    if (list_is_empty(&group->members))
        wake_list_claim_all(&woken, &group->waiters, 0);
    lock_release(&group->guard);
    rouse_task_detach(self->task);
    free(self);
    wake_list_wake(&woken);
}

int rouse_group_spawn(rouse_group *group, rouse_pool *pool, const char *name, rouse_fn fn,
                      void *arg) {
    if (!group)
        return fail_null();
    member *joining = malloc(sizeof *joining);
    if (!joining)
        return error_fixed(-ENOMEM, "no memory for a task");
    joining->group = group;

    /* Under the lock, so that neither a cancel nor the task's end sees half a member. */
    lock_acquire(&group->guard);
    int status = -ECANCELED;
    if (group->cancelled)
        error_fixed(status, "the group is cancelled, and takes no new tasks");
    else
        status = task_spawn_owned(pool, &joining->task, name, fn, arg, member_finished, joining);
    if (status == 0) {
        list_append(&group->members, &joining->link);
        group->undriven += joining->task->pool_owner != NULL;
    }
    lock_release(&group->guard);
    if (status != 0)
        free(joining);
    return status;
}

/* For a wait with no deadline. */
static int refuse_job(rouse_group *group) {
    int status = 0;
    if (!this_thread.job_worker)
        return 0;
    lock_acquire(&group->guard);
    for (list_link *link = group->members.next; link != &group->members && status == 0;
         link = link->next)
        status = task_check_job_may_wait(container_of(link, member, link)->task);
    lock_release(&group->guard);
    return status;
}

static int refuse_deadlock(rouse_group *group, rouse_deadline deadline) {
    const rouse_task *caller = this_thread.task;
    if (caller && caller->finished == member_finished && ((member *)caller->owner)->group == group)
        return error_fixed(-EDEADLK, "a task cannot wait for the group that it is in");
    return deadline.at == INT64_MAX ? refuse_job(group) : 0;
}

static void drive_own_pool(const rouse_group *group, latch *wait) {
    for (list_link *link = group->members.next; link != &group->members; link = link->next) {
        const rouse_task *task = container_of(link, member, link)->task;
        if (task->pool_owner == &this_thread) {
            latch_init_on(wait, task->pool, WAIT_GROUP, wait->object);
            return;
        }
    }
}

/* Takes the failure once there have been no members. */
static int await_members(rouse_group *group, rouse_deadline deadline, outcome *failure) {
    lock_acquire(&group->guard);
    if (!list_is_empty(&group->members)) {
        waiter self;
        waiter_init(&self, WAIT_GROUP, (uintptr_t)group, NULL);
        if (group->undriven && !this_thread.worker)
            drive_own_pool(group, &self.latch);
        list_append(&group->waiters, &self.link);
        int status = waiter_wait(&self, &group->guard, deadline);
        if (status != 0)
            return status;
        lock_acquire(&group->guard);
    }
    *failure = group->failure;
    group->failure = (outcome){0};
    lock_release(&group->guard);
    return 0;
}

int rouse_group_wait(rouse_group *group, rouse_deadline deadline, int *status) {
    if (!group)
        return fail_null();
    outcome failure;
    int waited;
    if ((waited = task_checkpoint()) != 0 || (waited = refuse_deadlock(group, deadline)) != 0 ||
        (waited = await_members(group, deadline_from_user(deadline), &failure)) != 0)
        return waited;
    int first = outcome_deliver(failure);
    if (status)
        *status = first;
    return 0;
}

void rouse_group_cancel(rouse_group *group) {
    if (!group)
        return;
    lock_acquire(&group->guard);
    group->cancelled = true;
    for (list_link *link = group->members.next; link != &group->members; link = link->next)
        rouse_task_cancel(container_of(link, member, link)->task);
    lock_release(&group->guard);
}

int rouse_group_destroy(rouse_group *group) {
    if (!group)
        return 0;
    int status = refuse_deadlock(group, ROUSE_FOREVER);
    if (status != 0)
        return status;
    rouse_group_cancel(group);
    outcome failure = {0};
    await_members(group, DEADLINE_UNCANCELLABLE, &failure);
    free(group);
    return outcome_deliver(failure);
}
