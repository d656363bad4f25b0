/* Starting and stopping, and the server's thread. That thread owns everything in rouse_web until it
 * has been joined, so nothing here needs a lock. */
#include "web/server/server.h"

#include "web/server/failure.h"
#include "web/server/http.h"
#include "web/server/listener.h"
#include "web/server/stream.h"
#include "web/server/text.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define MS INT64_C(1000000)
#define LONGEST_TICK (10000 * MS)

struct rouse_web {
    pid_t pid;
    int stop; /* an eventfd */
    pthread_t thread;
    listener listener;
    access_rules rules;
    http http;
    char url[ADDRESS_HOST_SIZE + 3 * ACCESS_TOKEN_SIZE + 32];
};

/* A dashboard refreshes when its stream ticks, so spacing the ticks by what the last one cost, with
 * the requests that followed it, bounds the server's share of a core. With nobody watching, a tick
 * only looks for findings to freeze. */
static int64_t tick_interval(bool watched, int64_t cost) {
    int64_t least = watched ? 500 * MS : 1000 * MS, fair = cost * (watched ? 70 : 200);
    return fair < least ? least : fair > LONGEST_TICK ? LONGEST_TICK : fair;
}

static void *serve(void *arg) {
    rouse_web *web = arg;
    http *server = &web->http;
    pthread_setname_np(pthread_self(), "rouse-web");
    observer_prepare(server->observer);
    int64_t ticked_at = clock_ns(CLOCK_MONOTONIC), cpu_at_tick = 0;
    for (bool serving = true; serving;) {
        bool watched = streams_are_open(&server->clients);
        int64_t now = clock_ns(CLOCK_MONOTONIC), cpu = clock_ns(CLOCK_THREAD_CPUTIME_ID);
        int64_t due = ticked_at + tick_interval(watched, cpu - cpu_at_tick);
        if (now >= due) {
            ticked_at = due = now;
            cpu_at_tick = cpu;
            observer_tidy(server->observer);
            if (watched)
                streams_update(&server->clients, server->observer);
            else
                observer_look(server->observer, LOOK_SAMPLE);
        }
        serving = http_turn(server, web->stop, due);
    }
    http_stop(server);
    return NULL;
}

/* The program's signals are not ours to take. */
static int start_thread(rouse_web *web) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(&web->thread, NULL, serve, web);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = error;
    return error ? web_fail(-error, "cannot start the server's thread: %m") : 0;
}

static void write_url(rouse_web *web) {
    const listen_address *address = &web->listener.address;
    if (address->is_unix) {
        (void)snprintf(web->url, sizeof web->url, "unix:%s", address->path);
        return;
    }
    char *end = web->url + snprintf(web->url, sizeof web->url,
                                    strchr(address->host, ':') ? "http://[%s]:%u/?token="
                                                               : "http://%s:%u/?token=",
                                    address->host, address->port);
    for (const char *c = web->rules.token; *c; c++)
        end += snprintf(end, 4, strchr("+/=", *c) ? "%%%02X" : "%c", *c);
}

static int open_server(rouse_web *web, const rouse_web_config *config) {
    listen_address address;
    const char *where = config->listen ? config->listen : "127.0.0.1:0";
    const char *problem = address_parse(where, web->pid, &address);
    if (problem)
        return web_fail(-EINVAL, "cannot listen on \"%.200s\": %s", where, problem);
    int status = access_init(&web->rules, config, &address);
    if (status == 0)
        status = listener_open(&web->listener, &address);
    if (status != 0)
        return status;
    write_url(web);
    web->stop = eventfd(0, EFD_CLOEXEC);
    if (web->stop < 0)
        return web_fail(-errno, "cannot make an eventfd: %m");
    web->http.rules = &web->rules;
    web->http.listening = web->listener.fd;
    status = http_start(&web->http);
    return status != 0 ? status : start_thread(web);
}

static void free_server(rouse_web *web) {
    http_stop(&web->http);
    observer_destroy(web->http.observer);
    listener_close(&web->listener);
    access_destroy(&web->rules);
    if (web->stop >= 0)
        close(web->stop);
    free(web);
}

/* A caller built against another version of the header has a shorter or a longer struct. */
static int read_config(rouse_web **web, const rouse_web_config *given, rouse_web_config *config) {
    *config = (rouse_web_config)ROUSE_WEB_CONFIG_INIT;
    if (!web)
        return web_fail(-EINVAL, "rouse_web_start needs somewhere to store the server");
    *web = NULL;
    if (!given)
        return 0;
    if (given->size < offsetof(rouse_web_config, token) || given->size > 4096)
        return web_fail(-EINVAL, "start the config from ROUSE_WEB_CONFIG_INIT");
    memcpy(config, given, given->size < sizeof *config ? given->size : sizeof *config);
    return config->threshold < 0 ? web_fail(-EINVAL, "the threshold must not be negative") : 0;
}

int server_start(rouse_web **web, const rouse_web_config *given, server_input input) {
    rouse_web_config config;
    int status = read_config(web, given, &config);
    observer *watcher = observer_create(input, config.threshold);
    rouse_web *made = status == 0 && watcher ? calloc(1, sizeof *made) : NULL;
    if (!made) {
        observer_destroy(watcher);
        return status != 0 ? status : web_fail(-ENOMEM, "out of memory");
    }
    made->pid = getpid();
    made->stop = made->listener.fd = -1;
    made->http.observer = watcher;
    status = open_server(made, &config);
    if (status == 0)
        *web = made;
    else
        free_server(made);
    return status;
}

int rouse_web_start(rouse_web **web, const rouse_web_config *config) {
    server_input input = {.guest = true};
    read_error error;
    int status = source_open_self(&input.live, &error);
    if (status != 0) {
        if (web)
            *web = NULL;
        return web_fail(status, "%s", error.text);
    }
    input.names = symbols_create(NULL);
    return server_start(web, config, input);
}

const char *rouse_web_url(const rouse_web *web) {
    return web ? web->url : "";
}

void rouse_web_stop(rouse_web *web) {
    if (!web)
        return;
    /* A child has no server thread, and shares its sockets with a parent that still serves. */
    if (web->pid != getpid()) {
        close(web->listener.fd);
        return;
    }
    eventfd_write(web->stop, 1);
    pthread_join(web->thread, NULL);
    free_server(web);
}
