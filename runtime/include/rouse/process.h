/* Child processes.
 *
 *     rouse_process_config config = ROUSE_PROCESS_CONFIG_INIT;
 *     config.argv = (const char *[]){"git", "status", NULL};
 *     config.stdio[1] = ROUSE_STDIO_PIPE;
 *     rouse_process_spawn(&child, &config);
 *     rouse_io *output = rouse_process_take_pipe(child, 1);
 *
 * A child starts with default signal dispositions, an empty signal mask, and no descriptors but
 * its three standard ones. rouse neither handles SIGCHLD nor reaps the program's other children. */
#ifndef ROUSE_PROCESS_H
#define ROUSE_PROCESS_H

#include <rouse/io.h>

typedef struct rouse_process rouse_process;

typedef enum rouse_stdio {
    ROUSE_STDIO_INHERIT,
    ROUSE_STDIO_PIPE,
    ROUSE_STDIO_NULL
} rouse_stdio;

typedef struct rouse_process_config {
    size_t size;
    const char *const *argv; /* ends with NULL; argv[0] is searched in this process's PATH */
    const char *const *env;  /* "NAME=value" strings, then NULL; default: this process's */
    const char *directory;   /* entered before argv[0] is searched; default: this process's */
    rouse_stdio stdio[3];
} rouse_process_config;

/* clang-format off */
#define ROUSE_PROCESS_CONFIG_INIT \
    {sizeof(rouse_process_config), NULL, NULL, NULL, \
     {ROUSE_STDIO_INHERIT, ROUSE_STDIO_INHERIT, ROUSE_STDIO_INHERIT}}
/* clang-format on */

typedef struct rouse_exit {
    int code;   /* -1 if a signal ended it */
    int signal; /* 0 if it exited */
} rouse_exit;

ROUSE_API int rouse_process_spawn(rouse_process **process, const rouse_process_config *config);
ROUSE_API pid_t rouse_process_id(const rouse_process *process);
/* Our end of the pipe at the child's descriptor 0, 1 or 2, which the caller then closes. NULL if
 * there is none, or it has been taken. */
ROUSE_API rouse_io *rouse_process_take_pipe(rouse_process *process, int child_fd);

/* Waits for the child to end; `result` may be NULL. It can be repeated. A task needs enable_io. */
ROUSE_API int rouse_process_wait(rouse_process *process, rouse_deadline deadline,
                                 rouse_exit *result);
/* -ESRCH once the child has been waited for, so a reused pid is never hit. */
ROUSE_API int rouse_process_kill(rouse_process *process, int number);
/* Closes the pipes that were not taken. A child that is still running runs on, and is reaped when
 * it ends. Nobody may be waiting on it. NULL is ignored. */
ROUSE_API void rouse_process_destroy(rouse_process *process);

#endif
