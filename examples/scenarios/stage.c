#include "stage.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

struct stage stage;

static sem_t seated, go, released, left, arrived, counting;
static _Atomic rouse_time hold_ends = INT64_MAX;
static atomic_uint reloads;
static void (*launcher)(rouse_fn fn);
static rouse_fn launched;

void stage_init(void) {
    sem_t *signals[] = {&seated, &go, &released, &left, &arrived, &counting};
    for (size_t i = 0; i < sizeof signals / sizeof signals[0]; i++)
        sem_init(signals[i], 0, 0);
}

void must(int status) {
    if (status != 0) {
        fprintf(stderr, "scenario: %s\n", rouse_last_error());
        exit(1);
    }
}

void await(sem_t *signal) {
    while (sem_wait(signal) != 0) {
    }
}

static int take_seat(void *unused) {
    (void)unused;
    sem_post(&seated);
    if (rouse_worker_index() == (int)stage.culprit) {
        await(&go);
        launcher(launched);
    } else {
        await(&released);
        sem_post(&left);
    }
    return 0;
}

void start_on_culprit(void (*launch)(rouse_fn fn), rouse_fn fn) {
    launcher = launch;
    launched = fn;
    for (unsigned i = 0; i < stage.workers; i++)
        must(rouse_spawn(stage.pool, take_seat, NULL));
    for (unsigned i = 0; i < stage.workers; i++)
        await(&seated);
    sem_post(&go);
    await_arrival();
}

void as_job(rouse_fn fn) {
    must(rouse_spawn(NULL, fn, NULL));
}

void as_task(rouse_fn fn) {
    must(rouse_task_spawn(NULL, NULL, fn, NULL));
}

void arrive(void) {
    sem_post(&arrived);
}

void await_arrival(void) {
    await(&arrived);
}

void release_workers(unsigned count) {
    for (unsigned i = 0; i < count; i++)
        sem_post(&released);
    for (unsigned i = 0; i < count; i++)
        await(&left);
}

void run_on_culprit(void (*launch)(rouse_fn fn), rouse_fn fn) {
    start_on_culprit(launch, fn);
    release_workers(stage.workers - 1);
}

void start_countdown(void) {
    hold_ends = rouse_now() + stage.hold - stage.lead;
    sem_post(&counting);
}

void sleep_through_hold(void) {
    await(&counting);
    struct timespec end = {hold_ends / ROUSE_SEC(1), hold_ends % ROUSE_SEC(1)};
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &end, NULL) != 0) {
    }
    hold_ends = INT64_MAX;
}

bool hold_is_over(void) {
    if (rouse_now() < hold_ends)
        return false;
    sleep_through_hold();
    return true;
}

int reload_config(void *unused, unsigned index, unsigned threads) {
    (void)unused;
    if (index != stage.culprit && ++reloads % (threads - 1) == 0)
        start_countdown();
    return 0;
}

void broadcast_reload(void) {
    rouse_sleep(stage.lead);
    must(rouse_broadcast(stage.pool, reload_config, NULL, NULL));
}
