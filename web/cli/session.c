#include "web/cli/session.h"

#include "web/cli/terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

#define NOT_FOUND 127
#define COMMAND_SECONDS 60
#define DAEMON_POLLS 1000
#define POLL_US 10000

/* At 8 of 4 MiB a CPU, a disk that keeps up loses nothing. Many CPUs share a fixed budget. */
#define SUBBUFFERS 8
#define MAX_SUBBUFFER (4u << 20)
#define MIN_SUBBUFFER (64u << 10)
#define BUFFER_BUDGET (UINT64_C(512) << 20)

static pid_t spawn(char *const *argv, int output, unsigned seconds) {
    pid_t child = fork();
    if (child != 0)
        return child;
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    int null = open("/dev/null", O_RDWR);
    dup2(null, STDIN_FILENO);
    dup2(output < 0 ? null : output, STDOUT_FILENO);
    dup2(output < 0 ? null : output, STDERR_FILENO);
    closefrom(STDERR_FILENO + 1);
    alarm(seconds);
    execvp(argv[0], argv);
    _exit(NOT_FOUND);
}

/* What the latest command printed. */
static char *printed;

static int run(char *const *argv) {
    int output = memfd_create("lttng", MFD_CLOEXEC);
    pid_t child = output < 0 ? -1 : spawn(argv, output, COMMAND_SECONDS);
    int status = -1;
    if (child > 0)
        waitpid(child, &status, 0);
    off_t size = child > 0 ? lseek(output, 0, SEEK_END) : 0;
    free(printed);
    printed = calloc(1, (size_t)size + 1);
    if (!printed || (size && pread(output, printed, (size_t)size, 0) != size))
        status = -1;
    if (output >= 0)
        close(output);
    return status;
}

#define LTTNG(...) run((char *const[]){"lttng", "--no-sessiond", __VA_ARGS__, NULL})

static bool is_missing(int status) {
    return status > 0 && WIFEXITED(status) && WEXITSTATUS(status) == NOT_FOUND;
}

static bool timed_out(int status) {
    return status > 0 && WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM;
}

static int check(int status, const char *step) {
    if (status == 0)
        return 0;
    if (is_missing(status))
        return complain("cannot run `lttng`; install lttng-tools");
    if (timed_out(status))
        return complain("cannot %s: LTTng's daemon did not answer within %d s", step,
                        COMMAND_SECONDS);
    const char *reason = printed ? printed : "out of memory";
    const char *error = strstr(reason, "Error: ");
    reason = error ? error + strlen("Error: ") : reason;
    return complain("cannot %s: %.*s", step, (int)strcspn(reason, "\n"), reason);
}

/* A user's daemon lives in $LTTNG_HOME, or else $HOME, and a service's may differ from ours. */
static void adopt_home(pid_t traced) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/environ", traced);
    FILE *environment = geteuid() ? fopen(path, "re") : NULL;
    if (!environment)
        return;
    char *entry = NULL;
    size_t room = 0;
    for (bool found = false; !found && getdelim(&entry, &room, '\0', environment) > 0;) {
        found = strncmp(entry, "LTTNG_HOME=", strlen("LTTNG_HOME=")) == 0;
        if (found || strncmp(entry, "HOME=", strlen("HOME=")) == 0)
            setenv("LTTNG_HOME", strchr(entry, '=') + 1, 1);
    }
    free(entry);
    fclose(environment);
}

int session_connect(session *self, pid_t traced) {
    adopt_home(traced);
    int status = LTTNG("list");
    if (status == 0 || is_missing(status) || timed_out(status))
        return check(status, "reach LTTng");
    self->daemon = spawn((char *const[]){"lttng-sessiond", "--no-kernel", NULL}, -1, 0);
    for (int i = 0; self->daemon > 0 && i < DAEMON_POLLS; i++) {
        usleep(POLL_US);
        if (waitpid(self->daemon, NULL, WNOHANG) != 0)
            self->daemon = 0;
        if (LTTNG("list") == 0)
            return 0;
    }
    return complain("cannot start LTTng's session daemon; run `lttng-sessiond --no-kernel` to see "
                    "why (it needs a short, writable $LTTNG_HOME or $HOME)");
}

bool session_sees(pid_t pid) {
    char entry[32];
    snprintf(entry, sizeof entry, "<id>%d</id>", pid);
    return LTTNG("--mi=xml", "list", "--userspace") == 0 && strstr(printed, entry);
}

static unsigned subbuffer_size(void) {
    uint64_t budget = BUFFER_BUDGET;
    struct statvfs shared;
    if (statvfs("/dev/shm", &shared) == 0 && shared.f_bavail * shared.f_frsize / 2 < budget)
        budget = shared.f_bavail * shared.f_frsize / 2;
    uint64_t each = budget / SUBBUFFERS / (uint64_t)sysconf(_SC_NPROCESSORS_CONF);
    unsigned size = MAX_SUBBUFFER;
    while (size > each && size > MIN_SUBBUFFER)
        size /= 2;
    return size;
}

/* `lttng create` makes its session the user's current one, which is not ours to change. */
static int create_aside(char *name, const char *folder) {
    const char *home = getenv("LTTNG_HOME") ? getenv("LTTNG_HOME") : getenv("HOME");
    char path[PATH_MAX];
    char current[NAME_MAX + 1] = "";
    snprintf(path, sizeof path, "%s/.lttngrc", home ? home : "");
    FILE *settings = fopen(path, "re");
    if (settings) {
        if (fscanf(settings, "session=%255[^\n]", current) != 1)
            current[0] = '\0';
        fclose(settings);
    }
    int status = check(LTTNG("create", name, "--output", (char *)folder), "create a session");
    if (!status && current[0])
        LTTNG("set-session", "--", current);
    return status;
}

int session_start(session *self, const char *pids, const char *folder, bool with_steps) {
    char name[sizeof self->name];
    char size[16];
    char count[16];
    snprintf(name, sizeof name, "rouse-record-%d", getpid());
    snprintf(size, sizeof size, "%u", subbuffer_size());
    snprintf(count, sizeof count, "%u", SUBBUFFERS);
    if (create_aside(name, folder))
        return EXIT_ERROR;
    memcpy(self->name, name, sizeof name);
    if (check(LTTNG("enable-channel", "-u", "-s", name, "--subbuf-size", size, "--num-subbuf",
                    count, "rouse"),
              "make the buffers") ||
        check(LTTNG("track", "-u", "-s", name, "--vpid", (char *)pids), "choose the process") ||
        check(LTTNG("enable-event", "-u", "-s", name, "-c", "rouse", "rouse:*", "--loglevel",
                    with_steps ? "TRACE_DEBUG_LINE" : "TRACE_DEBUG_FUNCTION"),
              "enable the events"))
        return EXIT_ERROR;
    return check(LTTNG("start", name), "start recording");
}

int session_end(session *self) {
    int status = self->name[0] ? check(LTTNG("destroy", self->name), "end the session") : 0;
    if (self->daemon <= 0)
        return status;
    if (!status && LTTNG("--mi=xml", "list") == 0 && strstr(printed, "<session>")) {
        note("lttng-sessiond (pid %d) stays, since another session now uses it", self->daemon);
        return 0;
    }
    kill(self->daemon, status ? SIGKILL : SIGTERM);
    waitpid(self->daemon, NULL, 0);
    return status;
}
