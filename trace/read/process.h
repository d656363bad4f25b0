/* Another process, or this one, as /proc shows it. */
#ifndef ROUSE_TRACE_READ_PROCESS_H
#define ROUSE_TRACE_READ_PROCESS_H

#include "trace/read/capture.h"

#include <sys/types.h>

typedef struct process {
    int folder; /* /proc/PID, which a later process with the same pid does not answer through */
    bool is_self;
    uint32_t pid, inner_pid;
    int64_t clock_offset; /* its monotonic clock less ours */
    char recorder_link[64];
    ino_t recorder_inode;
} process;

/* Pid 0 is this process. */
int process_open(process *target, pid_t pid, read_error *error);
void process_close(process *target);

/* Returns a descriptor of its recorder, or a negative errno. */
int process_open_recorder(process *target, read_error *error);

/* A process that has since executed another program counts as exited. */
cap_status process_status(const process *target);

/* Fills in each thread's outer_tid. */
void process_find_threads(const process *target, capture *cap);

/* False if the thread is gone. */
bool process_sample(const process *target, const cap_thread *thread, cap_sample *sample);

/* 0 if it has none, or is gone. */
pid_t process_parent(pid_t pid);

#endif
