#include "web/cli/output.h"

#include "web/cli/terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const int fatal_signals[] = {SIGINT, SIGTERM, SIGHUP};
static char temporary[PATH_MAX + 16];

static void abandon(int number) {
    unlink(temporary);
    raise(number);
}

/* A signal that the caller ignores, as under nohup, stays ignored. */
static void on_fatal_signal(void (*handler)(int)) {
    for (size_t i = 0; i < sizeof fatal_signals / sizeof *fatal_signals; i++) {
        struct sigaction earlier;
        struct sigaction action = {.sa_handler = handler, .sa_flags = (int)SA_RESETHAND};
        if (sigaction(fatal_signals[i], NULL, &earlier) == 0 && earlier.sa_handler != SIG_IGN)
            sigaction(fatal_signals[i], &action, NULL);
    }
}

/* Takes the descriptor. */
static int write_and_close(int fd, bool durable, output_writer *writer, const capture *cap) {
    FILE *file = fd < 0 ? NULL : fdopen(fd, "w");
    if (!file) {
        int status = -errno;
        if (fd >= 0)
            close(fd);
        return status;
    }
    int status = writer(cap, file);
    if (!status && (fflush(file) != 0 || (durable && fsync(fd) != 0)))
        status = -errno;
    if (fclose(file) != 0 && !status)
        status = -errno;
    return status;
}

static int replace(const char *path, output_writer *writer, const capture *cap) {
    char resolved[PATH_MAX];
    if (realpath(path, resolved))
        path = resolved;
    int folder = (int)(basename(path) - path);
    if (snprintf(temporary, sizeof temporary, "%.*s.rouse-XXXXXX", folder, path) >=
        (int)sizeof temporary)
        return -ENAMETOOLONG;
    on_fatal_signal(abandon);
    int fd = mkostemp(temporary, O_CLOEXEC);
    int status = write_and_close(fd, true, writer, cap);
    if (!status && rename(temporary, path) != 0)
        status = -errno;
    if (status && fd >= 0)
        unlink(temporary);
    on_fatal_signal(SIG_DFL);
    return status;
}

int output_write(const char *path, output_writer *writer, const capture *cap) {
    struct stat earlier;
    if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0) {
        int status = writer(cap, stdout);
        return status ? complain("cannot write to standard output: %s", strerror(-status)) : 0;
    }
    bool exists = stat(path, &earlier) == 0;
    bool in_place = exists && !S_ISREG(earlier.st_mode);
    int status = in_place ? write_and_close(open(path, O_WRONLY | O_CLOEXEC), false, writer, cap)
                          : replace(path, writer, cap);
    if (!status)
        return 0;
    return complain("cannot write %s: %s%s", path, strerror(-status),
                    exists && !in_place ? "; the earlier file is unchanged" : "");
}
