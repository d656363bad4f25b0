/* How often a worker parks: never for yields, once for each sleep, and once for sleeps that end in
 * the same millisecond. */
#include <rouse/rouse.h>

#include <stdio.h>

static void count_park(void *parks, unsigned index) {
    (void)index;
    ++*(int *)parks;
}

static int yield_often(void *arg) {
    (void)arg;
    int status = 0;
    for (int i = 0; i < 1000 && status == 0; i++)
        status = rouse_task_yield();
    return status;
}

static int nap(void *arg) {
    (void)arg;
    return rouse_sleep(ROUSE_MS(10));
}

static int nap_in_turn(void *arg) {
    int status = 0;
    for (int i = 0; i < 5 && status == 0; i++)
        status = nap(arg);
    return status;
}

static int nap_together(void *arg) {
    rouse_group *nappers = NULL;
    int status = rouse_group_create(&nappers);
    for (int i = 0; i < 5 && status == 0; i++)
        status = rouse_group_spawn(nappers, NULL, "napper", nap, arg);
    if (status == 0)
        rouse_group_wait(nappers, ROUSE_FOREVER, &status);
    rouse_group_destroy(nappers);
    return status;
}

static bool measure(const char *what, rouse_fn fn) {
    int parks = 0;
    rouse_pool_config config = ROUSE_POOL_CONFIG_INIT;
    config.use_current_thread = true;
    config.enable_time = true;
    config.on_thread_park = count_park;
    config.hook_arg = &parks;
    rouse_pool *pool = NULL;
    bool worked = rouse_pool_create(&pool, &config) == 0 && rouse_block_on(pool, fn, NULL) == 0;
    if (worked)
        printf("%-26s %d parks\n", what, parks);
    else
        fprintf(stderr, "%s: %s\n", what, rouse_last_error());
    rouse_pool_destroy(pool);
    return worked;
}

int main(void) {
    return !(measure("1000 yields:", yield_often) && measure("5 sleeps of 10 ms:", nap_in_turn) &&
             measure("5 spawned sleeps of 10 ms:", nap_together));
}
