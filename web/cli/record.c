/* rouse record
 *
 * A session outlives whoever made it, and would fill the disk. So the work is done by a child in a
 * session of its own, which winds up when the command is interrupted, or even killed. */
#include "trace/diagnose/diagnose.h"
#include "trace/read/lttng.h"
#include "trace/read/saved.h"
#include "trace/record/ticks.h"
#include "web/cli/commands.h"
#include "web/cli/output.h"
#include "web/cli/session.h"
#include "web/cli/subject.h"
#include "web/cli/terminal.h"

#include <dirent.h>
#include <errno.h>
#include <ftw.h>
#include <glob.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define SECOND INT64_C(1000000000)
#define DEFAULT_DURATION (5 * SECOND)
#define TICK (SECOND / 10)
#define REGISTRATION (12 * SECOND) /* a process that missed the daemon tries again every 5 s */
#define UNFLUSHED_BYTES (UINT64_C(768) << 20)
#define MIN_FREE_BYTES (UINT64_C(64) << 20)

typedef struct recording {
    const options *given;
    subject_list subjects;
    char folder[PATH_MAX];
    sigset_t signals;
    bool interrupted;
    int64_t ended;
} recording;

/* Returns false once the user has asked to stop. */
static bool pause_for(recording *self, int64_t ns) {
    if (!self->interrupted)
        self->interrupted = sigtimedwait(&self->signals, NULL, &(struct timespec){0, ns}) > 0;
    return !self->interrupted;
}

/* LTTng ends the names of its own threads in "-ust". A forked child has none. */
static bool listens_to_lttng(uint32_t pid) {
    char pattern[64];
    glob_t names;
    bool found = false;
    snprintf(pattern, sizeof pattern, "/proc/%u/task/*/comm", pid);
    if (glob(pattern, GLOB_NOSORT, NULL, &names) != 0)
        return false;
    for (size_t i = 0; !found && i < names.gl_pathc; i++) {
        char name[32];
        FILE *file = fopen(names.gl_pathv[i], "re");
        found = file && fgets(name, sizeof name, file) && strstr(name, "-ust\n");
        if (file)
            fclose(file);
    }
    globfree(&names);
    return found;
}

static bool can_be_traced(const cap_process *process) {
    if (process->status == STATUS_STOPPED)
        note("process %u is stopped; continue it first, or use `rouse save`", process->pid);
    else if (!listens_to_lttng(process->pid))
        note(
            "process %u cannot be traced: it runs with ROUSE_LTTNG=0, lacks the provider or "
            "lttng-ust, or was forked after its parent's first pool; `rouse save` works regardless",
            process->pid);
    else
        return true;
    return false;
}

static int make_folder(recording *self) {
    const char *path = self->given->output;
    if (strcmp(path, "-") == 0)
        return complain("a trace is a folder, so it cannot go to standard output");
    DIR *list = mkdir(path, 0700) == 0 || errno == EEXIST ? opendir(path) : NULL;
    if (!list)
        return complain("cannot make the folder %s: %s", path, strerror(errno));
    int entries = 0;
    while (entries <= 2 && readdir(list))
        entries++;
    closedir(list);
    if (entries > 2)
        return complain("%s is not empty; name a new folder", path);
    if (!realpath(path, self->folder) || access(path, W_OK) != 0)
        return complain("cannot write in %s: %s", path, strerror(errno));
    return 0;
}

static int await_registration(recording *self, const char *pids) {
    int64_t deadline = monotonic_ns() + REGISTRATION;
    for (char *next = (char *)pids; *next; next += *next == ',') {
        pid_t pid = (pid_t)strtol(next, &next, 10);
        while (!session_sees(pid)) {
            if (!pause_for(self, TICK / 4))
                return EXIT_INTERRUPTED;
            if (monotonic_ns() > deadline)
                return complain(
                    "process %d did not register with LTTng's daemon. In a container it "
                    "needs /var/run/lttng and /dev/shm from here; or run `rouse record` inside",
                    pid);
        }
    }
    return 0;
}

static uint64_t counted;

static int count_file(const char *path, const struct stat *file, int type) {
    (void)path;
    counted += type == FTW_F ? (uint64_t)file->st_size : 0;
    return 0;
}

static uint64_t bytes_in(const char *folder) {
    counted = 0;
    ftw(folder, count_file, 8);
    return counted;
}

static cap_status status_of(const subject *process) {
    capture *cap;
    read_error error;
    if (source_capture(process->live, &(source_request){.parts = PARTS_STATE}, &cap, &error))
        return STATUS_UNKNOWN;
    cap_status status = cap->process.status;
    capture_free(cap);
    return status;
}

static const char *reason_to_stop(const recording *self, uint64_t bytes) {
    struct statvfs disk;
    if (bytes > LTTNG_MAX_BYTES - UNFLUSHED_BYTES)
        return "the trace is nearly as large as rouse can read; --no-steps makes it smaller";
    if (statvfs(self->folder, &disk) == 0 && disk.f_bavail * disk.f_frsize < MIN_FREE_BYTES)
        return "the disk is nearly full";
    CAP_EACH(each, self->subjects)
        if (status_of(each) != STATUS_EXITED)
            return NULL;
    return "the process has exited";
}

static void watch(recording *self) {
    int64_t duration = self->given->duration_ns ? self->given->duration_ns : DEFAULT_DURATION;
    int64_t end = monotonic_ns() + duration;
    char total[DURATION_SIZE];
    const char *early = NULL;
    bool progress = isatty(STDERR_FILENO);
    note("recording for %s; Ctrl-C ends it early", duration_text(duration, total));
    for (int64_t left; !early && (left = end - monotonic_ns()) > 0 &&
                       pause_for(self, left < TICK ? left : TICK);) {
        uint64_t bytes = bytes_in(self->folder);
        if (progress)
            fprintf(stderr, "\r%.1f s of %s, %" PRIu64 " MB on disk ",
                    (double)(duration - left) / SECOND, total, bytes / 1000000);
        early = reason_to_stop(self, bytes);
    }
    self->ended = monotonic_ns();
    if (progress)
        fprintf(stderr, "\r%60s\r", "");
    if (early)
        note("stopped early: %s", early);
}

/* Only now are the binaries sure to be at hand, so the names go beside the trace. */
static int write_notes(const recording *self, const subject *process, capture *cap) {
    cap->process.pid = process->cap->process.pid;
    cap->process.status = (uint8_t)status_of(process);
    symbols_resolve(process->names, cap);
    capture notes = {.process = cap->process};
    if (cap->process.status == STATUS_RUNNING && self->ended > cap->process.now)
        notes.process.now = self->ended;
    memcpy(&notes.text, &cap->text, sizeof notes.text);
    memcpy(&notes.symbols, &cap->symbols, sizeof notes.symbols);
    char path[PATH_MAX + 32];
    snprintf(path, sizeof path, LTTNG_NOTES_FILE, self->folder, cap->process.inner_pid);
    return output_write(path, saved_write, &notes);
}

static int sum_up(const recording *self) {
    capture_list captures = {0};
    read_error error;
    int status = lttng_read(self->folder, 0, &captures, &error);
    if (status == -ENODATA)
        status = complain("no events were recorded, so the process is idle or stuck; `rouse doctor "
                          "%s` says which",
                          self->given->source);
    else if (status)
        status = complain("%s: %s", self->given->output, error.text);
    size_t events = 0;
    size_t gaps = 0;
    CAP_EACH(each, captures) {
        events += (*each)->events.count;
        gaps += (*each)->gaps.count;
        CAP_EACH(process, self->subjects)
            if (!status && process->cap->process.inner_pid == (*each)->process.inner_pid)
                status = write_notes(self, process, *each);
        capture_free(*each);
    }
    free(captures.items);
    if (!status)
        say(STYLE_PLAIN, 0,
            "Recorded %zu event%s, with %zu gap%s, in %s (%.1f MB). `rouse doctor` and `rouse "
            "open` read it.",
            events, plural(events), gaps, plural(gaps), self->given->output,
            (double)bytes_in(self->folder) / 1e6);
    return status;
}

static int run_session(recording *self, const char *pids) {
    session lttng = {0};
    int status = session_connect(&lttng, (pid_t)strtol(pids, NULL, 10));
    if (!status)
        status = await_registration(self, pids);
    if (!status)
        status = session_start(&lttng, pids, self->folder, !(self->given->given & OPTION_NO_STEPS));
    if (!status)
        watch(self);
    if (session_end(&lttng))
        status = EXIT_ERROR;
    pause_for(self, 0);
    sigprocmask(SIG_UNBLOCK, &self->signals, NULL);
    if (!status)
        status = sum_up(self);
    if (status)
        rmdir(self->folder);
    return self->interrupted ? EXIT_INTERRUPTED : status;
}

/* Passes each interruption on to the child, and returns its status. */
static int relay(pid_t child, const sigset_t *signals) {
    int status;
    int received;
    while (waitpid(child, &status, WNOHANG) == 0)
        if (sigwait(signals, &received) == 0 && received != SIGCHLD)
            kill(child, SIGTERM);
    if (WIFSIGNALED(status) && WTERMSIG(status) != SIGTERM)
        return complain("the recording died: %s", strsignal(WTERMSIG(status)));
    return WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_INTERRUPTED;
}

static int run_apart(recording *self, const char *pids) {
    sigemptyset(&self->signals);
    sigaddset(&self->signals, SIGINT);
    sigaddset(&self->signals, SIGTERM);
    sigaddset(&self->signals, SIGHUP);
    sigset_t with_child = self->signals;
    sigaddset(&with_child, SIGCHLD);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &with_child, NULL);
    pid_t parent = getpid();
    pid_t child = fork();
    if (child < 0)
        return complain("cannot start a process: %s", strerror(errno));
    if (child > 0)
        return relay(child, &with_child);
    setsid();
    signal(SIGPIPE, SIG_IGN);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    return getppid() == parent ? run_session(self, pids) : EXIT_INTERRUPTED;
}

static int record_subjects(recording *self) {
    char *pids = calloc(self->subjects.count, sizeof ",4294967295");
    if (!pids)
        return complain("out of memory");
    char *end = pids;
    CAP_EACH(each, self->subjects)
        if (can_be_traced(&each->cap->process))
            end += sprintf(end, "%s%u", *pids ? "," : "", each->cap->process.pid);
    int status = *pids ? make_folder(self) : EXIT_ERROR;
    if (!status)
        status = run_apart(self, pids);
    free(pids);
    return status;
}

int command_record(const options *given) {
    recording self = {.given = given};
    pid_t pid;
    if (!pid_parse(given->source, &pid))
        return complain("record needs a pid, not \"%s\"; `rouse ps` lists them", given->source);
    int status = subjects_open(given, PARTS_STATE, &self.subjects);
    if (!status)
        status = record_subjects(&self);
    subjects_free(&self.subjects);
    return status;
}
