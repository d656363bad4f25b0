#include "trace/read/process.h"

#include "trace/record/layout.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define TEXT_SIZE 16384 /* a status file, with its masks for a great many CPUs */

/* Reads a file of one thread, or of the process if `tid` is 0. On failure the text is empty. */
static bool read_text(int folder, uint32_t tid, const char *file, char text[TEXT_SIZE]) {
    char path[64];
    snprintf(path, sizeof path, "task/%u/%s", tid, file);
    int fd = openat(folder, tid ? path : file, O_RDONLY | O_CLOEXEC);
    ssize_t length = fd >= 0 ? read(fd, text, TEXT_SIZE - 1) : -1;
    int saved = errno;
    if (fd >= 0)
        close(fd);
    errno = saved;
    text[length > 0 ? length : 0] = '\0';
    return length > 0;
}

/* The kernel escapes line ends in the thread's name, so a key cannot be forged. */
static const char *field(const char *status, const char *key) {
    const char *found = strstr(status, key);
    return found ? found + strlen(key) : "";
}

static uint64_t number(const char *status, const char *key) {
    return strtoull(field(status, key), NULL, 10);
}

/* The id in the innermost pid namespace. */
static uint32_t inner_id(const char *status) {
    uint32_t id = (uint32_t)number(status, "\nPid:\t");
    char *next;
    for (const char *at = field(status, "\nNSpid:"); *at == '\t'; at = next)
        id = (uint32_t)strtoul(at + 1, &next, 10);
    return id;
}

static DIR *open_listing(int folder, const char *path) {
    int fd = openat(folder, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *listing = fd >= 0 ? fdopendir(fd) : NULL;
    if (fd >= 0 && !listing)
        close(fd);
    return listing;
}

/* Skips what is no number; -1 at the end. */
static long next_number(DIR *listing) {
    for (struct dirent *entry; listing && (entry = readdir(listing));)
        if (entry->d_name[0] >= '0' && entry->d_name[0] <= '9')
            return strtol(entry->d_name, NULL, 10);
    return -1;
}

static void close_listing(DIR *listing) {
    if (listing)
        closedir(listing);
}

/* A thread of a frozen cgroup, as in a paused container, claims to be asleep. */
static char thread_state(const process *target, uint32_t tid, const char *status) {
    char state = *field(status, "\nState:\t"), place[TEXT_SIZE];
    bool frozen = (state == 'S' || state == 'D') && !target->is_self &&
                  read_text(target->folder, tid, "wchan", place) &&
                  (strstr(place, "freezer_trap") || strstr(place, "refrigerator"));
    return frozen ? 'T' : state;
}

/* The main thread may have exited alone, and then its own files are empty. 0 if all are dead. */
static uint32_t living_thread(const process *target, char status[TEXT_SIZE]) {
    DIR *threads = open_listing(target->folder, "task");
    long tid;
    while ((tid = next_number(threads)) >= 0)
        if (read_text(target->folder, (uint32_t)tid, "status", status) &&
            !strchr("ZX", *field(status, "\nState:\t")))
            break;
    close_listing(threads);
    return tid < 0 ? 0 : (uint32_t)tid;
}

static int64_t clock_offset(int folder, const char *path) {
    char text[TEXT_SIZE], *rest;
    read_text(folder, 0, path, text);
    int64_t seconds = strtoll(field(text, "monotonic"), &rest, 10);
    return seconds * 1000000000 + strtoll(rest, NULL, 10);
}

static int open_folder(pid_t pid) {
    char path[32] = "/proc/self";
    if (pid)
        snprintf(path, sizeof path, "/proc/%d", pid);
    return open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

int process_open(process *target, pid_t pid, read_error *error) {
    char status[TEXT_SIZE];
    *target = (process){.folder = open_folder(pid), .is_self = pid == 0};
    if (target->folder < 0 || !read_text(target->folder, 0, "status", status)) {
        int code = errno;
        process_close(target);
        if (access("/proc/self", F_OK) != 0)
            return read_fail(error, -ENOENT, "/proc is not mounted, and rouse reads through it");
        if (code != ENOENT && code != ESRCH)
            return read_fail(error, code == EPERM ? -EACCES : -code, "cannot read /proc/%d: %s",
                             pid, strerror(code));
        return read_fail(error, -ESRCH,
                         "no such process: %d. `rouse ps` lists those that use rouse; for one in a "
                         "container, give the pid that this side sees",
                         pid);
    }
    pid_t leader = (pid_t)number(status, "\nTgid:\t");
    if (pid && leader != pid) { /* a thread's id stands for its process */
        process_close(target);
        target->folder = open_folder(leader);
        read_text(target->folder, 0, "status", status);
    }
    target->pid = (uint32_t)leader;
    target->inner_pid = inner_id(status);
    if (pid)
        target->clock_offset = clock_offset(target->folder, "timens_offsets") -
                               clock_offset(AT_FDCWD, "/proc/self/timens_offsets");
    return 0;
}

void process_close(process *target) {
    if (target->folder >= 0)
        close(target->folder);
    target->folder = -1;
}

static bool names_a_recorder(const char *path) {
    return strstr(path, "/memfd:" RECORD_MEMFD_NAME) ||
           fnmatch("*/" RECORD_FILE_PREFIX "[0-9]*" RECORD_FILE_SUFFIX "*", path, 0) == 0;
}

/* Finds the address range of its first mapping of a recorder, with this inode unless that is 0. */
static bool find_mapping(const process *target, uint32_t tid, ino_t inode, char range[40]) {
    char path[64], *line = NULL;
    size_t size = 0;
    snprintf(path, sizeof path, "task/%u/maps", tid);
    int fd = openat(target->folder, path, O_RDONLY | O_CLOEXEC);
    FILE *maps = fd >= 0 ? fdopen(fd, "r") : NULL;
    bool found = false;
    char number_text[24];
    while (maps && !found && getline(&line, &size, maps) > 0)
        found = names_a_recorder(line) &&
                sscanf(line, "%39s %*s %*s %*s %23s", range, number_text) == 2 &&
                (!inode || strtoull(number_text, NULL, 10) == inode);
    free(line);
    if (maps)
        fclose(maps);
    else if (fd >= 0)
        close(fd);
    return found;
}

/* Returns -ENOENT unless the link leads to this process's own recorder: a reader holds others',
 * and a child holds its parent's for a moment after fork. */
static int open_link(process *target, const char *link, int own_fd) {
    char path[PATH_MAX];
    ssize_t length = readlinkat(target->folder, link, path, sizeof path - 1);
    if (length < 0)
        return errno == EACCES || errno == EPERM ? -EACCES : -ENOENT;
    path[length] = '\0';
    struct stat status;
    if (!names_a_recorder(path) ||
        fstatat(target->folder, link, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
        !(status.st_mode & S_IWUSR))
        return -ENOENT;
    int fd = openat(target->folder, link, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0 && errno == EACCES && target->is_self) /* it has dropped privileges */
        fd = fcntl(own_fd, F_DUPFD_CLOEXEC, 0);
    if (fd < 0)
        return errno == EPERM ? -EACCES : -errno;
    rec_header header;
    if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
        pread(fd, &header, offsetof(rec_header, size), 0) == offsetof(rec_header, size) &&
        memcmp(header.magic, RECORD_MAGIC, sizeof header.magic) == 0 &&
        (header.version != RECORD_VERSION || header.pid == target->inner_pid)) {
        snprintf(target->recorder_link, sizeof target->recorder_link, "%s", link);
        target->recorder_inode = status.st_ino;
        return fd;
    }
    close(fd);
    return -ENOENT;
}

static int search_descriptors(process *target, uint32_t tid) {
    char link[64];
    snprintf(link, sizeof link, "task/%u/fd", tid);
    /* After it drops privileges, a process may still list this one name for its own. */
    if (tid == target->pid)
        strcpy(link, "fd");
    DIR *descriptors = open_listing(target->folder, link);
    int found = descriptors || (errno != EACCES && errno != EPERM) ? -ENOENT : -EACCES;
    size_t stem = strlen(link);
    for (long fd; found == -ENOENT && (fd = next_number(descriptors)) >= 0;) {
        snprintf(link + stem, sizeof link - stem, "/%d", (int)fd);
        found = open_link(target, link, (int)fd);
    }
    close_listing(descriptors);
    return found;
}

static int refuse(const process *target, const char *status, read_error *error) {
    unsigned owner = (unsigned)number(status, "\nUid:\t");
    if (geteuid() == 0)
        return read_fail(error, -EACCES,
                         "no permission to read process %u: root needs CAP_SYS_PTRACE for that. In "
                         "a container, add the capability or run rouse on the host",
                         target->pid);
    if (owner != geteuid())
        return read_fail(error, -EACCES,
                         "no permission to read process %u, which belongs to user %u; run rouse as "
                         "that user, or with sudo",
                         target->pid, owner);
    return read_fail(error, -EACCES,
                     "no permission to read process %u: it changed its user or group, has extra "
                     "capabilities, or made itself undumpable. Use sudo, or have it call "
                     "prctl(PR_SET_DUMPABLE, 1) after it drops privileges",
                     target->pid);
}

int process_open_recorder(process *target, read_error *error) {
    char status[TEXT_SIZE], range[40], link[64];
    uint32_t tid = living_thread(target, status);
    if (!tid)
        return read_fail(error, -ESRCH, "no such process: %u has exited", target->pid);
    int fd = search_descriptors(target, tid);
    if (fd == -ENOENT && !target->is_self && find_mapping(target, tid, 0, range)) {
        snprintf(link, sizeof link, "map_files/%s", range);
        if ((fd = open_link(target, link, -1)) == -EACCES)
            return read_fail(error, -EACCES,
                             "no permission: process %u has closed its recorder's descriptor, so "
                             "only root can reach it. Use sudo, or have the program close "
                             "descriptors before its first call of rouse",
                             target->pid);
    }
    if (fd == -EACCES)
        return refuse(target, status, error);
    if (fd == -ENOENT)
        return read_fail(error, -ENOENT,
                         "process %u is not a rouse program, has not made a pool yet, or runs with "
                         "ROUSE_RECORDER=0. `rouse ps` lists the processes that can be read",
                         target->pid);
    return fd >= 0 ? fd
                   : read_fail(error, fd, "cannot open the recorder of process %u: %s", target->pid,
                               strerror(-fd));
}

static bool has_recorder(const process *target, uint32_t tid) {
    struct stat status;
    char range[40];
    if (fstatat(target->folder, target->recorder_link, &status, 0) == 0
            ? status.st_ino == target->recorder_inode
            : errno == EACCES || errno == EPERM)
        return true;
    return find_mapping(target, tid, target->recorder_inode, range);
}

/* A tracer such as strace stops one thread at a time, and a debugger stops them all. */
static bool all_threads_stopped(const process *target) {
    char status[TEXT_SIZE];
    DIR *threads = open_listing(target->folder, "task");
    long tid;
    while ((tid = next_number(threads)) >= 0)
        if (read_text(target->folder, (uint32_t)tid, "status", status) &&
            !strchr("tTZX", *field(status, "\nState:\t")))
            break;
    close_listing(threads);
    return tid < 0;
}

cap_status process_status(const process *target) {
    char status[TEXT_SIZE];
    if (target->is_self)
        return STATUS_RUNNING;
    uint32_t tid = living_thread(target, status);
    if (!tid || !has_recorder(target, tid))
        return STATUS_EXITED;
    char state = thread_state(target, tid, status);
    return state == 'T' || (state == 't' && all_threads_stopped(target)) ? STATUS_STOPPED
                                                                         : STATUS_RUNNING;
}

void process_find_threads(const process *target, capture *cap) {
    char status[TEXT_SIZE];
    bool same_ids = target->pid == target->inner_pid;
    CAP_EACH(thread, cap->threads)
        thread->outer_tid = same_ids && !thread->exited ? thread->tid : 0;
    DIR *threads = same_ids ? NULL : open_listing(target->folder, "task");
    for (long tid; (tid = next_number(threads)) >= 0;) {
        uint32_t inner =
            read_text(target->folder, (uint32_t)tid, "status", status) ? inner_id(status) : 0;
        CAP_EACH(thread, cap->threads)
            if (inner && thread->tid == inner && !thread->exited)
                thread->outer_tid = (uint32_t)tid;
    }
    close_listing(threads);
}

bool process_sample(const process *target, const cap_thread *thread, cap_sample *sample) {
    char text[TEXT_SIZE], *rest;
    if (!thread->outer_tid || !read_text(target->folder, thread->outer_tid, "status", text))
        return false;
    *sample = (cap_sample){.at = monotonic_ns() + target->clock_offset,
                           .cpu_ns = -1,
                           .runqueue_ns = -1,
                           .voluntary_switches = number(text, "\nvoluntary_ctxt_switches:\t"),
                           .involuntary_switches = number(text, "\nnonvoluntary_ctxt_switches:\t"),
                           .tid = thread->tid,
                           .state = thread_state(target, thread->outer_tid, text)};
    if (read_text(target->folder, thread->outer_tid, "schedstat", text) &&
        strcmp(text, "0 0 0\n") != 0) {
        sample->cpu_ns = strtoll(text, &rest, 10);
        sample->runqueue_ns = strtoll(rest, NULL, 10);
    }
    return true;
}

pid_t process_parent(pid_t pid) {
    char path[32], status[TEXT_SIZE];
    snprintf(path, sizeof path, "/proc/%d/status", pid);
    read_text(AT_FDCWD, 0, path, status);
    return (pid_t)number(status, "\nPPid:\t");
}
