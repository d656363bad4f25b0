/* Choosing a subcommand, and the help. */
#include "web/cli/commands.h"

#include "web/cli/terminal.h"

#include <string.h>

#define READS (OPTION_CHILDREN | OPTION_PID | OPTION_DEBUG_DIR)
#define SERVES (OPTION_LISTEN | OPTION_TOKEN_FILE | OPTION_ALLOWED_HOSTS | OPTION_THRESHOLD)

typedef struct command {
    const char *name, *operands, *summary;
    unsigned allowed;
    int (*run)(const options *given);
    const char *details, *examples;
} command;

static const command commands[] = {
    {"ps", "", "list the processes that use rouse", OPTION_JSON, command_ps,
     "Other users' processes are listed only for root.\n", "  rouse ps\n"},
    {"doctor", "SOURCE", "say what is wrong, and what to try",
     READS | OPTION_JSON | OPTION_SINCE | OPTION_OPEN | OPTION_THRESHOLD, command_doctor,
     "Exits with 0 if there are no findings, 1 if there are, and 2 on an error.\n",
     "  rouse doctor 4711\n"
     "  rouse doctor 4711 --since 10m --threshold 2ms\n"
     "  rouse doctor 4711 --children --open --json\n"
     "  rouse doctor stall.rouse --debug-dir ./build\n"},
    {"attach", "PID", "serve the dashboard for a running process", (READS & ~OPTION_PID) | SERVES,
     command_serve,
     "Prints the dashboard's URL and serves it until Ctrl-C. If the process dies, its last\n"
     "moments stay on view.\n",
     "  rouse attach 4711\n"
     "  rouse attach 4711 --listen 127.0.0.1:8080\n"},
    {"open", "PATH", "the same for a saved capture, a recorder file or a trace",
     (READS & ~OPTION_CHILDREN) | SERVES, command_serve,
     "Prints a URL for each process in it, and serves them until Ctrl-C.\n",
     "  rouse open stall.rouse\n"
     "  rouse open ~/lttng-traces/night --pid 4711\n"},
    {"state", "SOURCE", "print the pools and their workers as JSON", READS | OPTION_JSON,
     command_state, "Prints one document for each process.\n",
     "  rouse state 4711 | jq '.pools[].workers[].state'\n"},
    {"stacks", "PID", "print the call stack of each thread", READS & ~OPTION_PID, command_stacks,
     "It also prints the stacks that a saved capture holds.\n",
     "  rouse stacks 4711\n"
     "  rouse stacks stall.rouse\n"},
    {"save", "PID -o FILE", "save a capture that opens on any machine", READS | OPTION_OUTPUT,
     command_save,
     "It takes any other source too. A FILE of - is standard output, and %p in it is the pid.\n",
     "  rouse save 4711 -o stall.rouse\n"
     "  rouse save 4711 --children -o stall-%p.rouse\n"
     "  ssh host rouse save 4711 -o - | rouse doctor -\n"},
    {"record", "PID -o DIR", "record every event with LTTng, for 5s unless --for says",
     (READS & ~OPTION_PID) | OPTION_OUTPUT | OPTION_FOR | OPTION_NO_STEPS, command_record,
     "Uses LTTng's session daemon, or starts one for the time being. Ctrl-C ends the\n"
     "recording early and keeps it.\n",
     "  rouse record 4711 --for 5s -o trace\n"
     "  rouse record 4711 --for 2m --no-steps -o trace\n"},
    {"export", "SOURCE -o FILE", "write JSON for Perfetto or chrome://tracing",
     READS | OPTION_OUTPUT, command_export,
     "A FILE of - is standard output, and %p in it is the pid.\n",
     "  rouse export 4711 -o timeline.json\n"},
};

#define COMMANDS (sizeof commands / sizeof *commands)

static const char sources[] =
    "A SOURCE is a pid, a saved .rouse file (- for standard input), a recorder file that a\n"
    "dead process left in ROUSE_RECORDER_DIR, or the folder of an LTTng trace.\n";

static void show_overview(FILE *to) {
    fputs("Usage: rouse COMMAND [OPTION...]\n\n"
          "Says why a program that uses rouse is slow or stuck. It needs no flag, rebuild or\n"
          "restart of that program.\n\nCommands:\n",
          to);
    for (const command *each = commands; each < commands + COMMANDS; each++)
        fprintf(to, "  %-6s %-15s %s\n", each->name, each->operands, each->summary);
    fprintf(to,
            "\n%s\nExamples:\n"
            "  rouse doctor 4711\n"
            "  rouse save 4711 -o stall.rouse && rouse open stall.rouse\n"
            "  rouse record 4711 --for 5s -o trace && rouse doctor trace\n\n"
            "See `rouse COMMAND --help`, `rouse --version` and `man rouse`.\n",
            sources);
}

static int show_help(const command *chosen) {
    printf("Usage: rouse %s %s%s[OPTION...]\n\nrouse %s: %s.\n%s%s\nOptions:\n", chosen->name,
           chosen->operands, *chosen->operands ? " " : "", chosen->name, chosen->summary,
           chosen->details, strstr(chosen->operands, "SOURCE") ? sources : "");
    options_describe(chosen->allowed);
    printf("\nExamples:\n%s", chosen->examples);
    return 0;
}

static const command *find_command(const char *name) {
    for (const command *each = commands; each < commands + COMMANDS; each++)
        if (strcasecmp(name, each->name) == 0)
            return each;
    pid_t pid;
    if (pid_parse(name, &pid))
        complain("say what to do with process %d, as in `rouse doctor %d`", pid, pid);
    else
        complain("there is no command \"%s\"; see `rouse --help`", name);
    return NULL;
}

static int run(const command *chosen, int argc, char **argv) {
    options given = {0};
    if (options_parse(argc, argv, chosen->allowed, &given))
        return EXIT_ERROR;
    if (given.given & OPTION_HELP)
        return show_help(chosen);
    if (given.source && !*chosen->operands)
        return complain("%s takes no operand, but got \"%s\"", chosen->name, given.source);
    if (!given.source && *chosen->operands)
        return complain("usage: rouse %s %s (`rouse ps` lists the pids)", chosen->name,
                        chosen->operands);
    if (chosen->allowed & OPTION_OUTPUT && !given.output)
        return complain("say where to write: rouse %s %s", chosen->name, chosen->operands);
    return chosen->run(&given);
}

int commands_run(int argc, char **argv) {
    if (argc < 2) {
        show_overview(stderr);
        return EXIT_ERROR;
    }
    if (!strcmp(argv[1], "--version") || !strcmp(argv[1], "-V") || !strcmp(argv[1], "version")) {
        puts("rouse " ROUSE_VERSION);
        return 0;
    }
    bool help = !strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help");
    if (help && argc == 2) {
        show_overview(stdout);
        return 0;
    }
    const command *chosen = find_command(argv[1 + help]);
    if (!chosen)
        return EXIT_ERROR;
    return help ? show_help(chosen) : run(chosen, argc - 1, argv + 1);
}
