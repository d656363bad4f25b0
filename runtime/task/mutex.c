/* One permit, and a record of who has it. */
#include "runtime/task/context.h"
#include "runtime/task/permits.h"
#include "trace/record/emit.h"

#include <rouse/sync.h>

#include <stdlib.h>

struct rouse_mutex {
    permits permit; /* first, so that the trace shows its waiters waiting for the mutex */
    /* As in rec_object. It is only compared with the reader's own identity, which no other thread
     * writes, so it needs no ordering. */
    uint64_t holder;
    rec_object *record;
};

static uint64_t caller_identity(void) {
    return this_thread.task ? task_current_id() : HOLDER_THREAD | record_self()->tid;
}

static void set_holder(rouse_mutex *mutex, uint64_t holder) {
    rec_thread *self = record_self();
    RECORD_SET(mutex->holder, holder);
    RECORD_SET(mutex->record->since, record_clock(self));
    RECORD_SET(mutex->record->object, holder);
    TRACE(self, mutex_holder, (uintptr_t)mutex, holder & HOLDER_THREAD ? 0 : holder,
          holder ? self->tid : 0);
}

static int fail_null(void) {
    return error_fixed(-EINVAL, "the mutex is NULL");
}

int rouse_mutex_create(rouse_mutex **mutex) {
    if (!mutex)
        return fail_null();
    rouse_mutex *created = *mutex = malloc(sizeof *created);
    if (!created)
        return error_fixed(-ENOMEM, "no memory for a mutex");
    permits_init(&created->permit, 1);
    created->holder = 0;

    rec_thread *self = record_self();
    rec_object *record = created->record = record_object_open(self);
    *record = (rec_object){.id = (uintptr_t)created,
                           .since = record_clock(self),
                           .deadline = INT64_MAX,
                           .worker = TRACE_NO_WORKER};
    /* The fields before the state; pairs with the reader's load of the state. */
    __atomic_store_n(&record->state, OBJECT_MUTEX, __ATOMIC_RELEASE);
    return 0;
}

static int lock_until(rouse_mutex *mutex, rouse_deadline deadline) {
    if (!mutex)
        return fail_null();
    uint64_t caller = caller_identity();
    if (RECORD_GET(mutex->holder) == caller && deadline.at != DEADLINE_TRY.at)
        return error_fixed(-EDEADLK, "this task or thread already holds the mutex; a job that "
                                     "holds one across a join needs rouse_isolate");
    int status = permits_take(&mutex->permit, WAIT_MUTEX, deadline);
    if (status == 0)
        set_holder(mutex, caller);
    return status;
}

int rouse_mutex_lock(rouse_mutex *mutex, rouse_deadline deadline) {
    int status = task_checkpoint();
    return status != 0 ? status : lock_until(mutex, deadline_from_user(deadline));
}

int rouse_mutex_try_lock(rouse_mutex *mutex) {
    return lock_until(mutex, DEADLINE_TRY);
}

int rouse_mutex_lock_uncancellable(rouse_mutex *mutex) {
    return lock_until(mutex, DEADLINE_UNCANCELLABLE);
}

int rouse_mutex_unlock(rouse_mutex *mutex) {
    if (!mutex)
        return fail_null();
    if (RECORD_GET(mutex->holder) != caller_identity())
        return error_fixed(-EPERM, "only the task or thread that locked a mutex may unlock it; "
                                   "to pass a turn along, use a semaphore");
    set_holder(mutex, 0);
    return permits_add(&mutex->permit, 1);
}

void rouse_mutex_destroy(rouse_mutex *mutex) {
    if (!mutex)
        return;
    record_object_close(record_self(), mutex->record);
    free(mutex);
}
