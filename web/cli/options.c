#include "web/cli/options.h"

#include "trace/duration.h"
#include "web/cli/terminal.h"
#include "web/server/query.h"

#include <getopt.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

/* In the order of option_bit. */
static const struct {
    const char *name, *value, *help;
} table[] = {
    {"output", "PATH", "where to write"},
    {"for", "DURATION", "how long to record (default 5s)"},
    {"no-steps", NULL, "leave out single search steps, the bulk of a trace"},
    {"json", NULL, "print JSON"},
    {"since", "WHEN", "leave out what ended earlier: 10m, or 03:10"},
    {"open", NULL, "only trouble that still lasts"},
    {"threshold", "DURATION", "what counts as slow (default: the program's own)"},
    {"children", NULL, "the process and all its descendants"},
    {"pid", "PID", "only this process of an LTTng trace"},
    {"debug-dir", "DIR", "unstripped binaries or debug files; may be repeated"},
    {"listen", "ADDRESS", "HOST:PORT or unix:PATH (default 127.0.0.1:0)"},
    {"token-file", "FILE", "holds the token (default: a random one)"},
    {"allowed-hosts", "NAMES", "further host names that clients may use"},
    {"help", NULL, "show this"},
};

#define OPTIONS (sizeof table / sizeof *table)
#define MAX_DURATION_NS (INT64_C(3650) * 86400 * 1000000000)
#define FIRST_CODE 256 /* past every short option */

void options_describe(unsigned allowed) {
    for (size_t i = 0; i < OPTIONS; i++) {
        char flag[64];
        unsigned bit = 1u << i;
        snprintf(flag, sizeof flag, "%s--%s %s",
                 bit == OPTION_OUTPUT ? "-o, "
                 : bit == OPTION_HELP ? "-h, "
                                      : "",
                 table[i].name, table[i].value ? table[i].value : "");
        if ((allowed | OPTION_HELP) & bit)
            printf("  %-23s %s\n", flag, table[i].help);
    }
}

bool pid_parse(const char *text, pid_t *pid) {
    int64_t value;
    if (!query_integer(text, 1, INT_MAX, &value))
        return false;
    *pid = (pid_t)value;
    return true;
}

bool time_of_day_parse(const char *text, int *seconds) {
    struct tm clock = {0};
    const char *rest = strptime(text, " %H:%M", &clock);
    if (rest && *rest == ':')
        rest = strptime(rest, ":%S", &clock);
    *seconds = clock.tm_hour * 3600 + clock.tm_min * 60 + clock.tm_sec;
    return rest && !rest[strspn(rest, DURATION_BLANKS)];
}

/* The shell makes two words of an unquoted "1.5 s". */
static int take_duration(const char *name, int argc, char **argv, int64_t *ns) {
    char joined[128];
    const char *text = optarg;
    if (optind < argc && duration_unit(argv[optind], strlen(argv[optind])) != 0 &&
        !duration_parse(text, ns) &&
        snprintf(joined, sizeof joined, "%s %s", optarg, argv[optind++]) < (int)sizeof joined)
        text = joined;
    if (!duration_parse(text, ns))
        return complain("--%s: \"%s\" is not a duration with a unit, such as 250ms, 1.5s or 10m",
                        name, text);
    if (*ns == 0 || *ns > MAX_DURATION_NS)
        return complain("--%s: \"%s\" must be above zero and under ten years", name, text);
    return 0;
}

static int add_debug_dir(options *parsed) {
    struct stat status;
    size_t used = strlen(parsed->debug_dirs);
    size_t room = sizeof parsed->debug_dirs - used;
    if (stat(optarg, &status) != 0 || !S_ISDIR(status.st_mode))
        return complain("--debug-dir: \"%s\" is not a folder", optarg);
    if (strchr(optarg, ':'))
        return complain("--debug-dir: \"%s\" has a colon in it; give a link to it instead", optarg);
    if (snprintf(parsed->debug_dirs + used, room, "%s:", optarg) >= (int)room)
        return complain("--debug-dir: too many folders");
    return 0;
}

static int take_value(size_t index, int argc, char **argv, options *parsed) {
    const char *name = table[index].name;
    switch (1u << index) {
    case OPTION_OUTPUT:
        parsed->output = optarg;
        return 0;
    case OPTION_LISTEN:
        parsed->listen = optarg;
        return 0;
    case OPTION_TOKEN_FILE:
        parsed->token_file = optarg;
        return 0;
    case OPTION_ALLOWED_HOSTS:
        parsed->allowed_hosts = optarg;
        return 0;
    case OPTION_FOR:
        return take_duration(name, argc, argv, &parsed->duration_ns);
    case OPTION_THRESHOLD:
        return take_duration(name, argc, argv, &parsed->threshold_ns);
    case OPTION_SINCE:
        parsed->since_ns = 0;
        if (!strchr(optarg, ':'))
            return take_duration(name, argc, argv, &parsed->since_ns);
        return time_of_day_parse(optarg, &parsed->since_seconds)
                   ? 0
                   : complain("--since: \"%s\" is not a time of day such as 03:10", optarg);
    case OPTION_PID:
        return pid_parse(optarg, &parsed->pid) ? 0 : complain("--pid: \"%s\" is not a pid", optarg);
    case OPTION_DEBUG_DIR:
        return add_debug_dir(parsed);
    default:
        return 0;
    }
}

static int take_source(const char *command, const char *word, options *parsed) {
    if (parsed->source)
        return complain("%s takes one source, not both \"%s\" and \"%s\"", command, parsed->source,
                        word);
    parsed->source = word;
    return 0;
}

static int take_option(int code, int argc, char **argv, unsigned allowed, options *parsed) {
    if (code == 1)
        return take_source(argv[0], optarg, parsed);
    if (code == ':')
        return complain("%s needs a value", argv[optind - 1]);
    if (code == '?' && optopt && optopt < FIRST_CODE)
        return complain("unknown option -%c; see `rouse %s --help`", optopt, argv[0]);
    if (code == '?')
        return complain("unknown option %s; see `rouse %s --help`", argv[optind - 1], argv[0]);
    size_t index = code == 'o' ? 0 : code == 'h' ? OPTIONS - 1 : (size_t)code - FIRST_CODE;
    if (!((allowed | OPTION_HELP) & 1u << index))
        return complain("%s has no option --%s; see `rouse %s --help`", argv[0], table[index].name,
                        argv[0]);
    if (table[index].value && !*optarg)
        return complain("--%s needs a value", table[index].name);
    parsed->given |= 1u << index;
    return take_value(index, argc, argv, parsed);
}

int options_parse(int argc, char **argv, unsigned allowed, options *parsed) {
    struct option known[OPTIONS + 1] = {0};
    for (size_t i = 0; i < OPTIONS; i++)
        known[i] = (struct option){table[i].name, table[i].value ? required_argument : no_argument,
                                   NULL, FIRST_CODE + (int)i};
    int status = 0;
    optind = 0;
    /* The leading dash keeps the words in order, which take_duration relies on. */
    for (int code; !status && (code = getopt_long(argc, argv, "-:o:h", known, NULL)) != -1;)
        status = take_option(code, argc, argv, allowed, parsed);
    while (!status && optind < argc)
        status = take_source(argv[0], argv[optind++], parsed);
    return status;
}
