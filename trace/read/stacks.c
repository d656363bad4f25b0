#include "trace/read/stacks.h"

#include "trace/read/stack_copy.h"

#include <elfutils/libdwfl.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ATTEMPTS 8

typedef struct backtrace {
    size_t depth;
    uint64_t frames[STACKS_MAX_FRAMES];
} backtrace;

/* libdw takes its callbacks' argument once for a whole session. */
static _Thread_local const stack_copy *unwinding;

static pid_t next_thread(Dwfl *session, void *arg, void **thread_arg) {
    (void)session, (void)arg;
    if (*thread_arg)
        return 0;
    *thread_arg = &unwinding;
    return unwinding->tid;
}

static bool read_word(Dwfl *session, Dwarf_Addr address, Dwarf_Word *word, void *arg) {
    (void)session, (void)arg;
    return stack_copy_read(unwinding, address, word);
}

static bool set_registers(Dwfl_Thread *thread, void *arg) {
    (void)arg;
    dwfl_thread_state_register_pc(thread, unwinding->pc);
    if (unwinding->all_registers)
        return dwfl_thread_state_registers(thread, 0, STACK_COPY_REGISTERS, unwinding->registers);
    return dwfl_thread_state_registers(thread, STACK_COPY_SP, 1,
                                       &unwinding->registers[STACK_COPY_SP]);
}

static int add_frame(Dwfl_Frame *frame, void *arg) {
    backtrace *trace = arg;
    Dwarf_Addr pc;
    bool interrupted;
    if (!dwfl_frame_pc(frame, &pc, &interrupted))
        return DWARF_CB_ABORT;
    trace->frames[trace->depth++] = interrupted ? pc : pc - 1;
    return trace->depth < STACKS_MAX_FRAMES ? DWARF_CB_OK : DWARF_CB_ABORT;
}

static void unwind(Dwfl *session, const stack_copy *copy, backtrace *trace) {
    static const Dwfl_Thread_Callbacks callbacks = {.next_thread = next_thread,
                                                    .memory_read = read_word,
                                                    .set_initial_registers = set_registers};
    unwinding = copy;
    trace->depth = 0;
    if (dwfl_pid(session) > 0 || dwfl_attach_state(session, NULL, copy->pid, &callbacks, NULL))
        dwfl_getthread_frames(session, copy->tid, add_frame, trace);
    unwinding = NULL;
}

/* libdw ends a stack in the same way whether it reached the bottom or lacked a register. At the
 * bottom, the unwind table says that there is no return address. */
static bool is_whole(Dwfl *session, const backtrace *trace) {
    if (trace->depth == 0 || trace->depth == STACKS_MAX_FRAMES)
        return trace->depth > 0;
    uint64_t last = trace->frames[trace->depth - 1];
    Dwarf_Addr bias;
    Dwfl_Module *module = dwfl_addrmodule(session, last);
    Dwarf_CFI *table = module ? dwfl_module_eh_cfi(module, &bias) : NULL;
    Dwarf_Frame *frame;
    if (!table || dwarf_cfi_addrframe(table, last - bias, &frame) != 0)
        return false;
    Dwarf_Op room[3];
    Dwarf_Op *rule;
    size_t steps;
    int column = dwarf_frame_info(frame, NULL, NULL, NULL);
    bool bottom = dwarf_frame_register(frame, column, room, &rule, &steps) == 0 && rule && !steps;
    free(frame);
    return bottom;
}

/* A stop is the last resort: for a running thread, or where frame pointers hide the callers. */
static int take(Dwfl *session, stack_copy *copy, backtrace *trace) {
    bool may_stop = false;
    int status = -EAGAIN;
    for (int i = 0; i < ATTEMPTS && status == -EAGAIN && !may_stop; i++)
        status = stack_copy_asleep(copy, &may_stop);
    if (status == 0)
        unwind(session, copy, trace);
    if (!may_stop || is_whole(session, trace))
        return status;
    int stopped = stack_copy_stopped(copy);
    if (stopped == 0)
        unwind(session, copy, trace);
    return trace->depth ? 0 : stopped;
}

static int explain(int status, const cap_thread *thread, read_error *error) {
    if (status == -EPERM || status == -EACCES)
        return read_fail(error, -EPERM,
                         "the kernel does not let this user read stacks, or a debugger has the "
                         "thread; run as root, or set kernel.yama.ptrace_scope to 0");
    if (status == -ENOENT || status == -ESRCH)
        return read_fail(error, -ESRCH, "thread %u has exited", thread->tid);
    if (status == -ETIMEDOUT || status == -EAGAIN)
        return read_fail(error, -ETIMEDOUT, "thread %u did not hold still; try again", thread->tid);
    return read_fail(error, status, "cannot read the stack of thread %u: %s", thread->tid,
                     strerror(-status));
}

static int take_from_process(Dwfl *session, pid_t pid, pid_t tid, backtrace *trace) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task/%d/mem", pid, tid);
    int memory = open(path, O_RDONLY | O_CLOEXEC);
    if (memory < 0)
        return -errno;
    stack_copy *copy = malloc(sizeof *copy);
    int status = -ENOMEM;
    if (copy) {
        copy->pid = pid;
        copy->tid = tid;
        copy->memory = memory;
        status = take(session, copy, trace);
    }
    free(copy);
    close(memory);
    return status;
}

int stacks_take(symbols *cache, capture *cap, const cap_thread *thread, read_error *error) {
    Dwfl *session = symbols_session(cache, cap);
    backtrace trace = {0};
    int status = -ENOMEM;
    if (session)
        status =
            take_from_process(session, (pid_t)cap->process.pid, (pid_t)thread->outer_tid, &trace);
    if (status)
        return explain(status, thread, error);
    for (size_t i = 0; i < trace.depth; i++) {
        cap_symbol *frame = CAPTURE_ADD(cap, stacks, 1);
        if (!frame)
            return explain(-ENOMEM, thread, error);
        *frame = (cap_symbol){.address = trace.frames[i], .tid = thread->tid};
    }
    return 0;
}
