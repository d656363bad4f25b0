#include "runtime/task/context.h"
#include "runtime/task/permits.h"

#include <rouse/sync.h>

#include <stdlib.h>

struct rouse_semaphore {
    permits permits;
};

static int fail_null(void) {
    return error_fixed(-EINVAL, "the semaphore is NULL");
}

int rouse_semaphore_create(rouse_semaphore **semaphore, size_t permits) {
    if (!semaphore)
        return fail_null();
    if (!(*semaphore = malloc(sizeof **semaphore)))
        return error_fixed(-ENOMEM, "no memory for a semaphore");
    permits_init(&(*semaphore)->permits, permits);
    return 0;
}

int rouse_semaphore_acquire(rouse_semaphore *semaphore, rouse_deadline deadline) {
    int status = semaphore ? task_checkpoint() : fail_null();
    if (status != 0)
        return status;
    return permits_take(&semaphore->permits, WAIT_SEMAPHORE, deadline_from_user(deadline));
}

int rouse_semaphore_try_acquire(rouse_semaphore *semaphore) {
    return semaphore ? permits_take(&semaphore->permits, WAIT_SEMAPHORE, DEADLINE_TRY)
                     : fail_null();
}

int rouse_semaphore_release(rouse_semaphore *semaphore, size_t permits) {
    return semaphore ? permits_add(&semaphore->permits, permits) : fail_null();
}

void rouse_semaphore_destroy(rouse_semaphore *semaphore) {
    free(semaphore);
}
