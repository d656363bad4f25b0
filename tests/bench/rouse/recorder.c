/* What the recorder costs, in time and in memory. */
#include "tests/bench/rouse/cases.h"

#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

static int mark_often(void *pool) {
    (void)pool;
    BENCH_LOOP(1) {
        rouse_mark("bench", 1);
    }
    return 0;
}

static void mark(void) {
    run_in_pool(mark_often);
}

static int span_often(void *pool) {
    (void)pool;
    BENCH_LOOP(2) {
        rouse_span_begin("bench");
        rouse_span_end("bench");
    }
    return 0;
}

static void span(void) {
    run_in_pool(span_often);
}

/* The recorder is a sparse memfd, so its blocks are the memory that it really holds. */
static size_t recorder_bytes(void) {
    DIR *descriptors = opendir("/proc/self/fd");
    bench_require(descriptors != NULL, "cannot list /proc/self/fd");
    struct stat status = {0};
    for (struct dirent *entry; (entry = readdir(descriptors));) {
        char target[64] = "";
        if (readlinkat(dirfd(descriptors), entry->d_name, target, sizeof target - 1) > 0 &&
            strstr(target, "memfd:rouse"))
            fstatat(dirfd(descriptors), entry->d_name, &status, 0);
    }
    closedir(descriptors);
    bench_require(status.st_blocks > 0, "this process has no recorder");
    return (size_t)status.st_blocks * 512;
}

/* Several times what any ring holds. */
static int fill_ring(void *unused, unsigned index, unsigned threads) {
    (void)unused, (void)index, (void)threads;
    for (int i = 0; i < 500000; i++)
        rouse_mark("bench", i);
    return 0;
}

static void recorder_memory(void) {
    must(rouse_broadcast(start_pool(), fill_ring, NULL, NULL));
    fill_ring(NULL, 0, 0);
    bench_report("resident", (double)recorder_bytes() / (bench_threads() + 1));
}

/* The example, from the folder of this program. It dies with us. */
static void become_cache_server(int output) {
    char path[4096];
    snprintf(path, sizeof path, "%.*sbench-cache-server",
             (int)(program_invocation_short_name - program_invocation_name),
             program_invocation_name);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(output, STDOUT_FILENO);
    execl(path, path, "--listen", "127.0.0.1:0", "--threads", bench_text_option("threads", "1"),
          NULL);
    bench_fail("cannot run the cache server");
}

static void cache(void) {
    int ends[2];
    bench_require(pipe(ends) == 0, "cannot make a pipe");
    if (fork() == 0)
        become_cache_server(ends[1]);
    close(ends[1]);
    FILE *output = fdopen(ends[0], "r");
    unsigned port = 0;
    bench_require(output && fscanf(output, "listening on 127.0.0.1:%u", &port) == 1,
                  "the cache server did not start");
    bench_converse(port, "*3\r\n$3\r\nSET\r\n$3\r\nkey\r\n$5\r\nvalue\r\n", "+OK\r\n");
}

const bench_case recorder_cases[] = {
    {"mark", mark},   {"span", span}, {"recorder_memory", recorder_memory},
    {"cache", cache}, {NULL, NULL},
};
