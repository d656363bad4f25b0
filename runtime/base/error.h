/* The message behind rouse_last_error, and how a failure travels to its waiter. */
#ifndef ROUSE_BASE_ERROR_H
#define ROUSE_BASE_ERROR_H

#include <rouse/base.h>

#define ERROR_SIZE 384

typedef struct last_error {
    int code;          /* the status that the message explains; 0 once that is stale */
    const char *fixed; /* the message if it is a constant, or else NULL */
    char text[ERROR_SIZE];
} last_error;

/* The running task's, or NULL where the thread's own applies. */
extern __attribute__((visibility("hidden"),
                      tls_model("initial-exec"))) _Thread_local last_error *error_of_task;
extern __attribute__((visibility("hidden"),
                      tls_model("initial-exec"))) _Thread_local last_error error_of_thread;

/* Each sets the message and returns `code`. error_fixed is cheap enough for routine outcomes. */
__attribute__((cold, format(printf, 2, 3))) int error_set(int code, const char *format, ...);
int error_fixed(int code, const char *constant);
/* "WHAT: strerror(-code)" */
__attribute__((cold)) int error_system(int code, const char *what);
int error_last_code(void);
/* Keeps the message of a refusal, and returns ROUSE_ENOTRUN. */
__attribute__((cold)) int error_not_run(void);

/* The status of a piece of work, on its way to another thread. Zero means success. */
typedef struct outcome {
    int status;
    char *message; /* owned; may be NULL */
} outcome;

/* Takes the message of the work that has just returned `status` on this thread. */
outcome outcome_capture(int status);
/* Of two outcomes in order, keeps the one that the waiter should get. */
outcome outcome_first(outcome first, outcome second);
/* Makes it the caller's last error, and returns its status. */
int outcome_deliver(outcome result);

#endif
