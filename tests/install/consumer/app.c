/* A user's program: one worker of four is held while a broadcast waits for it, again and again
 * until standard input ends. Its first line of output is the dashboard's URL. */
#include <rouse/rouse.h>
#ifndef WITHOUT_WEB
#include <rouse/web.h>
#endif

#include <poll.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static int compact_segment(void *started) {
    sem_post(started);
    usleep(100000);
    return 0;
}

static int flush_cache(void *arg, unsigned index, unsigned threads) {
    (void)arg;
    return index < threads ? 0 : 1;
}

static void check(int status, const char *(*message)(void)) {
    if (status != 0) {
        fprintf(stderr, "app: %s\n", message());
        exit(1);
    }
}

int main(void) {
    rouse_pool_config config = ROUSE_POOL_CONFIG_INIT;
    config.name = "cache";
    config.threads = 4;
    rouse_pool *pool;
    check(rouse_pool_create(&pool, &config), rouse_last_error);
#ifndef WITHOUT_WEB
    rouse_web *web;
    check(rouse_web_start(&web, NULL), rouse_web_last_error);
    puts(rouse_web_url(web));
#else
    puts("none");
#endif
    fflush(stdout);

    sem_t started;
    sem_init(&started, 0, 0);
    do {
        check(rouse_spawn(pool, compact_segment, &started), rouse_last_error);
        sem_wait(&started);
        check(rouse_broadcast(pool, flush_cache, NULL, NULL), rouse_last_error);
    } while (poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, 10) == 0);

#ifndef WITHOUT_WEB
    rouse_web_stop(web);
#endif
    check(rouse_pool_destroy(pool), rouse_last_error);
    return 0;
}
