/* Starting and stopping a pool's workers. */
#ifndef ROUSE_POOL_LIFECYCLE_H
#define ROUSE_POOL_LIFECYCLE_H

#include "runtime/sched/pool.h"

int pool_create(rouse_pool **made, const rouse_pool_config *given, bool is_global);

/* Joins the threads of a pool that has no work left, and frees it. */
void pool_free(rouse_pool *pool);

#endif
