/* Prints the nanoseconds that a cache line takes to go to another CPU and back. In a virtual
 * machine that changes severalfold whenever the host moves a CPU, and every result with it. */
#include "tests/bench/harness/bench.h"

#include <pthread.h>
#include <sched.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdio.h>

#define BURSTS 8
#define TRIPS 500

static alignas(128) atomic_uint ball;
static cpu_set_t allowed;

static void pin(int rank) {
    cpu_set_t one;
    CPU_ZERO(&one);
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &allowed) && rank-- == 0)
            CPU_SET(cpu, &one);
    bench_require(sched_setaffinity(0, sizeof one, &one) == 0, "cannot set the affinity");
}

/* The ball carries no other data, so it is relaxed. */
static void hit(unsigned turn) {
    while (atomic_load_explicit(&ball, memory_order_relaxed) != turn) {
    }
    atomic_store_explicit(&ball, turn + 1, memory_order_relaxed);
}

static void *partner(void *unused) {
    pin(1);
    for (unsigned trip = 0; trip < BURSTS * TRIPS; trip++)
        hit(2 * trip + 1);
    return unused;
}

static int64_t fastest_burst(void) {
    pthread_t thread;
    bench_require(pthread_create(&thread, NULL, partner, NULL) == 0, "cannot start a thread");
    pin(0);
    int64_t fastest = INT64_MAX;
    for (unsigned trip = 0; trip < BURSTS * TRIPS;) {
        int64_t start = bench_now();
        do
            hit(2 * trip);
        while (++trip % TRIPS != 0);
        int64_t took = bench_now() - start;
        fastest = took < fastest ? took : fastest;
    }
    pthread_join(thread, NULL);
    return fastest;
}

int main(void) {
    bench_require(sched_getaffinity(0, sizeof allowed, &allowed) == 0, "cannot read the affinity");
    printf("%.0f\n", CPU_COUNT(&allowed) > 1 ? (double)fastest_burst() / TRIPS : 0.0);
    return 0;
}
