#include "trace/read/stack_copy.h"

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

static void copy_stack(stack_copy *copy) {
    ssize_t size =
        pread(copy->memory, copy->stack, sizeof copy->stack, (off_t)copy->registers[STACK_COPY_SP]);
    copy->stack_size = size > 0 ? (size_t)size : 0;
}

/* "running", "-1 SP PC" outside a system call, or "NUMBER ARGUMENTS... SP PC". */
static int read_syscall(const stack_copy *copy, char line[LINE_SIZE]) {
    snprintf(line, LINE_SIZE, "/proc/%d/task/%d/syscall", copy->pid, copy->tid);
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
static bool survives_stop(const stack_copy *copy, long number, uint64_t first_argument) {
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
        snprintf(path, sizeof path, "/proc/%d/fd/%d", copy->pid, (int)first_argument);
        return stat(path, &status) == 0 && S_ISFIFO(status.st_mode);
    default:
        return false;
    }
}

int stack_copy_asleep(stack_copy *copy, bool *may_stop) {
    char line[LINE_SIZE];
    char again[LINE_SIZE];
    int status = read_syscall(copy, line);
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
    *may_stop = survives_stop(copy, number, words[0]);
    copy->all_registers = false;
    copy->registers[STACK_COPY_SP] = words[count - 2];
    copy->pc = words[count - 1];
    copy_stack(copy);
    return read_syscall(copy, again) == 0 && strcmp(line, again) == 0 ? 0 : -EAGAIN;
}

static int copy_registers(stack_copy *copy) {
    struct user_regs_struct r;
    if (ptrace(PTRACE_GETREGSET, copy->tid, NT_PRSTATUS, &(struct iovec){&r, sizeof r}) != 0)
        return -errno;
#if defined(__x86_64__)
    const uint64_t ordered[] = {r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp, r.r8,
                                r.r9,  r.r10, r.r11, r.r12, r.r13, r.r14, r.r15, r.rip};
    memcpy(copy->registers, ordered, sizeof ordered);
    copy->pc = r.rip;
#else
    memcpy(copy->registers, r.regs, sizeof r.regs);
    copy->registers[STACK_COPY_SP] = r.sp;
    copy->pc = r.pc;
#endif
    copy->all_registers = true;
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

static int stop_and_copy(stack_copy *copy) {
    if (ptrace(PTRACE_SEIZE, copy->tid, 0, 0) != 0 ||
        ptrace(PTRACE_INTERRUPT, copy->tid, 0, 0) != 0)
        return -errno;
    int signal = await_stop(copy->tid);
    if (signal < 0)
        return signal;
    int status = copy_registers(copy);
    if (status == 0)
        copy_stack(copy);
    ptrace(PTRACE_DETACH, copy->tid, 0, (long)signal);
    return status;
}

static void *tracer(void *copy) {
    return (void *)(intptr_t)stop_and_copy(copy);
}

/* A thread that never stops cannot be detached, except by the exit of the thread that traces it. */
int stack_copy_stopped(stack_copy *copy) {
    pthread_t thread;
    void *result;
    int status = pthread_create(&thread, NULL, tracer, copy);
    if (status)
        return -status;
    pthread_join(thread, &result);
    return (int)(intptr_t)result;
}

bool stack_copy_read(const stack_copy *copy, uint64_t address, uint64_t *word) {
    uint64_t offset = address - copy->registers[STACK_COPY_SP];
    if (offset < copy->stack_size && copy->stack_size - offset >= sizeof *word) {
        memcpy(word, copy->stack + offset, sizeof *word);
        return true;
    }
    return pread(copy->memory, word, sizeof *word, (off_t)address) == sizeof *word;
}
