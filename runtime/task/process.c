/* Starting a child, and its handle. */
#include "runtime/driver/process.h"

#include "runtime/base/error.h"
#include "runtime/sched/worker.h"
#include "runtime/task/blocking.h"
#include "runtime/task/descriptor.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define STREAMS 3

struct rouse_process {
    child child;
    rouse_io *exit_io;
    rouse_io *_Atomic pipes[STREAMS];
    lock guard; /* keeps a kill from racing with the reaping */
    int reaped; /* as child_reap last said */
    rouse_exit result;
};

typedef struct launch {
    const rouse_process_config *config;
    rouse_process *process;
    int child_ends[STREAMS];
} launch;

static int fail_pipe(void) {
    return error_system(-errno, "cannot make a pipe for the child (see ulimit -n)");
}

static int open_pipe(launch *self, int stream) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return fail_pipe();
    int ours = ends[stream == STDIN_FILENO], theirs = ends[stream != STDIN_FILENO];
    /* If the host has closed a standard descriptor, setting up one stream could undo another. */
    self->child_ends[stream] = fcntl(theirs, F_DUPFD_CLOEXEC, STREAMS);
    int status = self->child_ends[stream] < 0 ? fail_pipe() : 0;
    close(theirs);
    rouse_io *io = NULL;
    if (status != 0 || (status = rouse_io_open(&io, ours)) != 0)
        close(ours);
    atomic_store(&self->process->pipes[stream], io);
    return status;
}

/* Returns a positive errno, as the posix_spawn calls do. */
static int plan_descriptors(const launch *self, posix_spawn_file_actions_t *actions) {
    int failure = 0;
    for (int stream = 0; stream < STREAMS && !failure; stream++) {
        if (self->config->stdio[stream] == ROUSE_STDIO_PIPE)
            failure = posix_spawn_file_actions_adddup2(actions, self->child_ends[stream], stream);
        else if (self->config->stdio[stream] == ROUSE_STDIO_NULL)
            failure = posix_spawn_file_actions_addopen(actions, stream, "/dev/null", O_RDWR, 0);
    }
    if (!failure && self->config->directory)
        failure = posix_spawn_file_actions_addchdir_np(actions, self->config->directory);
    return failure ? failure : posix_spawn_file_actions_addclosefrom_np(actions, STREAMS);
}

/* posix_spawn shares our memory until the exec, so its cost does not grow with the process. */
static int start_program(const launch *self, pid_t *pid) {
    const rouse_process_config *config = self->config;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_t actions;
    posix_spawnattr_init(&attributes);
    posix_spawn_file_actions_init(&actions);
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

    int failure = plan_descriptors(self, &actions);
    if (!failure)
        failure =
            posix_spawnp(pid, config->argv[0], &actions, &attributes, (char *const *)config->argv,
                         config->env ? (char *const *)config->env : environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    if (!failure)
        return 0;
    char what[ERROR_SIZE - 64];
    (void)snprintf(what, sizeof what,
                   config->directory ? "cannot run \"%.140s\" in \"%.140s\""
                                     : "cannot run \"%.280s\"%.0s",
                   config->argv[0], config->directory ? config->directory : "");
    return error_system(-failure, what);
}

static int watch_child(rouse_process *process, pid_t pid) {
    int status = child_open(&process->child, pid);
    if (status == 0) {
        status = descriptor_wrap(&process->exit_io, process->child.exit_fd, DESCRIPTOR_BORROWED);
        if (status != 0)
            close(process->child.exit_fd);
    }
    /* The caller gets no handle, so the child must not stay. */
    if (status != 0 && process->child.kind != CHILD_LOST) {
        child_kill(&(child){.pid = pid}, SIGKILL);
        while (waitpid(pid, NULL, 0) < 0 && errno == EINTR) {
        }
    }
    return status;
}

/* This blocks until the program has been loaded, perhaps from a slow disk. */
static int run_launch(void *arg) {
    launch *self = arg;
    int status = 0;
    for (int stream = 0; stream < STREAMS && status == 0; stream++) {
        if (self->config->stdio[stream] == ROUSE_STDIO_PIPE)
            status = open_pipe(self, stream);
    }
    pid_t pid = 0;
    if (status == 0)
        status = start_program(self, &pid);
    for (int stream = 0; stream < STREAMS; stream++) {
        if (self->child_ends[stream] >= 0)
            close(self->child_ends[stream]);
    }
    return status != 0 ? status : watch_child(self->process, pid);
}

static int check_config(const rouse_process_config *config) {
    if (!config || config->size != sizeof *config)
        return error_fixed(-EINVAL, "start the config from ROUSE_PROCESS_CONFIG_INIT");
    if (!config->argv || !config->argv[0])
        return error_fixed(-EINVAL, "set the config's argv to the program and its arguments");
    for (int stream = 0; stream < STREAMS; stream++) {
        if ((unsigned)config->stdio[stream] > ROUSE_STDIO_NULL)
            return error_set(-EINVAL, "the config's stdio[%d] is no ROUSE_STDIO_ value", stream);
    }
    return descriptor_require_io();
}

static void free_process(rouse_process *process) {
    for (int stream = 0; stream < STREAMS; stream++)
        rouse_close(rouse_process_take_pipe(process, stream));
    free(process);
}

int rouse_process_spawn(rouse_process **process, const rouse_process_config *config) {
    if (!process)
        return error_fixed(-EINVAL, "rouse_process_spawn needs somewhere to store the handle");
    *process = NULL;
    int status = check_config(config);
    if (status != 0)
        return status;
    launch self = {config, calloc(1, sizeof *self.process), {-1, -1, -1}};
    if (!self.process)
        return error_fixed(-ENOMEM, "no memory for a process");
    if ((status = blocking_run(run_launch, &self, ROUSE_FOREVER, NULL)) != 0) {
        free_process(self.process);
        return status;
    }
    self.process->reaped = -EAGAIN;
    *process = self.process;
    rec_thread *trace = record_self();
    record_clock(trace);
    TRACE(trace, process_spawn, (uint64_t)self.process->child.pid);
    return 0;
}

static int fail_null(void) {
    return error_fixed(-EINVAL, "the process is NULL");
}

pid_t rouse_process_id(const rouse_process *process) {
    /* Never 0 or -1, which kill would take for many processes. */
    return process ? process->child.pid : INT32_MAX;
}

rouse_io *rouse_process_take_pipe(rouse_process *process, int child_fd) {
    if (!process || child_fd < 0 || child_fd >= STREAMS)
        return NULL;
    return atomic_exchange(&process->pipes[child_fd], NULL);
}

typedef struct reaping {
    operation call;
    rouse_process *process;
    bool polled;
} reaping;

static ssize_t attempt_reaping(operation *call, rouse_io *io) {
    (void)io;
    reaping *self = container_of(call, reaping, call);
    rouse_process *process = self->process;
    lock_acquire(&process->guard);
    if (process->reaped == -EAGAIN)
        process->reaped = child_reap(&process->child, false, &process->result);
    int status = process->reaped;
    lock_release(&process->guard);
    if (status == -ECHILD)
        return error_fixed(status, "something else reaped the child, so its status is lost; do not "
                                   "ignore SIGCHLD or wait for any child");
    /* A pidfd is readable while a debugger holds the dead child, so poll alone would spin. */
    bool in_vain = status == -EAGAIN && self->polled;
    self->polled = !this_thread.task && !in_vain;
    return in_vain ? ATTEMPT_LATER : status;
}

int rouse_process_wait(rouse_process *process, rouse_deadline deadline, rouse_exit *result) {
    if (!process)
        return fail_null();
    reaping self = {.call = {.attempt = attempt_reaping, .interest = POLLIN, .wait = WAIT_PROCESS},
                    .process = process};
    int status = (int)descriptor_perform(process->exit_io, &self.call, deadline);
    if (status == 0 && result)
        *result = process->result;
    return status;
}

int rouse_process_kill(rouse_process *process, int number) {
    if (!process)
        return fail_null();
    lock_acquire(&process->guard);
    int status = process->reaped == -EAGAIN ? child_kill(&process->child, number)
                                            : error_fixed(-ESRCH, "the child has already ended");
    lock_release(&process->guard);
    return status;
}

void rouse_process_destroy(rouse_process *process) {
    if (!process)
        return;
    rouse_close(process->exit_io);
    if (process->reaped == -EAGAIN)
        process_adopt(this_thread.worker ? &this_thread.worker->driver : NULL, process->child);
    else
        close(process->child.exit_fd);
    free_process(process);
}
