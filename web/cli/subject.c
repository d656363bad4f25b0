#include "web/cli/subject.h"

#include "trace/read/lttng.h"
#include "trace/read/saved.h"
#include "web/cli/terminal.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct opening {
    const options *given;
    source_request request;
    subject_list *subjects;
    read_error error;
} opening;

/* Takes over the source and the capture. */
static int add(opening *self, source *live, capture *cap) {
    bool failed = false;
    subject *added = TABLE_ADD(*self->subjects, 1, &failed);
    if (!added) {
        source_close(live);
        capture_free(cap);
        return read_fail(&self->error, -ENOMEM, "out of memory");
    }
    *added = (subject){live, cap, symbols_create(self->given->debug_dirs)};
    symbols_resolve(added->names, cap);
    return added->names && !cap->out_of_memory ? 0
                                               : read_fail(&self->error, -ENOMEM, "out of memory");
}

static int open_process(opening *self, pid_t pid) {
    source *live = NULL;
    capture *cap;
    int status = source_open_pid(&live, pid, &self->error);
    if (status)
        return status;
    status = source_capture(live, &self->request, &cap, &self->error);
    if (!status)
        return add(self, live, cap);
    source_close(live);
    return status;
}

/* The head of a family need not use rouse itself, and a member may exit at any moment. One that
 * cannot be read may be the one that is stuck, so it is not left out in silence. */
static int open_family(opening *self, pid_t head) {
    pid_t *pids = NULL;
    size_t count = 0;
    size_t unread = 0;
    read_error reason = {""};
    int status = source_list(head, &pids, &count, &self->error);
    for (size_t i = 0; !status && i < count; i++) {
        status = open_process(self, pids[i]);
        if (status && status != -ESRCH && status != -ENOENT && unread++ == 0)
            reason = self->error;
        if (status != -ENOMEM)
            status = 0;
    }
    free(pids);
    if (!status && unread && !self->subjects->count)
        return read_fail(&self->error, -EIO, "%s", reason.text);
    if (!status && unread)
        note("leaving out %zu process%s: %s", unread, unread == 1 ? "" : "es", reason.text);
    if (status || self->subjects->count)
        return status;
    status = open_process(self, head);
    if (status == -ENOENT)
        return read_fail(&self->error, status,
                         "neither process %d nor any descendant is a rouse program", head);
    return status;
}

static int open_trace(opening *self, const char *folder) {
    capture_list captures = {0};
    int status = lttng_read(folder, (uint32_t)self->given->pid, &captures, &self->error);
    CAP_EACH(each, captures) {
        if (status)
            capture_free(*each);
        else
            status = add(self, NULL, *each);
    }
    free(captures.items);
    return status;
}

static int open_saved(opening *self, FILE *file) {
    capture *cap;
    int status = saved_read(file, &cap, &self->error);
    return status ? status : add(self, NULL, cap);
}

static int open_recorder_file(opening *self, const char *path) {
    source *file;
    capture *cap;
    int status = source_open_file(&file, path, &self->error);
    if (status)
        return status;
    status = source_capture(file, &self->request, &cap, &self->error);
    source_close(file);
    return status ? status : add(self, NULL, cap);
}

/* A pipe cannot be looked into, and can only be a saved capture. */
static int open_file(opening *self, const char *path, FILE *file) {
    char magic[8];
    ssize_t size = pread(fileno(file), magic, sizeof magic, 0);
    if (size == 0)
        return read_fail(&self->error, -EBADMSG, "the file is empty");
    if (size < 0 || memcmp(magic, SAVED_MAGIC, (size_t)size) == 0)
        return open_saved(self, file);
    if (memcmp(magic, SOURCE_MAGIC, (size_t)size) == 0)
        return open_recorder_file(self, path);
    return read_fail(&self->error, -EBADMSG,
                     "not a saved capture or a recorder file; for an LTTng trace, name its folder");
}

static int open_path(opening *self, const char *path) {
    struct stat status;
    if (strcmp(path, "-") == 0)
        return isatty(STDIN_FILENO)
                   ? read_fail(&self->error, -EINVAL,
                               "standard input is a terminal; pipe a saved capture into it")
                   : open_saved(self, stdin);
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        return open_trace(self, path);
    if (self->given->pid)
        return read_fail(&self->error, -EINVAL, "--pid is only for the folder of an LTTng trace");
    FILE *file = fopen(path, "re");
    if (!file && errno == ENOENT)
        return read_fail(&self->error, -ENOENT,
                         "no such file or folder; `rouse ps` lists the pids");
    if (!file)
        return read_fail(&self->error, -errno, "%s%s", strerror(errno),
                         errno == EACCES ? "; run as the file's owner, or as root" : "");
    int result = open_file(self, path, file);
    fclose(file);
    return result;
}

int subjects_open(const options *given, unsigned parts, subject_list *subjects) {
    opening self = {.given = given,
                    .request = {.parts = parts, .slow_ns = given->threshold_ns},
                    .subjects = subjects};
    bool children = given->given & OPTION_CHILDREN;
    pid_t pid;
    if (!pid_parse(given->source, &pid)) {
        if (children)
            return complain("--children needs a pid, not \"%s\"", given->source);
        return open_path(&self, given->source) ? complain("%s: %s", given->source, self.error.text)
                                               : 0;
    }
    if (given->pid)
        return complain("--pid is only for the folder of an LTTng trace");
    if ((children ? open_family(&self, pid) : open_process(&self, pid)) == 0)
        return 0;
    if (access(given->source, F_OK) == 0)
        return complain("%s (for the file of that name, write ./%s)", self.error.text,
                        given->source);
    return complain("%s", self.error.text);
}

void subjects_free(subject_list *subjects) {
    CAP_EACH(each, *subjects) {
        source_close(each->live);
        capture_free(each->cap);
        symbols_free(each->names);
    }
    free(subjects->items);
}

int subjects_visit(const options *given, unsigned parts,
                   int (*visit)(const options *given, subject *each, size_t index, size_t count)) {
    subject_list subjects = {0};
    int worst = subjects_open(given, parts, &subjects);
    for (size_t i = 0; worst != EXIT_ERROR && i < subjects.count; i++) {
        int status = visit(given, &subjects.items[i], i, subjects.count);
        worst = status > worst ? status : worst;
    }
    subjects_free(&subjects);
    return worst;
}
