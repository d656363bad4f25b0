/* No kind of busy task or job starves anything else. Starving shows here as a hang. */
#include "tests/driver/sockets.h"

#include <fcntl.h>

static atomic_bool stop;

static int keep_yielding(UNUSED void *arg) {
    while (!stop)
        CHECK_OK(rouse_task_yield());
    return 0;
}

static int keep_receiving(void *channel) {
    while (rouse_channel_recv(channel, NULL, ROUSE_FOREVER) == 0) {
    }
    return 0;
}

static int keep_chatting(UNUSED void *arg) {
    rouse_channel *channel;
    CHECK_OK(rouse_channel_create(&channel, 0, 0));
    rouse_task *listener = spawned(keep_receiving, channel);
    while (!stop)
        CHECK_OK(rouse_channel_send(channel, NULL, ROUSE_FOREVER));
    rouse_channel_close(channel);
    CHECK_OK(joined(listener));
    rouse_channel_destroy(channel);
    return 0;
}

static int keep_reading(UNUSED void *arg) {
    rouse_io *zeros;
    CHECK_OK(rouse_io_open(&zeros, open("/dev/zero", O_RDONLY | O_CLOEXEC)));
    while (!stop)
        CHECK_EQ(read_one_byte(zeros), 1);
    rouse_close(zeros);
    return 0;
}

static int keep_locking(UNUSED void *arg) {
    rouse_mutex *mutex;
    CHECK_OK(rouse_mutex_create(&mutex));
    while (!stop)
        CHECK(rouse_mutex_lock(mutex, ROUSE_FOREVER) == 0 && rouse_mutex_unlock(mutex) == 0);
    rouse_mutex_destroy(mutex);
    return 0;
}

static int keep_dozing(UNUSED void *arg) {
    while (!stop)
        CHECK_OK(rouse_sleep(0));
    return 0;
}

static int keep_joining(UNUSED void *arg) {
    while (!stop)
        CHECK_OK(joined(spawned(do_nothing, NULL)));
    return 0;
}

static int keep_respawning(UNUSED void *arg) {
    if (!stop)
        rouse_task_spawn(NULL, NULL, keep_respawning, NULL);
    return 0;
}

static int keep_installing(UNUSED void *arg) {
    while (!stop)
        CHECK_OK(rouse_install(rouse_pool_current(), do_nothing, NULL));
    return 0;
}

static int nap(UNUSED void *arg) {
    return rouse_sleep(ROUSE_MS(1));
}

static void count_call(void *count) {
    count_run(count);
}

static void must_serve_everything(rouse_pool *pool) {
    atomic_int count = 0;
    CHECK_OK(rouse_install(pool, count_run, &count));
    CHECK_OK(rouse_broadcast(pool, count_share, &count, NULL));
    CHECK_OK(rouse_block_on(pool, nap, NULL));

    rouse_timer *timer;
    CHECK_OK(rouse_timer_create(pool, &timer, count_call, &count));
    CHECK_OK(rouse_timer_reset(timer, rouse_after(ROUSE_MS(1))));
    AWAIT(count == 2 + (int)rouse_pool_threads(pool));
    rouse_timer_destroy(timer);

    rouse_io *ends[2];
    rouse_task *server;
    tcp_pair(ends);
    CHECK_OK(rouse_task_spawn(pool, &server, echo, ends[1]));
    must_echo(ends[0]);
    must_echo(ends[0]);
    rouse_close(ends[0]);
    CHECK_OK(joined(server));
}

static const rouse_fn hogs[] = {keep_yielding, keep_chatting, keep_reading,    keep_locking,
                                keep_dozing,   keep_joining,  keep_respawning, keep_installing};
#define HOGS (sizeof hogs / sizeof *hogs)

static void serve_beside(unsigned chosen, unsigned threads) {
    rouse_pool *pool = service_pool(threads);
    rouse_group *group;
    CHECK_OK(rouse_group_create(&group));
    stop = false;
    for (unsigned i = 0; i < HOGS * threads; i++) {
        if (chosen >> i % HOGS & 1)
            CHECK_OK(rouse_group_spawn(group, pool, "hog", hogs[i % HOGS], NULL));
    }
    must_serve_everything(pool);
    stop = true;
    CHECK_OK(rouse_group_wait(group, PATIENTLY, NULL));
    CHECK_OK(rouse_group_destroy(group));
    CHECK_OK(rouse_pool_destroy(pool));
}

THREAD_TEST(no_hog_starves_anything) {
    for (unsigned i = 0; i < HOGS; i++)
        serve_beside(1U << i, 1);
    return 0;
}

THREAD_TEST(no_mix_of_hogs_starves_anything) {
    for (unsigned mix = 255; mix > 37; mix -= 37)
        serve_beside(mix, 1 + mix % 3);
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_hog_starves_anything),
        cmocka_unit_test(no_mix_of_hogs_starves_anything),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
