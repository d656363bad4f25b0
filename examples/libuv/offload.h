/* uv_queue_work, but on a rouse pool: the work can use parallel loops, and shows by name in the
 * dashboard and in `rouse doctor`. These two files can be copied into any libuv program. */
#ifndef OFFLOAD_H
#define OFFLOAD_H

#include <rouse/rouse.h>
#include <uv.h>

/* `error` is empty if `status` is 0, and lasts until the callback returns. */
typedef void (*offload_done_fn)(void *arg, int status, const char *error);

/* Call it on the loop's thread. `work` runs in the pool, and then `done` on the loop, which stays
 * alive until then. If the work cannot be started, `done` gets that failure instead. */
void offload(uv_loop_t *loop, rouse_pool *pool, const char *name, rouse_fn work,
             offload_done_fn done, void *arg);

#endif
