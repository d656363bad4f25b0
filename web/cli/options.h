/* The command line. */
#ifndef ROUSE_WEB_CLI_OPTIONS_H
#define ROUSE_WEB_CLI_OPTIONS_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

typedef enum {
    OPTION_OUTPUT = 1 << 0,
    OPTION_FOR = 1 << 1,
    OPTION_NO_STEPS = 1 << 2,
    OPTION_JSON = 1 << 3,
    OPTION_SINCE = 1 << 4,
    OPTION_OPEN = 1 << 5,
    OPTION_THRESHOLD = 1 << 6,
    OPTION_CHILDREN = 1 << 7,
    OPTION_PID = 1 << 8,
    OPTION_DEBUG_DIR = 1 << 9,
    OPTION_LISTEN = 1 << 10,
    OPTION_TOKEN_FILE = 1 << 11,
    OPTION_ALLOWED_HOSTS = 1 << 12,
    OPTION_HELP = 1 << 13,
} option_bit;

typedef struct options {
    unsigned given; /* option_bit */
    const char *source;
    const char *output, *listen, *token_file, *allowed_hosts;
    int64_t duration_ns, threshold_ns;
    int64_t since_ns;  /* how long ago; 0 if --since named a time of day */
    int since_seconds; /* that time, from midnight */
    pid_t pid;
    char debug_dirs[2 * PATH_MAX]; /* separated by colons */
} options;

/* Parses what follows the command's name, which is argv[0]. Returns 0, or EXIT_ERROR once it has
 * said why. */
int options_parse(int argc, char **argv, unsigned allowed, options *parsed);

void options_describe(unsigned allowed);

/* Whether the text is a pid, spaces aside. */
bool pid_parse(const char *text, pid_t *pid);
/* "3:10" or "03:10:25", as seconds since midnight. */
bool time_of_day_parse(const char *text, int *seconds);

#endif
