#include "tests/host/service.h"

#include <rouse/rouse.h>

#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#define WORKERS 3
#define DEPTH 8 /* enough pending halves that most would be private */

#define REQUIRE(condition)                                                                  \
    do {                                                                                    \
        if (!(condition)) {                                                                 \
            fprintf(stderr, "line %d: %s: %s\n", __LINE__, #condition, rouse_last_error()); \
            exit(1);                                                                        \
        }                                                                                   \
    } while (0)

typedef struct nest {
    unsigned depth;
    sem_t stolen;
} nest;

static int second_half(void *arg) {
    return sem_post(&((nest *)arg)->stolen);
}

/* The innermost first half blocks until thieves have run every second half. */
static int first_half(void *arg) {
    nest *joins = arg;
    if (joins->depth++ < DEPTH)
        return rouse_join(first_half, joins, second_half, joins);
    for (int i = 0; i < DEPTH; i++)
        REQUIRE(sem_wait(&joins->stolen) == 0);
    return 0;
}

static int count_share(void *shares, unsigned index, unsigned threads) {
    atomic_fetch_add((atomic_uint *)shares, 1);
    return index < threads ? 0 : 1;
}

static rouse_process *spawn_shell(const char *command) {
    rouse_process_config config = ROUSE_PROCESS_CONFIG_INIT;
    config.argv = (const char *[]){"sh", "-c", command, NULL};
    config.stdio[0] = ROUSE_STDIO_PIPE;
    rouse_process *child;
    REQUIRE(rouse_process_spawn(&child, &config) == 0);
    return child;
}

static int await_child(void *arg) {
    (void)arg;
    rouse_process *child = spawn_shell("read line");
    rouse_exit result;
    REQUIRE(rouse_process_wait(child, rouse_after(ROUSE_MS(1)), &result) == -ETIMEDOUT);
    REQUIRE(rouse_process_kill(child, SIGTERM) == 0);
    REQUIRE(rouse_process_wait(child, ROUSE_FOREVER, &result) == 0);
    REQUIRE(result.signal == SIGTERM);
    rouse_process_destroy(child);
    return 0;
}

/* The child runs until its handle, and so its pipe, is gone. A zombie would still take signals. */
static int leave_orphan(void *arg) {
    (void)arg;
    rouse_process *child = spawn_shell("read line");
    pid_t pid = rouse_process_id(child);
    rouse_process_destroy(child);
    while (kill(pid, 0) == 0)
        REQUIRE(rouse_sleep(ROUSE_MS(1)) == 0);
    return 0;
}

void service_run(void (*meanwhile)(void)) {
    rouse_pool_config config = ROUSE_POOL_CONFIG_INIT;
    config.threads = WORKERS;
    config.enable_io = config.enable_time = true;
    rouse_pool *pool;
    REQUIRE(rouse_pool_create(&pool, &config) == 0);
    if (meanwhile)
        meanwhile();

    for (int round = 0; round < 20; round++) {
        nest joins = {0};
        sem_init(&joins.stolen, 0, 0);
        REQUIRE(rouse_install(pool, first_half, &joins) == 0);
        atomic_uint shares = 0;
        REQUIRE(rouse_broadcast(pool, count_share, &shares, NULL) == 0 && shares == WORKERS);
    }
    REQUIRE(rouse_block_on(pool, await_child, NULL) == 0);
    REQUIRE(rouse_block_on(pool, leave_orphan, NULL) == 0);
    REQUIRE(rouse_pool_destroy(pool) == 0);

    /* The global pool's threads live on in the library's code. */
    atomic_uint shares = 0;
    REQUIRE(rouse_broadcast(rouse_pool_global(), count_share, &shares, NULL) == 0 && shares > 0);
}
