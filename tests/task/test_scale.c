/* Many tasks, timers and connections. Sanitizers and qemu multiply the cost, so they get fewer. */
#include "tests/driver/sockets.h"

#include <stdio.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#define SCALED_DOWN (UNDER_SANITIZER || UNDER_QEMU)
#define TASKS (SCALED_DOWN ? 500 : 100000)
#define TIMERS (SCALED_DOWN ? 30000 : 1000000)
#define CONNECTIONS (SCALED_DOWN ? 200 : 10000)

static atomic_int asleep;

static int sleep_for_an_hour(UNUSED void *arg) {
    asleep++;
    return rouse_sleep(ROUSE_SEC(3600));
}

TEST(sleeping_tasks_take_6_kib_each) {
    rouse_pool *pool = service_pool(2);
    long before = number_in_file("/proc/self/status", "VmRSS:");
    long tables_before = number_in_file("/proc/self/status", "VmPTE:");
    rouse_group *group;
    CHECK_OK(rouse_group_create(&group));
    int count = 0;
    while (count < TASKS && rouse_group_spawn(group, pool, NULL, sleep_for_an_hour, NULL) == 0)
        count++;
    CHECK(count == TASKS || strstr(rouse_last_error(), "vm.max_map_count"));
    AWAIT(asleep == count);
    double each = (double)(number_in_file("/proc/self/status", "VmRSS:") - before) / count;
    double tables = (double)(number_in_file("/proc/self/status", "VmPTE:") - tables_before) / count;
    printf("%d sleeping tasks: %.2f KiB resident each, and %.2f KiB of page tables\n", count, each,
           tables);
    CHECK_OK(rouse_group_destroy(group));
    if (!SCALED_DOWN && getpagesize() == 4096) {
        CHECK(each <= 6);
        /* The idle workers give most of it back. */
        AWAIT(number_in_file("/proc/self/status", "VmRSS:") - before < 2 * count);
    }
    CHECK_OK(rouse_pool_destroy(pool));
}

static int spawn_until_refused(UNUSED void *arg) {
    atomic_int runs = 0;
    int accepted = 0, status;
    while ((status = rouse_task_spawn(NULL, NULL, count_run, &runs)) == 0)
        accepted++;
    CHECK_FAILS(status, -ENOMEM, "vm.max_map_count");
    while (runs < accepted)
        CHECK_OK(rouse_task_yield());
    return joined(spawned(do_nothing, NULL));
}

static int exhaust_the_mappings(void) {
    if (refuse_syscall(SYS_madvise))
        run_and_destroy(service_pool(CURRENT_THREAD), spawn_until_refused, NULL);
    return 0;
}

TEST(without_guard_regions_the_limit_is_named_and_accepted_tasks_run) {
    if (SCALED_DOWN || number_in_file("/proc/sys/vm/max_map_count", "") > 1 << 20)
        skip();
    CHECK_OK(run_in_child(exhaust_the_mappings, NULL, 0));
}

typedef struct appointment {
    rouse_timer *timer;
    rouse_time at;
} appointment;

static int fired;

static void check_punctual(void *arg) {
    appointment *self = arg;
    CHECK_EQ(rouse_now(), self->at);
    rouse_timer_destroy(self->timer);
    fired++;
}

TASK_TEST(a_million_timers_fire_on_their_ticks, paused_pool()) {
    appointment *all = calloc(TIMERS, sizeof *all);
    unsigned short random[3] = {1, 2, 3};
    for (int i = 0; i < TIMERS; i++) {
        all[i].at = rouse_now() + ROUSE_MS(1 + nrand48(random) % 100000);
        CHECK_OK(rouse_timer_create(NULL, &all[i].timer, check_punctual, &all[i]));
        CHECK_OK(rouse_timer_reset(all[i].timer, rouse_at(all[i].at)));
    }
    for (int i = 0; i < TIMERS; i += 10)
        rouse_timer_destroy(all[i].timer);
    CHECK_OK(rouse_sleep(ROUSE_SEC(101)));
    CHECK_EQ(fired, TIMERS / 10 * 9);
    free(all);
    return 0;
}

static int serve_echo(void *listener) {
    for (rouse_io *io; rouse_accept(listener, &io, ROUSE_FOREVER) == 0;)
        CHECK_OK(rouse_task_spawn(NULL, NULL, echo, io));
    return 0;
}

static int hold_connections(void *address) {
    static rouse_io *clients[10000];
    for (int i = 0; i < CONNECTIONS; i++)
        CHECK_OK(rouse_connect(&clients[i], address, PATIENTLY));
    for (int i = 0; i < CONNECTIONS; i++)
        CHECK_OK(rouse_write_all(clients[i], &i, sizeof i, PATIENTLY));
    for (int i = 0, answer; i < CONNECTIONS; i++)
        CHECK(rouse_read_all(clients[i], &answer, sizeof answer, PATIENTLY) == 0 && answer == i);
    /* A reset, so that thousands of ports do not linger for the next run to stumble on. */
    for (int i = 0; i < CONNECTIONS; i++) {
        setsockopt(rouse_io_fd(clients[i]), SOL_SOCKET, SO_LINGER, &(struct linger){1, 0},
                   sizeof(struct linger));
        rouse_close(clients[i]);
    }
    return 0;
}

static char server_address[ROUSE_ADDRESS_SIZE];

static int run_clients(void) {
    run_and_destroy(service_pool(CURRENT_THREAD), hold_connections, server_address);
    return 0;
}

/* The clients have a process of their own, which halves the descriptors that one needs. */
TEST(ten_thousand_connections_are_served_at_once) {
    struct rlimit limit;
    CHECK_OK(getrlimit(RLIMIT_NOFILE, &limit));
    limit.rlim_cur = CONNECTIONS + 500;
    if (limit.rlim_max < limit.rlim_cur)
        limit.rlim_max = limit.rlim_cur;
    if (setrlimit(RLIMIT_NOFILE, &limit) != 0)
        skip();
    rouse_pool *pool = service_pool(2);
    endpoint server = listening("127.0.0.1:0");
    memcpy(server_address, server.address, sizeof server_address);
    CHECK_OK(rouse_task_spawn(pool, NULL, serve_echo, server.io));
    CHECK_OK(SCALED_DOWN ? run_clients() : run_in_child(run_clients, NULL, 0));
    CHECK_OK(rouse_pool_destroy(pool));
    rouse_close(server.io);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sleeping_tasks_take_6_kib_each),
        cmocka_unit_test(without_guard_regions_the_limit_is_named_and_accepted_tasks_run),
        cmocka_unit_test(a_million_timers_fire_on_their_ticks),
        cmocka_unit_test(ten_thousand_connections_are_served_at_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
