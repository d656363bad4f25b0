/* A thread holds a mutex across a broadcast, and a job wants that mutex: the broadcast waits for
 * the job's worker, which waits for the broadcast's caller. The recorder knows who holds a rouse
 * mutex, so it can close the cycle. Of a pthread mutex it sees only that the job is blocked. */
#include "stage.h"

#include <pthread.h>

static rouse_mutex *config_lock;
static pthread_mutex_t plain_lock = PTHREAD_MUTEX_INITIALIZER;

static int save_snapshot(void *unused) {
    (void)unused;
    arrive();
    if (config_lock)
        return rouse_mutex_lock(config_lock, ROUSE_FOREVER);
    return pthread_mutex_lock(&plain_lock);
}

static void *administer(void *unused) {
    pthread_setname_np(pthread_self(), "admin");
    must(config_lock ? rouse_mutex_lock(config_lock, ROUSE_FOREVER)
                     : pthread_mutex_lock(&plain_lock));
    run_on_culprit(as_job, save_snapshot);
    broadcast_reload();
    return unused;
}

static void with_pthread_mutex(void) {
    pthread_t admin;
    if (pthread_create(&admin, NULL, administer, NULL) == 0)
        sleep_through_hold();
}

static void with_rouse_mutex(void) {
    must(rouse_mutex_create(&config_lock));
    with_pthread_mutex();
}

const scenario deadlock = {.name = "deadlock",
                           .about = "a job wants a mutex that is held across a broadcast",
                           .kind = "deadlock",
                           .cause = "blocked_job",
                           .function = "save_snapshot",
                           .play = with_rouse_mutex,
                           .lasts = true};

const scenario pthread_deadlock = {.name = "pthread-deadlock",
                                   .about = "the same, with a mutex that rouse cannot see",
                                   .kind = "slow_broadcast",
                                   .cause = "blocked_job",
                                   .function = "save_snapshot",
                                   .play = with_pthread_mutex,
                                   .lasts = true};
