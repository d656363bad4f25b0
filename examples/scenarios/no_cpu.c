/* A worker with a low priority shares its CPU with a hog, so a small job takes it long. */
#include "stage.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <unistd.h>

static cpu_set_t one_cpu;
static atomic_bool hogging;

static void *hog(void *unused) {
    sched_setaffinity(0, sizeof one_cpu, &one_cpu);
    while (hogging) {
    }
    return unused;
}

static int checksum_block(void *unused) {
    (void)unused;
    CPU_ZERO(&one_cpu);
    CPU_SET(sched_getcpu(), &one_cpu);
    sched_setaffinity(0, sizeof one_cpu, &one_cpu);
    setpriority(PRIO_PROCESS, (id_t)gettid(), 10);
    arrive();
    while (!hold_is_over()) {
    }
    return 0;
}

static void play(void) {
    pthread_t neighbour;
    run_on_culprit(as_job, checksum_block);
    hogging = true;
    bool started = pthread_create(&neighbour, NULL, hog, NULL) == 0;
    broadcast_reload();
    hogging = false;
    if (started)
        pthread_join(neighbour, NULL);
}

const scenario no_cpu = {.name = "no-cpu",
                         .about = "a worker is runnable, but another thread has its CPU",
                         .kind = "slow_broadcast",
                         .cause = "no_cpu",
                         .function = "checksum_block",
                         .play = play};
