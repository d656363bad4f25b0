/* A mutex, a semaphore and a notify, among any mix of tasks, jobs and plain threads.
 *
 * Waits give 0, -ETIMEDOUT or -ECANCELED, and one that fails has taken nothing. Waiters are served
 * in order, except that a job goes first for a mutex or a permit, since it holds up a whole worker.
 * The try_ calls give -EAGAIN instead of waiting, and work in a cancelled task too. Destroy only
 * what nobody is waiting on; NULL is ignored. */
#ifndef ROUSE_SYNC_H
#define ROUSE_SYNC_H

#include <rouse/base.h>

/* A task may hold it while suspended. The recorder knows its holder, so deadlocks are diagnosed. */
typedef struct rouse_mutex rouse_mutex;

ROUSE_API int rouse_mutex_create(rouse_mutex **mutex);
/* -EDEADLK if the calling task or thread holds it already. */
ROUSE_API int rouse_mutex_lock(rouse_mutex *mutex, rouse_deadline deadline);
ROUSE_API int rouse_mutex_try_lock(rouse_mutex *mutex);
/* For cleaning up in a cancelled task: waits for as long as it takes. */
ROUSE_API int rouse_mutex_lock_uncancellable(rouse_mutex *mutex);
/* -EPERM unless the caller holds it. */
ROUSE_API int rouse_mutex_unlock(rouse_mutex *mutex);
ROUSE_API void rouse_mutex_destroy(rouse_mutex *mutex);

typedef struct rouse_semaphore rouse_semaphore;

ROUSE_API int rouse_semaphore_create(rouse_semaphore **semaphore, size_t permits);
ROUSE_API int rouse_semaphore_acquire(rouse_semaphore *semaphore, rouse_deadline deadline);
ROUSE_API int rouse_semaphore_try_acquire(rouse_semaphore *semaphore);
/* Anyone may add permits. -EOVERFLOW if there would be more than SIZE_MAX. */
ROUSE_API int rouse_semaphore_release(rouse_semaphore *semaphore, size_t permits);
ROUSE_API void rouse_semaphore_destroy(rouse_semaphore *semaphore);

/* Tells waiters that something has changed. To miss no rouse_notify_all, take the epoch first:
 *
 *     for (;;) {
 *         uint64_t epoch = rouse_notify_epoch(changed);
 *         if (is_ready() || rouse_notify_wait_since(changed, epoch, ROUSE_FOREVER) != 0)
 *             break;
 *     }
 */
typedef struct rouse_notify rouse_notify;

ROUSE_API int rouse_notify_create(rouse_notify **notify);
/* Wakes the oldest waiter, or if there is none lets the next wait pass. These do not add up. */
ROUSE_API void rouse_notify_one(rouse_notify *notify);
/* Wakes everyone who is waiting, and starts a new epoch. */
ROUSE_API void rouse_notify_all(rouse_notify *notify);
ROUSE_API int rouse_notify_wait(rouse_notify *notify, rouse_deadline deadline);
ROUSE_API uint64_t rouse_notify_epoch(const rouse_notify *notify);
/* Like rouse_notify_wait, but returns at once if `epoch` is over. */
ROUSE_API int rouse_notify_wait_since(rouse_notify *notify, uint64_t epoch,
                                      rouse_deadline deadline);
ROUSE_API void rouse_notify_destroy(rouse_notify *notify);

#endif
