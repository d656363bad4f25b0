/* A program in which nothing is wrong: every kind of wait and wake, on more workers than there are
 * CPUs, beside CPU hogs, in bursts so that workers keep falling asleep. It runs until it is killed.
 */
#include <rouse/rouse.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static rouse_pool *compute, *serving;
static rouse_mutex *outer, *inner;

static void must(int status) {
    if (status != 0) {
        fprintf(stderr, "healthy_load: %s\n", rouse_last_error());
        abort();
    }
}

static int nothing(void *unused) {
    (void)unused;
    return 0;
}

static int share(void *unused, unsigned index, unsigned threads) {
    (void)index, (void)threads;
    return nothing(unused);
}

static int split(void *depth) {
    void *less = (void *)((uintptr_t)depth - 1);
    return depth ? rouse_join(split, less, split, less) : 0;
}

static int lock_in_order(void *unused) {
    must(rouse_mutex_lock(outer, ROUSE_FOREVER));
    must(rouse_mutex_lock(inner, ROUSE_FOREVER));
    must(rouse_mutex_unlock(outer));
    must(rouse_mutex_unlock(inner));
    return nothing(unused);
}

static int leaf(rouse_scope *scope, void *unused) {
    (void)scope;
    return lock_in_order(unused);
}

static int fan_out(rouse_scope *scope, void *unused) {
    for (int i = 0; i < 8; i++)
        must(rouse_scope_spawn(scope, leaf, unused));
    return 0;
}

static int isolated_split(void *depth) {
    return rouse_isolate(split, depth);
}

static int broadcast_across(void *unused) {
    return rouse_broadcast(serving, share, unused, NULL);
}

static int echo(void *channel) {
    int message;
    must(rouse_channel_recv(channel, &message, ROUSE_FOREVER));
    must(rouse_sleep(ROUSE_US(message)));
    must(lock_in_order(NULL));
    return rouse_install(compute, split, (void *)4);
}

static int join_a_child(void *unused) {
    rouse_task *child;
    must(rouse_task_spawn(NULL, &child, lock_in_order, unused));
    must(rouse_task_yield());
    return rouse_task_join(child, ROUSE_FOREVER, NULL);
}

static void talk_to_a_task(rouse_channel *channel, int message) {
    rouse_task *task;
    must(rouse_task_spawn(serving, &task, echo, channel));
    must(rouse_channel_send(channel, &message, ROUSE_FOREVER));
    must(rouse_task_join(task, ROUSE_FOREVER, NULL));
}

static void do_something(unsigned choice, rouse_channel *channel) {
    switch (choice % 10) {
    case 0:
        must(rouse_broadcast(compute, share, NULL, NULL));
        break;
    case 1:
        must(rouse_spawn_broadcast(serving, share, NULL, NULL));
        break;
    case 2:
        rouse_broadcast_until(compute, share, NULL, NULL, rouse_after(ROUSE_US(200)));
        break;
    case 3:
        must(rouse_install(compute, split, (void *)8));
        break;
    case 4:
        must(rouse_install(compute, isolated_split, (void *)6));
        break;
    case 5:
        must(rouse_install(compute, broadcast_across, NULL));
        break;
    case 6:
        must(rouse_scope_run(compute, fan_out, NULL));
        break;
    case 7:
        must(rouse_spawn(compute, lock_in_order, NULL));
        break;
    case 8:
        must(rouse_block_on(serving, join_a_child, NULL));
        break;
    default:
        talk_to_a_task(channel, (int)(choice % 3000));
    }
}

static void *client(void *number) {
    unsigned seed = (unsigned)(uintptr_t)number;
    rouse_channel *channel;
    must(rouse_channel_create(&channel, sizeof(int), 0));
    for (;;) {
        do_something((unsigned)rand_r(&seed), channel);
        if (rand_r(&seed) % 4 == 0)
            usleep((unsigned)rand_r(&seed) % 2000);
    }
    return NULL;
}

static void *hog(void *unused) {
    for (;;)
        rouse_now();
    return unused;
}

int main(void) {
    long cpus = sysconf(_SC_NPROCESSORS_ONLN);
    rouse_pool_config config = ROUSE_POOL_CONFIG_INIT;
    config.threads = cpus < 64 ? 4 * (unsigned)cpus : 256;
    must(rouse_pool_create(&compute, &config));
    config.enable_io = config.enable_time = true;
    must(rouse_pool_create(&serving, &config));
    must(rouse_mutex_create(&outer));
    must(rouse_mutex_create(&inner));
    pthread_t thread;
    for (uintptr_t i = 0; i < 3 + (uintptr_t)cpus; i++)
        if (pthread_create(&thread, NULL, i < 3 ? client : hog, (void *)i) != 0)
            return 1;
    for (;;)
        pause();
}
