#include "runtime/task/context.h"
#include "runtime/task/waiter.h"

#include <rouse/sync.h>

#include <stdlib.h>

struct rouse_notify {
    lock guard;
    bool stored;            /* a rouse_notify_one found nobody waiting */
    _Atomic uint64_t epoch; /* changes under `guard` */
    list_link waiters;
};

static int fail_null(void) {
    return error_fixed(-EINVAL, "the notify is NULL");
}

int rouse_notify_create(rouse_notify **notify) {
    if (!notify)
        return fail_null();
    if (!(*notify = calloc(1, sizeof **notify)))
        return error_fixed(-ENOMEM, "no memory for a notify");
    list_init(&(*notify)->waiters);
    return 0;
}

void rouse_notify_one(rouse_notify *notify) {
    if (!notify)
        return;
    lock_acquire(&notify->guard);
    waiter *oldest = waiter_claim(&notify->waiters);
    if (!oldest)
        notify->stored = true;
    lock_release(&notify->guard);
    if (oldest)
        latch_set(&oldest->latch);
}

void rouse_notify_all(rouse_notify *notify) {
    if (!notify)
        return;
    wake_list woken = {0};
    lock_acquire(&notify->guard);
    atomic_fetch_add(&notify->epoch, 1);
    wake_list_claim_all(&woken, &notify->waiters, 0);
    lock_release(&notify->guard);
    wake_list_wake(&woken);
}

uint64_t rouse_notify_epoch(const rouse_notify *notify) {
    return notify ? atomic_load(&notify->epoch) : 0;
}

int rouse_notify_wait_since(rouse_notify *notify, uint64_t epoch, rouse_deadline deadline) {
    if (!notify)
        return fail_null();
    int status = task_checkpoint();
    if (status != 0)
        return status;
    lock_acquire(&notify->guard);
    if (atomic_load(&notify->epoch) == epoch) {
        if (!notify->stored) {
            waiter self;
            waiter_init(&self, WAIT_NOTIFY, (uintptr_t)notify, NULL);
            list_append(&notify->waiters, &self.link);
            return waiter_wait(&self, &notify->guard, deadline_from_user(deadline));
        }
        notify->stored = false;
    }
    lock_release(&notify->guard);
    return 0;
}

int rouse_notify_wait(rouse_notify *notify, rouse_deadline deadline) {
    return rouse_notify_wait_since(notify, rouse_notify_epoch(notify), deadline);
}

void rouse_notify_destroy(rouse_notify *notify) {
    free(notify);
}
