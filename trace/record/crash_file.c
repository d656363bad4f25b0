/* The recorder as a file in ROUSE_RECORDER_DIR, which outlives a crash. Its writer holds a lock on
 * it for as long as it lives, which tells readers and other writers whether it is a leftover. */
#include "trace/record/region.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define KEPT_LEFTOVERS 8

static char *own_path;
static pid_t owner;
static char shown_folder[256];
static atomic_bool complained;

static bool is_leftover(int folder, const char *name, struct stat *status) {
    if (fnmatch(RECORD_FILE_PREFIX "[0-9]*" RECORD_FILE_SUFFIX, name, 0) != 0)
        return false;
    int fd = openat(folder, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (fd < 0)
        return false;
    char magic[sizeof RECORD_MAGIC - 1];
    struct flock lock = {.l_type = F_RDLCK};
    bool leftover = fstat(fd, status) == 0 && S_ISREG(status->st_mode) &&
                    status->st_uid == geteuid() && read(fd, magic, sizeof magic) == sizeof magic &&
                    memcmp(magic, RECORD_MAGIC, sizeof magic) == 0 &&
                    fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type == F_UNLCK;
    close(fd);
    return leftover;
}

static void remove_old_leftovers(DIR *folder) {
    struct {
        int64_t written;
        char name[NAME_MAX + 1];
    } kept[KEPT_LEFTOVERS + 1];
    unsigned count = 0;
    struct stat status;
    for (struct dirent *entry; (entry = readdir(folder));) {
        if (!is_leftover(dirfd(folder), entry->d_name, &status))
            continue;
        kept[count].written = status.st_mtim.tv_sec * 1000000000 + status.st_mtim.tv_nsec;
        snprintf(kept[count].name, sizeof kept[count].name, "%s", entry->d_name);
        if (++count <= KEPT_LEFTOVERS)
            continue;
        unsigned oldest = 0;
        for (unsigned i = 1; i < count; i++)
            oldest = kept[i].written < kept[oldest].written ? i : oldest;
        unlinkat(dirfd(folder), kept[oldest].name, 0);
        kept[oldest] = kept[--count];
    }
}

/* A container restarts with the same pid, so the name has a random part too. */
static int create_in(const char *setting) {
    char *place = realpath(setting, NULL);
    DIR *folder = place ? opendir(place) : NULL;
    int fd = -1;
    if (folder) {
        remove_old_leftovers(folder);
        closedir(folder);
        if (asprintf(&own_path, "%s/" RECORD_FILE_PREFIX "%d-XXXXXX" RECORD_FILE_SUFFIX, place,
                     getpid()) < 0)
            own_path = NULL;
        else
            fd = mkostemps(own_path, sizeof RECORD_FILE_SUFFIX - 1, O_CLOEXEC);
    }
    free(place);
    return fd;
}

/* A full pipe would block the writer. A broken one, or a file at its limit, would raise a signal.
 */
static bool stderr_takes(int length) {
    struct pollfd stream = {.fd = STDERR_FILENO, .events = POLLOUT};
    struct stat status;
    struct rlimit limit;
    return poll(&stream, 1, 0) == 1 && stream.revents == POLLOUT &&
           fstat(STDERR_FILENO, &status) == 0 && getrlimit(RLIMIT_FSIZE, &limit) == 0 &&
           (!S_ISREG(status.st_mode) || (rlim_t)(status.st_size + length) <= limit.rlim_cur);
}

/* Not through stdio, whose lock the program may hold while it waits for this thread. */
void crash_file_complain(bool in_use) {
    if (atomic_exchange(&complained, true))
        return;
    char line[sizeof shown_folder + 256];
    int cancel_state;
    snprintf(line, sizeof line,
             "rouse: cannot %s a file in ROUSE_RECORDER_DIR (%s): %s. Name a folder that exists, "
             "is writable and has room. %s.\n",
             in_use ? "grow" : "create", shown_folder, strerror(errno),
             in_use ? "What does not fit goes unrecorded" : "Recording in memory instead");
    size_t length = strlen(line);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    if (stderr_takes((int)length))
        (void)!write(STDERR_FILENO, line, length);
    pthread_setcancelstate(cancel_state, NULL);
}

int crash_file_create(void) {
    const char *setting = secure_getenv("ROUSE_RECORDER_DIR");
    if (!setting || !*setting)
        return -1;
    free(own_path); /* the parent's, in a forked child */
    own_path = NULL;
    complained = false;
    snprintf(shown_folder, sizeof shown_folder, "%.*s", (int)strcspn(setting, "\n"), setting);
    int fd = create_in(setting);
    if (fd < 0) {
        crash_file_complain(false);
        return -1;
    }
    owner = getpid();
    fcntl(fd, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK});
    return fd;
}

__attribute__((destructor)) void crash_file_remove(void) {
    if (owner == getpid() && own_path)
        unlink(own_path);
    owner = 0;
}
