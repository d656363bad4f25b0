/* What a process has one of: the global pool, and a fresh start after fork. */
#include "runtime/pool/lifecycle.h"

static rouse_pool *_Atomic global_pool;
static lock building;

/* The forking thread is the child's only one, and no longer anybody's worker. */
static void start_afresh(void) {
    process_generation++;
    global_pool = NULL;
    building = (lock){0};
    this_thread = (thread_context){0};
}

__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(NULL, NULL, start_afresh);
}

static int build(const rouse_pool_config *config) {
    int status = -EBUSY;
    lock_acquire(&building);
    rouse_pool *pool = NULL;
    if (!global_pool && (status = pool_create(&pool, config, true)) == 0)
        global_pool = pool;
    lock_release(&building);
    return status;
}

rouse_pool *rouse_pool_global(void) {
    rouse_pool *pool = global_pool;
    if (likely(pool))
        return pool;
    pool = rouse_pool_current();
    if (pool && pool->is_global) /* a start hook, which the builder is waiting for */
        return pool;
    build(NULL);
    return global_pool;
}

int rouse_pool_global_configure(const rouse_pool_config *config) {
    int status = build(config);
    if (status != -EBUSY)
        return status;
    return error_fixed(-EBUSY, "the global pool is already in use; configure it before the first "
                               "call that needs it");
}
