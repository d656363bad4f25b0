/* A copy of one thread's registers and stack, taken without changing what its program sees. */
#ifndef ROUSE_TRACE_READ_SNAPSHOT_H
#define ROUSE_TRACE_READ_SNAPSHOT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* Registers go by their DWARF numbers. */
#if defined(__x86_64__)
#define SNAPSHOT_REGISTERS 17
#define SNAPSHOT_SP 7
#else
#define SNAPSHOT_REGISTERS 32
#define SNAPSHOT_SP 31
#endif

typedef struct snapshot {
    pid_t pid, tid;
    int memory; /* /proc/PID/mem */
    bool all_registers; /* or else only the stack pointer */
    uint64_t pc;
    uint64_t registers[SNAPSHOT_REGISTERS];
    size_t stack_size;
    char stack[256 << 10]; /* from the stack pointer up */
} snapshot;

/* Of a thread that is asleep in the kernel, without waking it. Returns 0, -EAGAIN if it is running,
 * or another negative errno. Sets *may_stop unless a stop would cut its system call short. */
int snapshot_asleep(snapshot *shot, bool *may_stop);

/* Stops the thread for as long as the copy takes. Returns 0 or a negative errno. */
int snapshot_stopped(snapshot *shot);

bool snapshot_read(const snapshot *shot, uint64_t address, uint64_t *word);

#endif
