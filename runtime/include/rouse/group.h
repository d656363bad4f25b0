/* Groups: tasks that are awaited or cancelled together. A member that has ended costs nothing, so
 * a server can keep all of its connections in one group.
 *
 *     while (rouse_accept(listener, &client, ROUSE_FOREVER) == 0)
 *         rouse_group_spawn(clients, NULL, "client", serve, client);
 *     rouse_group_destroy(clients);
 */
#ifndef ROUSE_GROUP_H
#define ROUSE_GROUP_H

#include <rouse/base.h>

typedef struct rouse_group rouse_group;

ROUSE_API int rouse_group_create(rouse_group **group);

/* From anywhere, members included. A NULL pool is the caller's own, and `name` may be NULL. Gives
 * -ECANCELED once the group is cancelled; after any failure, fn will not run. */
ROUSE_API int rouse_group_spawn(rouse_group *group, rouse_pool *pool, const char *name, rouse_fn fn,
                                void *arg);

/* Waits until there are no members. It then stores, if `status` is not NULL, the first failure
 * since the last such wait, or 0. A member that waits for its own group gets -EDEADLK, and so does
 * a job that would wait for ever on the worker that a member needs. */
ROUSE_API int rouse_group_wait(rouse_group *group, rouse_deadline deadline, int *status);

/* Cancels every member. The group stays cancelled. */
ROUSE_API void rouse_group_cancel(rouse_group *group);

/* Cancels the members, awaits them even in a cancelled task, and frees the group. Returns the first
 * failure that no wait has reported; -ECANCELED from a cancelled member is no failure. Where a wait
 * would give -EDEADLK, so does this, and nothing is done. NULL is ignored. */
ROUSE_API int rouse_group_destroy(rouse_group *group);

#endif
