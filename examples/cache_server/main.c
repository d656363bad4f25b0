/* A cache that redis-cli and redis-benchmark can talk to, with a task for each connection.
 *
 * INFO gathers the workers' statistics by broadcast, and PRIMES N runs in the compute pool. SIGHUP
 * reloads the settings, and SIGTERM or SIGINT stops the server. */
#include "client.h"
#include "protocol.h"
#include "settings.h"
#include "store.h"

#ifdef WITH_DASHBOARD
#include <rouse/web.h>
#endif

#include <getopt.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

typedef struct server {
    const char *address;
    const char *settings_path;
    const char *dashboard_address;
    long long threads;
    rouse_signals *signals;
    rouse_pool *pool;
    rouse_io *listener;
    rouse_group *tasks;
} server;

static bool succeeded(int status) {
    if (status != 0)
        fprintf(stderr, "cache_server: %s\n", rouse_last_error());
    return status == 0;
}

static int accept_clients(void *arg) {
    server *self = arg;
    while (!rouse_task_cancelled()) {
        rouse_io *connection;
        int status = rouse_accept(self->listener, &connection, ROUSE_FOREVER);
        if (status == 0)
            status = rouse_group_spawn(self->tasks, NULL, "client", client_serve, connection);
        if (status != 0)
            rouse_close(connection);
        if (status != -ECANCELED)
            succeeded(status);
    }
    return 0;
}

static bool serve_until_stopped(server *self) {
    rouse_pool_config config = ROUSE_POOL_CONFIG_INIT;
    config.name = "cache";
    config.threads = (unsigned)self->threads;
    config.enable_io = true;
    config.enable_time = true;
    config.on_thread_exit = settings_drop;
    rouse_address bound;
    if (!succeeded(rouse_signals_create(&self->signals, (int[]){SIGHUP, SIGINT, SIGTERM}, 3)) ||
        !succeeded(rouse_pool_create(&self->pool, &config)) ||
        !settings_load(self->pool, self->settings_path) ||
        !succeeded(rouse_listen(&self->listener, self->address)) ||
        !succeeded(rouse_local_address(self->listener, &bound)) ||
        !succeeded(rouse_group_create(&self->tasks)) ||
        !succeeded(rouse_group_spawn(self->tasks, self->pool, "accept", accept_clients, self)))
        return false;
    printf("listening on %s\n", rouse_address_text(&bound, (char[ROUSE_ADDRESS_SIZE]){0}));

    int number;
    while ((number = rouse_signals_wait(self->signals, ROUSE_FOREVER)) == SIGHUP)
        puts(settings_load(self->pool, self->settings_path) ? "reloaded" : "kept the old settings");
    return number > 0 || succeeded(number);
}

static bool run(server *self) {
    store_init();
    bool served = serve_until_stopped(self);
    rouse_signals_destroy(self->signals); /* so that a second signal ends the process at once */
    rouse_group_destroy(self->tasks);
    rouse_close(self->listener);
    rouse_pool_destroy(self->pool);
    store_clear();
    if (served)
        puts("stopped");
    return served;
}

static bool run_with_dashboard(server *self) {
#ifdef WITH_DASHBOARD
    rouse_web_config config = ROUSE_WEB_CONFIG_INIT;
    config.listen = self->dashboard_address;
    rouse_web *web;
    if (rouse_web_start(&web, &config) != 0) {
        fprintf(stderr, "cache_server: %s\n", rouse_web_last_error());
        return false;
    }
    printf("dashboard at %s\n", rouse_web_url(web));
    bool served = run(self);
    rouse_web_stop(web);
    return served;
#else
    (void)self;
    fprintf(stderr, "cache_server: there is no dashboard in a build with ROUSE_WEB=OFF\n");
    return false;
#endif
}

static bool read_options(server *self, int argc, char **argv) {
    static const struct option options[] = {{"listen", required_argument, NULL, 'l'},
                                            {"settings", required_argument, NULL, 's'},
                                            {"dashboard", required_argument, NULL, 'd'},
                                            {"threads", required_argument, NULL, 't'},
                                            {0}};
    for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
        if (option == 'l')
            self->address = optarg;
        else if (option == 's')
            self->settings_path = optarg;
        else if (option == 'd')
            self->dashboard_address = optarg;
        else if (option != 't' || !text_to_number((text){optarg, strlen(optarg)}, &self->threads) ||
                 self->threads < 1 || self->threads > ROUSE_MAX_THREADS)
            return false;
    }
    return optind == argc;
}

int main(int argc, char **argv) {
    server self = {.address = "127.0.0.1:6380"};
    if (!read_options(&self, argc, argv)) {
        fprintf(stderr, "usage: cache_server [--listen 127.0.0.1:6380] [--threads 1..1024]\n"
                        "                    [--settings FILE] [--dashboard 127.0.0.1:0]\n");
        return 2;
    }
    setvbuf(stdout, NULL, _IOLBF, 0);
    return !(self.dashboard_address ? run_with_dashboard(&self) : run(&self));
}
