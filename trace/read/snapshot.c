#include "trace/read/snapshot.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#define LINE_SIZE 256
#define FIRST_POLL_US 20
#define LAST_POLL_US 500000

static void copy_stack(snapshot *shot) {
    ssize_t size =
        pread(shot->memory, shot->stack, sizeof shot->stack, (off_t)shot->registers[SNAPSHOT_SP]);
    shot->stack_size = size > 0 ? (size_t)size : 0;
}

/* "running", "-1 SP PC" outside a system call, or "NUMBER ARGUMENTS... SP PC". */
static int read_syscall(const snapshot *shot, char line[LINE_SIZE]) {
    snprintf(line, LINE_SIZE, "/proc/%d/task/%d/syscall", shot->pid, shot->tid);
    int fd = open(line, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return -errno;
    ssize_t size = read(fd, line, LINE_SIZE - 1);
    int status = size < 0 ? -errno : 0;
    close(fd);
    line[size < 0 ? 0 : size] = '\0';
    return line[0] == 'r' ? -EAGAIN : status;
}

/* After a stop, epoll_wait and a socket with a timeout fail with EINTR, and a write comes back
 * short. These calls go on as if nothing had happened. */
static bool survives_stop(const snapshot *shot, long number, uint64_t first_argument) {
    char path[64];
    struct stat status;
    switch (number) {
    case -1:
    case SYS_futex:
    case SYS_nanosleep:
    case SYS_clock_nanosleep:
    case SYS_restart_syscall:
    case SYS_ppoll:
    case SYS_pselect6:
    case SYS_rt_sigsuspend:
    case SYS_wait4:
    case SYS_waitid:
    case SYS_flock:
    case SYS_fcntl:
#ifdef SYS_poll
    case SYS_poll:
    case SYS_select:
    case SYS_pause:
#endif
        return true;
    case SYS_read:
        snprintf(path, sizeof path, "/proc/%d/fd/%d", shot->pid, (int)first_argument);
        return stat(path, &status) == 0 && S_ISFIFO(status.st_mode);
    default:
        return false;
    }
}

int snapshot_asleep(snapshot *shot, bool *may_stop) {
    char line[LINE_SIZE];
    char again[LINE_SIZE];
    int status = read_syscall(shot, line);
    *may_stop = status == -EAGAIN;
    if (status)
        return status;
    char *rest;
    long number = strtol(line, &rest, 10);
    uint64_t words[8] = {0};
    size_t count = 0;
    while (count < 8 && *rest == ' ')
        words[count++] = strtoull(rest, &rest, 16);
    if (count < 2)
        return -ESRCH;
    *may_stop = survives_stop(shot, number, words[0]);
    shot->all_registers = false;
    shot->registers[SNAPSHOT_SP] = words[count - 2];
    shot->pc = words[count - 1];
    copy_stack(shot);
    return read_syscall(shot, again) == 0 && strcmp(line, again) == 0 ? 0 : -EAGAIN;
}

static int copy_registers(snapshot *shot) {
    struct user_regs_struct r;
    if (ptrace(PTRACE_GETREGSET, shot->tid, NT_PRSTATUS, &(struct iovec){&r, sizeof r}) != 0)
        return -errno;
#if defined(__x86_64__)
    const uint64_t ordered[] = {r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp, r.r8,
                                r.r9,  r.r10, r.r11, r.r12, r.r13, r.r14, r.r15, r.rip};
    memcpy(shot->registers, ordered, sizeof ordered);
    shot->pc = r.rip;
#else
    memcpy(shot->registers, r.regs, sizeof r.regs);
    shot->registers[SNAPSHOT_SP] = r.sp;
    shot->pc = r.pc;
#endif
    shot->all_registers = true;
    return 0;
}

/* Returns the signal that the thread was about to take, 0 for none, or a negative errno. */
static int await_stop(pid_t tid) {
    for (useconds_t pause = FIRST_POLL_US; pause <= LAST_POLL_US; pause += pause / 2) {
        int status;
        pid_t got = waitpid(tid, &status, __WALL | WNOHANG);
        if (got < 0 || (got > 0 && !WIFSTOPPED(status)))
            return -ESRCH;
        if (got > 0)
            return status >> 16 ? 0 : WSTOPSIG(status);
        usleep(pause);
    }
    return -ETIMEDOUT;
}

static int stop_and_copy(snapshot *shot) {
    if (ptrace(PTRACE_SEIZE, shot->tid, 0, 0) != 0 || ptrace(PTRACE_INTERRUPT, shot->tid, 0, 0) != 0)
        return -errno;
    int signal = await_stop(shot->tid);
    if (signal < 0)
        return signal;
    int status = copy_registers(shot);
    if (status == 0)
        copy_stack(shot);
    ptrace(PTRACE_DETACH, shot->tid, 0, (long)signal);
    return status;
}

static void *tracer(void *shot) {
    return (void *)(intptr_t)stop_and_copy(shot);
}

/* A thread that never stops cannot be detached, except by the exit of the thread that traces it. */
int snapshot_stopped(snapshot *shot) {
    pthread_t thread;
    void *result;
    int status = pthread_create(&thread, NULL, tracer, shot);
    if (status)
        return -status;
    pthread_join(thread, &result);
    return (int)(intptr_t)result;
}

bool snapshot_read(const snapshot *shot, uint64_t address, uint64_t *word) {
    uint64_t offset = address - shot->registers[SNAPSHOT_SP];
    if (offset < shot->stack_size && shot->stack_size - offset >= sizeof *word) {
        memcpy(word, shot->stack + offset, sizeof *word);
        return true;
    }
    return pread(shot->memory, word, sizeof *word, (off_t)address) == sizeof *word;
}
