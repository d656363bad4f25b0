#include "runtime/base/cpus.h"

#include <limits.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MASK_SETS 8 /* room for 8192 CPUs, the kernel's most */

typedef struct cpu_mask {
    cpu_set_t sets[MASK_SETS];
} cpu_mask;

static _Thread_local bool pinned;

/* A pinned worker's own mask says nothing of what the process may use. */
static unsigned affinity(cpu_mask *mask) {
    if (sched_getaffinity(pinned ? getpid() : 0, sizeof *mask, mask->sets) != 0)
        return 0;
    return (unsigned)CPU_COUNT_S(sizeof *mask, mask->sets);
}

void cpus_pin(unsigned index) {
    cpu_mask mask;
    unsigned count = affinity(&mask);
    for (size_t cpu = 0, seen = 0; seen < count; cpu++) {
        if (CPU_ISSET_S(cpu, sizeof mask, mask.sets) && seen++ == index % count) {
            CPU_ZERO_S(sizeof mask, mask.sets);
            CPU_SET_S(cpu, sizeof mask, mask.sets);
            sched_setaffinity(0, sizeof mask, mask.sets);
            pinned = true;
            return;
        }
    }
}

int cpus_unpinned(int (*call)(void *), void *arg) {
    cpu_mask own, wide;
    bool widened = pinned && affinity(&wide) && sched_getaffinity(0, sizeof own, own.sets) == 0 &&
                   sched_setaffinity(0, sizeof wide, wide.sets) == 0;
    int result = call(arg);
    if (widened)
        sched_setaffinity(0, sizeof own, own.sets);
    return result;
}

static FILE *open_in(const char *folder, const char *name) {
    char path[PATH_MAX];
    int length = snprintf(path, sizeof path, "%s/%s", folder, name);
    return length < (int)sizeof path ? fopen(path, "re") : NULL;
}

/* The number at `position` in a file's first line, or 0 if it is anything else, such as "max". */
static long long read_number(const char *folder, const char *name, int position) {
    char line[64] = "";
    FILE *file = open_in(folder, name);
    if (!file)
        return 0;
    char *next = fgets(line, sizeof line, file);
    fclose(file);
    long long number = 0;
    for (int i = 0; next && i <= position; i++)
        number = strtoll(next, &next, 10);
    return next && strchr(" \n", *next) ? number : 0;
}

static unsigned lower(unsigned limit, long long other) {
    return other < limit ? (unsigned)other : limit;
}

/* Any level from `folder` up to the mount point, which ends at `top`, may hold the limit. */
static unsigned lowest_quota(char *folder, size_t top, bool v2) {
    unsigned cpus = UINT_MAX;
    for (;;) {
        long long quota = read_number(folder, v2 ? "cpu.max" : "cpu.cfs_quota_us", 0);
        long long period = read_number(folder, v2 ? "cpu.max" : "cpu.cfs_period_us", v2);
        if (quota > 0 && period > 0)
            cpus = lower(cpus, (quota - 1) / period + 1);
        char *slash = strrchr(folder + top, '/');
        if (!slash)
            return cpus;
        *slash = '\0';
    }
}

static bool lists_cpu(char *list) {
    for (const char *item; (item = strsep(&list, ",\n"));)
        if (strcmp(item, "cpu") == 0)
            return true;
    return false;
}

/* A line of mountinfo: ID PARENT DEVICE SUBTREE POINT OPTIONS [TAGS] - TYPE SOURCE OPTIONS */
static unsigned quota_under_mount(const char *root, char *line, const char *group, bool v2) {
    char *rest = strstr(line, v2 ? " - cgroup2 " : " - cgroup ");
    if (!rest || (!v2 && !lists_cpu(strrchr(rest, ' ') + 1)))
        return UINT_MAX;
    for (int field = 0; field < 3; field++)
        strsep(&line, " ");
    const char *subtree = strsep(&line, " ");
    const char *point = strsep(&line, " ");
    if (!point)
        return UINT_MAX;
    /* A container sees only its own subtree mounted. */
    size_t shared = strcmp(subtree, "/") == 0 ? 0 : strlen(subtree);
    if (strncmp(group, subtree, shared) != 0 || !strchr("/", group[shared]))
        return UINT_MAX;
    char folder[PATH_MAX];
    if (snprintf(folder, sizeof folder, "%s%s%s", root, point, group + shared) >= PATH_MAX)
        return UINT_MAX;
    return lowest_quota(folder, strlen(root) + strlen(point), v2);
}

static unsigned quota_of_group(const char *root, const char *group, bool v2) {
    unsigned cpus = UINT_MAX;
    FILE *mounts = open_in(root, "proc/self/mountinfo");
    if (!mounts)
        return cpus;
    char *line = NULL;
    for (size_t size = 0; getline(&line, &size, mounts) > 0;)
        cpus = lower(cpus, quota_under_mount(root, line, group, v2));
    free(line);
    fclose(mounts);
    return cpus;
}

unsigned cpus_available(const char *root) {
    cpu_mask mask;
    unsigned cpus = affinity(&mask);
    FILE *groups = open_in(root, "proc/self/cgroup");
    char *line = NULL;
    /* Each line is ID:CONTROLLERS:PATH, and version 2 names no controllers. */
    for (size_t size = 0; groups && getline(&line, &size, groups) > 0;) {
        char *rest = line;
        strsep(&rest, ":");
        char *controllers = strsep(&rest, ":");
        const char *group = strsep(&rest, "\n");
        bool v2 = group && !*controllers;
        if (group && (v2 || lists_cpu(controllers)))
            cpus = lower(cpus, quota_of_group(root, group, v2));
    }
    free(line);
    if (groups)
        fclose(groups);
    return cpus ? cpus : 1;
}
