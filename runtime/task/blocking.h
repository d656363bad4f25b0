/* A pool's threads for blocking calls. */
#ifndef ROUSE_TASK_BLOCKING_H
#define ROUSE_TASK_BLOCKING_H

#include <rouse/base.h>

/* Joins them. Call it once the pool's tasks and jobs are over, and never for an inherited pool. */
void blocking_shutdown(rouse_pool *pool);

#endif
