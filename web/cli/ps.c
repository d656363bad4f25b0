/* rouse ps */
#include "trace/read/source.h"
#include "web/cli/commands.h"
#include "web/cli/terminal.h"
#include "web/server/json.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#define POOLS_SHOWN 6

static void say_row(const capture *cap) {
    char pools[POOLS_SHOWN * (CAP_NAME_SIZE + 16) + 8] = "";
    int used = 0;
    unsigned count = 0;
    unsigned workers = 0;
    CAP_EACH(pool, cap->pools) {
        if (pool->closed)
            continue;
        workers += pool->threads;
        if (++count <= POOLS_SHOWN)
            used += sprintf(pools + used, "%s%s (%u)", used ? ", " : "", pool->name, pool->threads);
    }
    say(STYLE_PLAIN, 0, "%7u  %-15s  %-7s  %7u  %s%s", cap->process.pid, cap->process.name,
        cap_status_name(cap->process.status), workers, pools, count > POOLS_SHOWN ? ", ..." : "");
}

static void add_row(cJSON *list, const capture *cap) {
    cJSON *row = json_object(list, NULL);
    json_uint(row, "pid", cap->process.pid);
    json_text(row, "name", cap->process.name);
    json_word(row, "status", cap_status_name(cap->process.status));
    cJSON *pools = json_array(row, "pools");
    CAP_EACH(pool, cap->pools) {
        if (pool->closed)
            continue;
        cJSON *entry = json_object(pools, NULL);
        json_text(entry, "name", pool->name);
        json_uint(entry, "threads", pool->threads);
    }
}

/* NULL for a process that has gone meanwhile, or that this rouse cannot read. */
static capture *glance_at(pid_t pid) {
    source *live;
    capture *cap = NULL;
    read_error error;
    int status = source_open_pid(&live, pid, &error);
    if (status == 0) {
        status = source_capture(live, &(source_request){.parts = PARTS_STATE}, &cap, &error);
        source_close(live);
    }
    if (status && status != -ESRCH && status != -ENOENT)
        note("%s", error.text);
    return status ? NULL : cap;
}

int command_ps(const options *given) {
    pid_t *pids;
    size_t count;
    read_error error;
    if (source_list(0, &pids, &count, &error))
        return complain("%s", error.text);
    bool as_json = given->given & OPTION_JSON;
    cJSON *json = as_json ? json_begin() : NULL;
    cJSON *list = as_json ? json_array(json, "processes") : NULL;
    if (!as_json && count)
        say(STYLE_BOLD, 0, "%7s  %-15s  %-7s  %7s  %s", "PID", "NAME", "STATUS", "WORKERS",
            "POOLS");
    for (size_t i = 0; i < count; i++) {
        capture *cap = glance_at(pids[i]);
        if (cap && as_json)
            add_row(list, cap);
        else if (cap)
            say_row(cap);
        capture_free(cap);
    }
    free(pids);
    if (as_json)
        return print_json(json_finish(json));
    if (!count)
        note(geteuid() ? "none of your processes uses rouse; run as root to see other users'"
                       : "no process uses rouse");
    return 0;
}
