/* A service for the command and LTTng to examine. It links only librouse, takes one order a line on
 * standard input, and answers each with one line.
 *
 *     patient [POOL-NAME]
 *     patient --family      forks two children first, and makes no pool itself */
#include <rouse/rouse.h>

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define WORKERS 4
#define OWN_FILES 64
#define NAMED __attribute__((noinline))

static rouse_pool *pool;
static int gate[2];
static sem_t entered;
static atomic_bool busy;
static atomic_long held_worker, interruptions, rounds;
static pthread_t caller;

static void check(bool ok, const char *what) {
    if (!ok) {
        fprintf(stderr, "patient: %s failed: %s\n", what, rouse_last_error());
        _exit(3);
    }
}

static rouse_pool *make_pool(const char *name, unsigned threads) {
    rouse_pool_config config = ROUSE_POOL_CONFIG_INIT;
    config.name = name;
    config.threads = threads;
    config.enable_io = config.enable_time = true;
    rouse_pool *made;
    check(rouse_pool_create(&made, &config) == 0, "rouse_pool_create");
    return made;
}

static NAMED int flush_counters(void *arg, unsigned index, unsigned threads) {
    (void)arg, (void)index, (void)threads;
    return 0;
}

static void set_busy(bool value) {
    busy = value;
}

static void enter(void) {
    held_worker = rouse_worker_index();
    sem_post(&entered);
}

static NAMED int compact_segment(void *arg) {
    (void)arg;
    char byte;
    enter();
    return read(gate[0], &byte, 1) != 1; /* the line that holds it */
}

static NAMED int poll_backend(void *arg) {
    (void)arg;
    int poller = epoll_create1(EPOLL_CLOEXEC);
    struct epoll_event event = {.events = EPOLLIN};
    epoll_ctl(poller, EPOLL_CTL_ADD, gate[0], &event);
    enter();
    while (epoll_wait(poller, &event, 1, -1) < 0)
        interruptions++;
    close(poller);
    return read(gate[0], &event, 1) != 1;
}

/* Most of its time goes to the vDSO. */
static NAMED int watch_clock(void *arg) {
    (void)arg;
    struct timespec now;
    enter();
    while (busy)
        clock_gettime(CLOCK_MONOTONIC, &now);
    return 0;
}

static long hold_with(rouse_fn job) {
    check(rouse_spawn(pool, job, NULL) == 0, "rouse_spawn");
    while (sem_wait(&entered) != 0)
        continue;
    return held_worker;
}

static void *keep_broadcasting(void *arg) {
    do {
        check(rouse_broadcast(pool, flush_counters, NULL, NULL) == 0, "rouse_broadcast");
        rounds++;
        if (arg)
            usleep((useconds_t)(uintptr_t)arg);
    } while (busy);
    return NULL;
}

static long call(bool repeat, long pause_us) {
    busy = repeat;
    return pthread_create(&caller, NULL, keep_broadcasting, (void *)pause_us);
}

static long broadcast(long count) {
    for (long i = 0; i < count; i++)
        check(rouse_broadcast(pool, flush_counters, NULL, NULL) == 0, "rouse_broadcast");
    return count;
}

static NAMED int tiny_job(rouse_scope *scope, void *arg) {
    (void)scope, (void)arg;
    return 0;
}

static NAMED int spawn_tiny_jobs(rouse_scope *scope, void *arg) {
    for (int i = 0; i < 1000; i++)
        rouse_scope_spawn(scope, tiny_job, arg);
    return 0;
}

static long run_jobs(long thousands) {
    for (long i = 0; i < thousands; i++)
        check(rouse_scope_run(pool, spawn_tiny_jobs, NULL) == 0, "rouse_scope_run");
    return thousands;
}

/* Each file gets one buffered line, which reaches it only after every destructor has run. */
static void become_daemon(void) {
    closefrom(0);
    for (int i = 0; i < OWN_FILES; i++) {
        char name[32];
        snprintf(name, sizeof name, "own-%d", i);
        FILE *file = fopen(name, "w");
        check(file && fputs("mine\n", file) >= 0, "fopen");
    }
}

/* Returns the child's wait status. The child's events would name the pool "offspring". */
static long fork_child(bool daemonize, bool with_pool) {
    int status = -1;
    pid_t child = fork();
    if (child == 0) {
        if (daemonize)
            become_daemon();
        if (with_pool) {
            pool = make_pool("offspring", 2);
            rouse_mark("offspring", 1);
            broadcast(1000);
            rouse_pool_destroy(pool);
        }
        exit(0);
    }
    waitpid(child, &status, 0);
    return status;
}

static long obey(const char *order, long number) {
#define ORDER(name, action)       \
    if (strcmp(order, name) == 0) \
    return (long)(action)
    ORDER("broadcast", broadcast(number));
    ORDER("jobs", run_jobs(number));
    ORDER("mark", (rouse_mark("checkpoint", number), 0));
    ORDER("hold", hold_with(compact_segment));
    ORDER("poll", hold_with(poll_backend));
    ORDER("spin", (set_busy(true), hold_with(watch_clock)));
    ORDER("release", (set_busy(false), write(gate[1], "", 1)));
    ORDER("call", call(false, 0));
    ORDER("churn", call(true, number));
    ORDER("join", (set_busy(false), pthread_join(caller, NULL)));
    ORDER("rounds", rounds);
    ORDER("interruptions", interruptions);
    ORDER("pool", make_pool("extra", (unsigned)number) != NULL);
    ORDER("grow", (pool = make_pool("large", (unsigned)number)) != NULL);
    ORDER("hide", prctl(PR_SET_DUMPABLE, 0));
    ORDER("fork", fork_child(false, number));
    ORDER("daemonize", fork_child(true, true));
    check(false, order);
    return 0;
}

static void start_family(void) {
    for (int i = 0; i < 2; i++) {
        check(pipe(gate) == 0, "pipe");
        if (fork() == 0) {
            prctl(PR_SET_PDEATHSIG, SIGKILL);
            int ready = gate[1];
            check(pipe(gate) == 0, "pipe");
            pool = make_pool(i ? "second" : "first", WORKERS);
            if (i)
                hold_with(compact_segment);
            call(true, 1000);
            check(write(ready, "", 1) == 1, "write");
            for (;;)
                pause();
        }
        check(read(gate[0], &(char){0}, 1) == 1, "read");
    }
}

int main(int argc, char **argv) {
    /* Where Yama restricts ptrace, the command is not this process's parent. */
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    sem_init(&entered, 0, 0);
    if (argc > 1 && strcmp(argv[1], "--family") == 0)
        start_family();
    else
        pool = make_pool(argc > 1 ? argv[1] : "cache", WORKERS);
    check(pipe(gate) == 0, "pipe");
    setvbuf(stdout, NULL, _IOLBF, 0);
    puts("ready");
    for (char line[64]; fgets(line, sizeof line, stdin) && strcmp(line, "quit\n") != 0;) {
        char *number = line + strcspn(line, " \n");
        *number++ = '\0';
        printf("%ld\n", obey(line, strtol(number, NULL, 10)));
    }
    return rouse_pool_destroy(pool) != 0;
}
