/* A benchmark's process: its options, the conditions that it runs under, and its output. */
#include "tests/bench/harness/bench.h"

#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

static char **options;
static const char *separator = "{";

void bench_fail(const char *why) {
    fprintf(stderr, "%s\n", why);
    _exit(1);
}

const char *bench_text_option(const char *name, const char *fallback) {
    size_t length = strlen(name);
    for (char **option = options; *option; option++)
        if (strncmp(*option, name, length) == 0 && (*option)[length] == '=')
            fallback = *option + length + 1;
    return fallback;
}

uint64_t bench_option(const char *name, uint64_t fallback) {
    const char *text = bench_text_option(name, NULL);
    if (!text)
        return fallback;
    char *end;
    uint64_t value = strtoull(text, &end, 10);
    bench_require(end > text && *end == '\0', "an option's value must be a whole number");
    return value;
}

unsigned bench_threads(void) {
    return (unsigned)bench_option("threads", 1);
}

size_t bench_size(void) {
    return bench_option("size", 1000);
}

void bench_report(const char *name, double value) {
    printf("%s\"%s\": %.3f", separator, name, value);
    separator = ", ";
}

void *bench_allocate(size_t count, size_t size) {
    void *memory = calloc(count, size);
    bench_require(memory != NULL, "out of memory");
    return memory;
}

static void keep_to_cpus(uint64_t count) {
    cpu_set_t allowed;
    bench_require(sched_getaffinity(0, sizeof allowed, &allowed) == 0, "cannot read the affinity");
    for (int cpu = CPU_SETSIZE - 1; (uint64_t)CPU_COUNT(&allowed) > count; cpu--)
        CPU_CLR(cpu, &allowed);
    bench_require(sched_setaffinity(0, sizeof allowed, &allowed) == 0, "cannot set the affinity");
}

/* A process, so that its CPU time is not counted as ours. It dies with us. */
static void start_hog(void) {
    pid_t parent = getpid(), child = fork();
    bench_require(child >= 0, "cannot start a CPU hog");
    if (child > 0)
        return;
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent)
        _exit(0);
    for (;;)
        bench_count();
}

static void allow_all_descriptors(void) {
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

int bench_main(int argc, char **argv, const bench_case *cases) {
    const bench_case *chosen = cases;
    while (chosen->name && (argc < 2 || strcmp(chosen->name, argv[1]) != 0))
        chosen++;
    if (!chosen->name) {
        fprintf(stderr, "usage: %s CASE [NAME=VALUE...]\ncases:", argv[0]);
        for (; cases->name; cases++)
            fprintf(stderr, " %s", cases->name);
        fputc('\n', stderr);
        return 2;
    }
    options = argv + 2;
    allow_all_descriptors();
    keep_to_cpus(bench_option("cpus", CPU_SETSIZE));
    for (uint64_t hogs = bench_option("hogs", 0); hogs > 0; hogs--)
        start_hog();
    chosen->run();
    puts("}");
    return fflush(stdout) != 0;
}
