/* What a task is told when it uses a driver that its pool has not enabled. */
#include <rouse/rouse.h>

#include <stdio.h>

static int take_a_nap(void *arg) {
    (void)arg;
    return rouse_sleep(ROUSE_MS(1));
}

static int open_a_port(void *arg) {
    (void)arg;
    rouse_io *listener;
    int status = rouse_listen(&listener, "127.0.0.1:0");
    rouse_close(listener);
    return status;
}

int main(void) {
    rouse_pool_config config = ROUSE_POOL_CONFIG_INIT;
    config.use_current_thread = true;
    rouse_pool *pool;
    if (rouse_pool_create(&pool, &config) != 0) {
        fprintf(stderr, "%s\n", rouse_last_error());
        return 1;
    }
    if (rouse_block_on(pool, take_a_nap, NULL) != 0)
        printf("sleep: %s\n", rouse_last_error());
    if (rouse_block_on(pool, open_a_port, NULL) != 0)
        printf("listen: %s\n", rouse_last_error());
    return rouse_pool_destroy(pool) != 0;
}
