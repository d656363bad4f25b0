/* Plays one kind of trouble, for the dashboard and `rouse doctor` to explain. */
#include "stage.h"

#include <getopt.h>
#include <rouse/web.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ADDRESS_OF(name) &name,
static const scenario *const all[] = {SCENARIOS(ADDRESS_OF) NULL};

static struct {
    const char *listen;
    unsigned seed;
    bool no_web, once;
} options;

static _Noreturn void usage(int status) {
    FILE *out = status ? stderr : stdout;
    fputs("Usage: scenario [NAME] [OPTION...]\n\n"
          "  --workers N       the pool's size, from 2 to 256 (default 4)\n"
          "  --seed N          draw the culprit worker and the delays from this number\n"
          "  --listen ADDRESS  where to serve the dashboard (default 127.0.0.1:0)\n"
          "  --no-web          serve no dashboard\n"
          "  --once            play one round, print \"Played.\" and stay for inspection\n\n"
          "Scenarios:\n",
          out);
    for (const scenario *const *each = all; *each; each++)
        fprintf(out, "  %-18s %s\n", (*each)->name, (*each)->about);
    exit(status);
}

static unsigned number(const char *option, unsigned long least, unsigned long most) {
    char *end;
    unsigned long value = strtoul(optarg, &end, 10);
    if (*end || value < least || value > most) {
        fprintf(stderr, "scenario: %s takes a number from %lu to %lu\n", option, least, most);
        exit(2);
    }
    return (unsigned)value;
}

static const scenario *parse(int argc, char **argv) {
    static const struct option known[] = {{"workers", required_argument, NULL, 'n'},
                                          {"seed", required_argument, NULL, 's'},
                                          {"listen", required_argument, NULL, 'l'},
                                          {"no-web", no_argument, NULL, 'q'},
                                          {"once", no_argument, NULL, 'o'},
                                          {"help", no_argument, NULL, 'h'},
                                          {NULL, 0, NULL, 0}};
    for (int option; (option = getopt_long(argc, argv, "h", known, NULL)) != -1;) {
        if (option == 'h' || option == '?')
            usage(option == 'h' ? 0 : 2);
        if (option == 'n')
            stage.workers = number("--workers", 2, 256);
        if (option == 's')
            options.seed = number("--seed", 1, UINT32_MAX);
        if (option == 'l')
            options.listen = optarg;
        options.no_web |= option == 'q';
        options.once |= option == 'o';
    }
    if (optind == argc)
        return &slow_broadcast;
    for (char *at = argv[optind]; (at = strchr(at, '_'));)
        *at = '-';
    for (const scenario *const *each = all; *each; each++)
        if (optind == argc - 1 && strcasecmp(argv[optind], (*each)->name) == 0)
            return *each;
    fprintf(stderr, "scenario: there is no scenario named \"%s\"\n\n", argv[argc - 1]);
    usage(2);
}

static void serve_dashboard(void) {
    rouse_web_config config = ROUSE_WEB_CONFIG_INIT;
    config.listen = options.listen;
    static rouse_web *web;
    if (rouse_web_start(&web, &config) != 0) {
        fprintf(stderr, "scenario: %s\n", rouse_web_last_error());
        exit(1);
    }
    printf("Dashboard: %s\n", rouse_web_url(web));
}

static int count_entries(void *unused, unsigned index, unsigned threads) {
    (void)unused, (void)index, (void)threads;
    return 0;
}

/* Ordinary broadcasts, for the slow one to stand out from. */
static void behave(unsigned broadcasts, rouse_time pause) {
    for (unsigned i = 0; i < broadcasts; i++) {
        must(rouse_broadcast(stage.pool, count_entries, NULL, NULL));
        rouse_sleep(pause);
    }
}

int main(int argc, char **argv) {
    stage = (struct stage){.workers = 4, .hold = ROUSE_MS(200), .lead = ROUSE_MS(10)};
    const scenario *chosen = parse(argc, argv);
    stage.culprit = 2 % stage.workers;
    if (options.seed) {
        stage.culprit = (unsigned)rand_r(&options.seed) % stage.workers;
        stage.hold = ROUSE_MS(60 + rand_r(&options.seed) % 190);
        stage.lead = ROUSE_MS(1 + rand_r(&options.seed) % 15);
    }
    stage_init();
    rouse_pool_config config = ROUSE_POOL_CONFIG_INIT;
    config.name = "cache";
    config.threads = stage.workers;
    config.enable_time = true;
    must(rouse_pool_create(&stage.pool, &config));

    setvbuf(stdout, NULL, _IOLBF, 0);
    printf("%s: %s.\n", chosen->name, chosen->about);
    printf("Expect: %s %s %d %s\n", chosen->kind, chosen->cause,
           chosen == &stopped ? -1 : (int)stage.culprit, chosen->function);
    if (!options.no_web)
        serve_dashboard();
    printf("Try: rouse doctor %d\n", getpid());

    if (!options.once)
        behave(40, ROUSE_MS(2));
    chosen->play();
    while (!options.once && !chosen->lasts) {
        behave(10, ROUSE_MS(100));
        chosen->play();
    }
    rouse_mark("played", 0);
    puts("Played.");
    for (;;)
        pause();
}
