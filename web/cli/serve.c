/* rouse attach and rouse open */
#include "web/cli/commands.h"
#include "web/cli/subject.h"
#include "web/cli/terminal.h"
#include "web/server/server.h"

#include <signal.h>
#include <stdlib.h>

static int serve(const options *given, subject *each, size_t count, rouse_web **web) {
    rouse_web_config config = ROUSE_WEB_CONFIG_INIT;
    config.listen = given->listen;
    config.token_file = given->token_file;
    config.allowed_hosts = given->allowed_hosts;
    config.threshold = given->threshold_ns;
    cap_process process = each->cap->process;
    server_input input = {.live = each->live, .names = each->names};
    if (each->live)
        capture_free(each->cap);
    else
        input.fixed = each->cap;
    *each = (subject){0};
    if (server_start(web, &config, input) != 0)
        return complain("%s%s", rouse_web_last_error(),
                        count > 1 && given->listen
                            ? " (each process needs an address of its own, such as port 0)"
                            : "");
    note("serving %s (pid %u) until Ctrl-C", process.name, process.pid);
    puts(rouse_web_url(*web));
    fflush(stdout);
    return 0;
}

static int serve_all(const options *given, subject_list *subjects) {
    rouse_web **servers = calloc(subjects->count, sizeof(rouse_web *));
    if (!servers)
        return complain("out of memory");
    sigset_t endings;
    sigemptyset(&endings);
    sigaddset(&endings, SIGINT);
    sigaddset(&endings, SIGTERM);
    sigaddset(&endings, SIGHUP);
    sigprocmask(SIG_BLOCK, &endings, NULL);
    int status = 0;
    for (size_t i = 0; !status && i < subjects->count; i++)
        status = serve(given, &subjects->items[i], subjects->count, &servers[i]);
    int received;
    if (!status)
        sigwait(&endings, &received);
    for (size_t i = 0; i < subjects->count; i++)
        rouse_web_stop(servers[i]);
    free(servers);
    return status;
}

int command_serve(const options *given) {
    subject_list subjects = {0};
    pid_t pid;
    int status =
        subjects_open(given, pid_parse(given->source, &pid) ? PARTS_STATE : PARTS_ALL, &subjects);
    if (!status)
        status = serve_all(given, &subjects);
    subjects_free(&subjects);
    return status;
}
