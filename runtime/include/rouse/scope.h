/* Scopes: any number of jobs that may borrow the caller's data, since the scope waits for them.
 *
 *     static int body(rouse_scope *scope, void *tree) {
 *         rouse_scope_spawn(scope, visit, left(tree));
 *         return visit(scope, right(tree));
 *     }
 *     status = rouse_scope_run(pool, body, tree);
 */
#ifndef ROUSE_SCOPE_H
#define ROUSE_SCOPE_H

#include <rouse/base.h>

typedef struct rouse_scope rouse_scope;
typedef int (*rouse_scope_fn)(rouse_scope *scope, void *arg);
typedef int (*rouse_scope_broadcast_fn)(rouse_scope *scope, void *arg, unsigned index,
                                        unsigned threads);

/* Each returns the body's failure, or else the first job's to fail. A worker runs its own spawns
 * newest first, or oldest first with _fifo. The body runs in the pool, or with _in_place in the
 * calling thread or task. */
ROUSE_API int rouse_scope_run(rouse_pool *pool, rouse_scope_fn body, void *arg);
ROUSE_API int rouse_scope_run_fifo(rouse_pool *pool, rouse_scope_fn body, void *arg);
ROUSE_API int rouse_scope_run_in_place(rouse_pool *pool, rouse_scope_fn body, void *arg);
ROUSE_API int rouse_scope_run_in_place_fifo(rouse_pool *pool, rouse_scope_fn body, void *arg);

/* Any thread may call these while the body or one of the scope's jobs is still running. */
ROUSE_API int rouse_scope_spawn(rouse_scope *scope, rouse_scope_fn fn, void *arg);
ROUSE_API int rouse_scope_spawn_copy(rouse_scope *scope, rouse_scope_fn fn, const void *arg,
                                     size_t size);
ROUSE_API int rouse_scope_spawn_broadcast(rouse_scope *scope, rouse_scope_broadcast_fn fn,
                                          void *arg);

/* Jobs that have not started are skipped, and further spawns give -ECANCELED. The scope awaits the
 * started ones, and then gives -ECANCELED unless something failed. */
ROUSE_API void rouse_scope_cancel(rouse_scope *scope);
ROUSE_API bool rouse_scope_cancelled(const rouse_scope *scope);

#endif
