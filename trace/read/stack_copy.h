/* A copy of one thread's registers and stack, taken without changing what its program sees. */
#ifndef ROUSE_TRACE_READ_STACK_COPY_H
#define ROUSE_TRACE_READ_STACK_COPY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* Registers go by their DWARF numbers. */
#if defined(__x86_64__)
#define STACK_COPY_REGISTERS 17
#define STACK_COPY_SP 7
#else
#define STACK_COPY_REGISTERS 32
#define STACK_COPY_SP 31
#endif

typedef struct stack_copy {
    pid_t pid, tid;
    int memory;         /* /proc/PID/mem */
    bool all_registers; /* or else only the stack pointer */
    uint64_t pc;
    uint64_t registers[STACK_COPY_REGISTERS];
    size_t stack_size;
    char stack[256 << 10]; /* from the stack pointer up */
} stack_copy;

/* Of a thread that is asleep in the kernel, without waking it. Returns 0, -EAGAIN if it is running,
 * or another negative errno. Sets *may_stop unless a stop would cut its system call short. */
int stack_copy_asleep(stack_copy *copy, bool *may_stop);

/* Stops the thread for as long as the copy takes. Returns 0 or a negative errno. */
int stack_copy_stopped(stack_copy *copy);

bool stack_copy_read(const stack_copy *copy, uint64_t address, uint64_t *word);

#endif
