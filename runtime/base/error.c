#include "runtime/base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

_Thread_local last_error *error_of_task;
_Thread_local last_error error_of_thread = {.fixed = "no error"};

static last_error *current(void) {
    return error_of_task ? error_of_task : &error_of_thread;
}

__attribute__((format(printf, 2, 0))) static int store(int code, const char *format, va_list args) {
    last_error *error = current();
    char text[ERROR_SIZE]; /* an argument may be the previous message */
    int saved = errno;
    vsnprintf(text, sizeof text, format, args);
    errno = saved;
    memcpy(error->text, text, sizeof text);
    error->fixed = NULL;
    return error->code = code;
}

int error_set(int code, const char *format, ...) {
    va_list args;
    va_start(args, format);
    store(code, format, args);
    va_end(args);
    return code;
}

int error_fixed(int code, const char *constant) {
    last_error *error = current();
    error->fixed = constant;
    return error->code = code;
}

int error_system(int code, const char *what) {
    char buffer[128];
    return error_set(code, "%s: %s", what, strerror_r(-code, buffer, sizeof buffer));
}

int error_last_code(void) {
    return current()->code;
}

int error_not_run(void) {
    return current()->code = ROUSE_ENOTRUN;
}

int rouse_panic(const char *format, ...) {
    if (!format)
        return error_fixed(ROUSE_EPANIC, "a panic with no message");
    va_list args;
    va_start(args, format);
    store(ROUSE_EPANIC, format, args);
    va_end(args);
    return ROUSE_EPANIC;
}

const char *rouse_last_error(void) {
    const last_error *error = current();
    return error->fixed ? error->fixed : error->text;
}

outcome outcome_capture(int status) {
    outcome result = {.status = status};
    if (status != 0 && current()->code == status) {
        result.message = strdup(rouse_last_error());
        current()->code = 0;
    }
    return result;
}

outcome outcome_first(outcome first, outcome second) {
    bool second_wins =
        first.status == 0 || (second.status == ROUSE_EPANIC && first.status != ROUSE_EPANIC);
    free(second_wins ? first.message : second.message);
    return second_wins ? second : first;
}

int outcome_deliver(outcome result) {
    if (result.message)
        error_set(result.status, "%s", result.message);
    else if (result.status == ROUSE_EPANIC)
        error_fixed(ROUSE_EPANIC, "the work panicked, and its message was lost");
    else if (result.status != 0)
        error_set(result.status, "the work failed with status %d", result.status);
    free(result.message);
    return result.status;
}
