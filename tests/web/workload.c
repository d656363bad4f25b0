/* A service for the web tests to look at.
 *
 *     workload WORKERS NAME [LISTEN [TOKEN]]
 *
 * It prints its URL, then obeys lines on its standard input, answering each with "ok". At the end
 * of the input it stops its server and exits. */
#include <rouse/rouse.h>
#include <rouse/web.h>

#include <locale.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static rouse_pool *pool;
static const char *name;
static sem_t arrived, released;
static unsigned held;
static atomic_long pause_us = -1; /* between rounds of traffic; negative for none */
static pthread_t traffic;

static void require(int status) {
    if (status != 0) {
        (void)fprintf(stderr, "workload: %s %s\n", rouse_last_error(), rouse_web_last_error());
        exit(1);
    }
}

static int spin(rouse_time duration) {
    for (rouse_time end = rouse_now() + duration; rouse_now() < end;)
        continue;
    return 0;
}

static int reload_config(void *arg, unsigned index, unsigned threads) {
    (void)arg, (void)index, (void)threads;
    return spin(ROUSE_US(8));
}

static int parse_request(void *arg) {
    (void)arg;
    return spin(ROUSE_US(30));
}

static int render_reply(void *arg) {
    (void)arg;
    return spin(ROUSE_US(50));
}

static int handle_request(void *arg) {
    return rouse_join(parse_request, arg, render_reply, arg);
}

static int compact_segment(void *arg) {
    (void)arg;
    sem_post(&arrived);
    return usleep(200000);
}

static int await_release(void *arg) {
    (void)arg;
    sem_post(&arrived);
    return sem_wait(&released);
}

static int idle_session(void *arg) {
    (void)arg;
    sem_post(&arrived);
    rouse_sleep(ROUSE_SEC(3600));
    return 0;
}

static void one_round(long round) {
    require(round % 4 ? rouse_install(pool, handle_request, NULL)
                      : rouse_broadcast(pool, reload_config, NULL, NULL));
}

static void *make_traffic(void *arg) {
    pthread_setname_np(pthread_self(), "listener");
    for (long round = 0, pause; (pause = pause_us) >= 0; round++) {
        one_round(round);
        usleep((useconds_t)pause);
    }
    return arg;
}

static void set_traffic(long pause) {
    if (atomic_exchange(&pause_us, -1) >= 0)
        pthread_join(traffic, NULL);
    pause_us = pause;
    if (pause >= 0)
        require(pthread_create(&traffic, NULL, make_traffic, NULL));
}

static void slow_broadcast(long named) {
    require(rouse_spawn_named(pool, named ? name : NULL, compact_segment, NULL, NULL));
    sem_wait(&arrived);
    usleep(10000);
    rouse_span_begin(named ? name : "reload");
    require(rouse_broadcast(pool, reload_config, NULL, NULL));
    rouse_span_end(named ? name : "reload");
    rouse_mark(named ? name : "reloaded", 1);
}

static void block_workers(long unused) {
    (void)unused;
    for (; held < rouse_pool_threads(pool); held++) {
        require(rouse_spawn(pool, await_release, NULL));
        sem_wait(&arrived);
    }
    require(rouse_spawn_broadcast(pool, reload_config, NULL, NULL));
}

static void release_workers(long unused) {
    (void)unused;
    for (; held; held--)
        sem_post(&released);
}

static void spawn_tasks(long count) {
    for (long i = 0; i < count; i++) {
        require(rouse_task_spawn_named(pool, NULL, i % 3 ? NULL : name, idle_session, NULL));
        sem_wait(&arrived);
    }
}

static void run_rounds(long count) {
    for (long round = 0; round < count; round++)
        one_round(round);
}

static void set_threshold(long ms) {
    require(rouse_set_slow_threshold(ROUSE_MS(ms)));
}

static void obey(const char *line) {
    static const struct {
        const char *word;
        void (*run)(long number);
    } commands[] = {{"traffic", set_traffic},    {"slow", slow_broadcast},
                    {"block", block_workers},    {"release", release_workers},
                    {"tasks", spawn_tasks},      {"rounds", run_rounds},
                    {"threshold", set_threshold}};
    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++) {
        size_t length = strlen(commands[i].word);
        if (strncmp(line, commands[i].word, length) == 0) {
            commands[i].run(strtol(line + length, NULL, 10));
            return;
        }
    }
    abort();
}

int main(int argc, char **argv) {
    if (argc < 3)
        return 2;
    (void)setlocale(LC_ALL, "");
    (void)setvbuf(stdout, NULL, _IOLBF, 0);
    sem_init(&arrived, 0, 0);
    sem_init(&released, 0, 0);
    /* Node cannot pass invalid UTF-8 as an argument, so a ~ stands for a stray byte. */
    for (char *c = argv[2]; (c = strchr(c, '~'));)
        *c = (char)0xff;
    name = argv[2];

    rouse_web *web;
    rouse_web_config serving = ROUSE_WEB_CONFIG_INIT;
    serving.listen = argc > 3 ? argv[3] : NULL;
    serving.token = argc > 4 ? argv[4] : NULL;
    serving.allowed_hosts = "Metrics.Example, other.example:8443";
    require(rouse_web_start(&web, &serving));

    rouse_pool_config config = ROUSE_POOL_CONFIG_INIT;
    config.name = name;
    config.threads = (unsigned)strtoul(argv[1], NULL, 10);
    config.enable_time = true;
    if (config.threads)
        require(rouse_pool_create(&pool, &config));
    puts(rouse_web_url(web));

    for (char line[64]; fgets(line, sizeof line, stdin); puts("ok"))
        obey(line);
    rouse_web_stop(web);
    set_traffic(-1);
    release_workers(0);
    return rouse_pool_destroy(pool) != 0;
}
