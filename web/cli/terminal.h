/* Printing for people. Names and paths come from other programs, so nothing in a formatted line can
 * steer the terminal. */
#ifndef ROUSE_WEB_CLI_TERMINAL_H
#define ROUSE_WEB_CLI_TERMINAL_H

#include "trace/read/capture.h"

#include <cjson/cJSON.h>
#include <stdio.h>

enum {
    EXIT_FINDINGS = 1,
    EXIT_ERROR = 2,
    EXIT_INTERRUPTED = 130
};

typedef enum {
    STYLE_PLAIN,
    STYLE_BOLD,
    STYLE_DIM,
    STYLE_GOOD,
    STYLE_PAST,
    STYLE_OPEN
} style;

/* A line on standard output. It has colour, and is wrapped, only on a terminal. */
__attribute__((format(printf, 3, 4))) void say(style look, int indent, const char *format, ...);

/* A line on standard error. complain returns EXIT_ERROR. */
__attribute__((format(printf, 1, 2))) void note(const char *format, ...);
__attribute__((format(printf, 1, 2))) int complain(const char *format, ...);

/* Prints a report and frees it. Returns 0 or EXIT_ERROR. */
int print_json(cJSON *report);

/* "s", unless there is one. */
const char *plural(uint64_t count);

/* The process's name, pid and status, and where and when a record of it was made. */
void say_process(const capture *cap, bool live);
/* The frames that the capture holds for a thread. Returns how many. */
size_t say_stack(const capture *cap, uint32_t tid, int indent);

#endif
