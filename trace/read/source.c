#include "trace/read/source.h"

#include "trace/read/samples.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_GENERATIONS 1000 /* parents are read one by one, and could appear to form a loop */

struct source {
    int fd;             /* -1 while this process has no recorder */
    process target;     /* its folder is -1 for a file */
    int64_t started_at; /* if the source is older than the recorder */
    int64_t running_at; /* when the process was last seen to run */
    char what[256];
};

static int finish_opening(source **opened, source *from, int status, read_error *error) {
    rec_header header;
    if (status >= 0 && from->fd >= 0)
        status = memory_check(from->fd, from->what, &header, error);
    if (status < 0)
        source_close(from);
    *opened = status < 0 ? NULL : from;
    return status < 0 ? status : 0;
}

static source *create(void) {
    source *from = malloc(sizeof *from);
    if (from)
        *from = (source){.fd = -1, .target.folder = -1};
    return from;
}

static int out_of_memory(read_error *error) {
    read_fail(error, -ENOMEM, "no memory to read the recorder");
    return -ENOMEM;
}

static int open_process(source **opened, pid_t pid, read_error *error) {
    source *from = create();
    int status = from ? process_open(&from->target, pid, error) : out_of_memory(error);
    if (status == 0) {
        snprintf(from->what, sizeof from->what, "the recorder of process %u", from->target.pid);
        status = process_open_recorder(&from->target, error);
        from->fd = status < 0 ? -1 : status;
        if (status == -ENOENT && pid == 0) {
            from->started_at = monotonic_ns();
            status = 0;
        }
    }
    return finish_opening(opened, from, status, error);
}

int source_open_self(source **opened, read_error *error) {
    return open_process(opened, 0, error);
}

int source_open_pid(source **opened, pid_t pid, read_error *error) {
    *opened = NULL;
    return pid > 0 ? open_process(opened, pid, error)
                   : read_fail(error, -ESRCH, "no such process: %d", pid);
}

static int open_file(source *from, const char *path, read_error *error) {
    struct stat status;
    snprintf(from->what, sizeof from->what, "%s", path);
    from->fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (from->fd < 0 && errno == EACCES)
        return read_fail(error, -EACCES,
                         "no permission to read %s; run rouse as the service's user, or with sudo",
                         path);
    if (from->fd < 0 || fstat(from->fd, &status) != 0)
        return read_fail(error, -errno, "cannot open %s: %s", path, strerror(errno));
    return S_ISREG(status.st_mode) ? 0
                                   : read_fail(error, -EBADMSG, "%s is not a recorder file", path);
}

int source_open_file(source **opened, const char *path, read_error *error) {
    source *from = create();
    return finish_opening(opened, from, from ? open_file(from, path, error) : out_of_memory(error),
                          error);
}

void source_close(source *from) {
    if (!from)
        return;
    if (from->fd >= 0)
        close(from->fd);
    process_close(&from->target);
    free(from);
}

/* A file's writer holds a lock on it while it lives. */
static cap_status status_of(const source *from) {
    if (from->target.folder >= 0)
        return process_status(&from->target);
    struct flock lock = {.l_type = F_RDLCK};
    return fcntl(from->fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK ? STATUS_UNKNOWN
                                                                              : STATUS_EXITED;
}

/* Where nothing runs any more, the state is whole, and no wake that is not marked is on its way. */
static void date_last_moments(const source *from, memory *reading) {
    cap_process *process = &reading->cap->process;
    bool settled = process->status == STATUS_EXITED && !process->unseen_threads;
    process->now = clamp_time(reading->header.latest.ns);
    if (from->running_at > process->now)
        process->now = from->running_at;
    CAP_EACH(thread, reading->cap->threads) {
        process->now = thread->active_at > process->now ? thread->active_at : process->now;
        settled = settled && !thread->waking;
    }
    process->settled_at = settled ? process->now : 0;
}

static int read_once(source *from, unsigned parts, memory *reading, read_error *error) {
    bool is_process = from->target.folder >= 0;
    cap_status status = status_of(from);
    bool alive = status == STATUS_RUNNING || status == STATUS_STOPPED;
    int failure = memory_begin(reading, from->fd, from->what,
                               alive ? &from->target.clock_offset : NULL, error);
    if (failure != 0)
        return failure;
    memory_read_state(reading);
    cap_process *process = &reading->cap->process;
    process->parts = parts;
    process->origin = is_process ? ORIGIN_LIVE : ORIGIN_RECORDER_FILE;
    process->status = (uint8_t)status;
    if (from->started_at)
        process->started_at = from->started_at;
    if (is_process)
        process->pid = from->target.pid;
    if (alive)
        process_find_threads(&from->target, reading->cap);
    else
        date_last_moments(from, reading);
    if (status == STATUS_RUNNING)
        from->running_at = process->now;
    if (parts & PART_TASKS)
        memory_read_objects(reading);
    return 0;
}

static int read_with_samples(source *from, const source_request *request, memory *reading,
                             read_error *error) {
    sampling samples = {0};
    int status = read_once(from, request->parts, reading, error);
    if (status == 0 && request->parts & PART_SAMPLES &&
        reading->cap->process.status == STATUS_RUNNING &&
        sampling_begin(&samples, reading, &from->target,
                       request->slow_ns > 0 ? request->slow_ns : reading->cap->process.slow_ns)) {
        memory_end(reading);
        status = read_once(from, request->parts, reading, error);
        if (status == 0 && reading->cap->process.status == STATUS_RUNNING)
            sampling_finish(&samples, reading, &from->target);
    }
    sampling_free(&samples);
    return status;
}

static int capture_nothing(const source *from, unsigned parts, capture **taken, read_error *error) {
    capture *cap = *taken = capture_create();
    if (!cap)
        return out_of_memory(error);
    cap_process *process = &cap->process;
    process->started_at = from->started_at;
    process->now = monotonic_ns();
    process->wall_offset = wall_offset_ns();
    process->pid = from->target.pid;
    process->inner_pid = from->target.inner_pid;
    process->parts = parts;
    process->status = STATUS_RUNNING;
    snprintf(process->name, sizeof process->name, "%s", program_invocation_short_name);
    return 0;
}

int source_capture(source *from, const source_request *request, capture **taken,
                   read_error *error) {
    *taken = NULL;
    if (from->fd < 0 && (from->fd = process_open_recorder(&from->target, error)) < 0)
        return from->fd == -ENOENT ? capture_nothing(from, request->parts, taken, error) : from->fd;
    memory reading;
    int status = read_with_samples(from, request, &reading, error);
    if (status == 0) {
        if (request->parts & PART_BROADCASTS)
            memory_read_broadcasts(&reading);
        if (request->parts & PART_EVENTS)
            memory_read_events(&reading, request);
        capture_sort(reading.cap);
        status = reading.cap->out_of_memory ? out_of_memory(error)
                 : reading.cut_short
                     ? read_fail(error, -EBADMSG, "%s was truncated while it was read", from->what)
                     : capture_validate(reading.cap, error);
    }
    if (status == 0) {
        *taken = reading.cap;
        reading.cap = NULL;
    }
    memory_end(&reading);
    return status;
}

static bool is_in_family(pid_t pid, pid_t family) {
    for (unsigned i = 0; family && pid && pid != family && i < MAX_GENERATIONS; i++)
        pid = process_parent(pid);
    return !family || pid == family;
}

/* Without permission nothing shows that a process uses rouse, so only kinship can list it. */
static bool is_worth_listing(pid_t pid, bool is_kin, read_error *error) {
    source *from;
    int status = source_open_pid(&from, pid, error);
    source_close(from);
    return status == 0 || status == -EPROTONOSUPPORT || status == -EBADMSG ||
           (status == -EACCES && is_kin);
}

int source_list(pid_t family, pid_t **pids, size_t *count, read_error *error) {
    CAP_TABLE(pid_t) found = {0};
    bool failed = false;
    DIR *all = opendir("/proc");
    if (!all)
        return read_fail(error, -errno, "cannot list /proc: %s", strerror(errno));
    for (struct dirent *entry; (entry = readdir(all));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10), *added;
        if (pid && is_in_family(pid, family) && is_worth_listing(pid, family != 0, error) &&
            (added = TABLE_ADD(found, 1, &failed)))
            *added = pid;
    }
    closedir(all);
    if (failed) {
        free(found.items);
        return out_of_memory(error);
    }
    *pids = found.items;
    *count = found.count;
    return 0;
}
