/* Parking and unparking, over the futex and over epoll. */
#include "runtime/driver/park.h"
#include "runtime/sched/pool.h"
#include "tests/support/actors.h"

#include <signal.h>
#include <stdio.h>
#include <sys/eventfd.h>

#define FOR_EACH_BOTTOM for (int with_io = 0; with_io < 2; with_io++)

static rouse_pool *sleepy_pool(unsigned threads, bool with_io) {
    rouse_pool_config config = service_config(threads);
    config.enable_io = with_io;
    config.disable_spinning = true;
    return pool_with(config);
}

static driver bare;
static rec_thread *bare_trace;

static void open_bare(bool with_io) {
    bare_trace = record_self();
    CHECK_OK(driver_init(&bare, &(driver_config){.enable_io = with_io, .trace = bare_trace}));
}

THREAD_TEST(unparks_before_a_park_end_one_park) {
    FOR_EACH_BOTTOM {
        open_bare(with_io);
        driver_unpark(&bare, bare_trace);
        CHECK_EQ(bare_trace->marks.unparked_previous, PARKER_EMPTY);
        driver_unpark(&bare, bare_trace);
        CHECK_EQ(bare_trace->marks.unparked_previous, PARKER_NOTIFIED);
        CHECK_EQ(park_until(&bare, INT64_MAX), ENDED_UNPARK);

        int64_t deadline = monotonic_ns() + ROUSE_US(1500);
        CHECK_EQ(park_until(&bare, deadline), ENDED_TIMEOUT);
        CHECK(monotonic_ns() >= deadline);
        CHECK_EQ(bare_trace->park_deadline, deadline);
        CHECK_EQ(bare_trace->bottom, with_io ? BOTTOM_EPOLL : BOTTOM_FUTEX);
        driver_destroy(&bare);
    }
    return 0;
}

THREAD_TEST(the_late_write_of_an_earlier_unpark_ends_no_park) {
    open_bare(true);
    eventfd_write(bare.wake_fd, 1);
    CHECK_EQ(park_until(&bare, monotonic_ns() + ROUSE_MS(1)), ENDED_TIMEOUT);
    driver_destroy(&bare);
    return 0;
}

static atomic_uint stored, seen;

static unsigned store_rounds(void) {
    const char *rounds = getenv("ROUSE_TEST_ROUNDS");
    return rounds ? (unsigned)strtoul(rounds, NULL, 10) : UNDER_TSAN ? 100000 : 1000000;
}

/* Most unparks find the worker awake. Now and then the waker waits, so a lost one is a hang. */
static int store_then_wake(UNUSED void *arg) {
    for (unsigned round = 1, last = store_rounds(); round <= last; round++) {
        atomic_store_explicit(&stored, round, memory_order_relaxed);
        driver_unpark(&bare, record_self());
        if (round % 1000 == 0 || round == last)
            AWAIT(seen == round);
    }
    return 0;
}

THREAD_TEST(the_woken_side_always_sees_the_last_store) {
    FOR_EACH_BOTTOM {
        open_bare(with_io);
        stored = seen = 0;
        actor waker;
        actor_start(&waker, AS_THREAD, store_then_wake, NULL);
        for (unsigned last = store_rounds(); seen != last;) {
            park_until(&bare, INT64_MAX);
            seen = atomic_load_explicit(&stored, memory_order_relaxed);
        }
        CHECK_OK(actor_finish(&waker));
        driver_destroy(&bare);
    }
    return 0;
}

static atomic_bool hold_wanted, holding, served;

static void hold_before_syscall(rouse_point point, unsigned index) {
    (void)index;
    if (point != ROUSE_POINT_SYSCALL || !hold_wanted)
        return;
    holding = true;
    while (hold_wanted)
        usleep(50);
    holding = false;
}

static void mark_served(UNUSED void *arg) {
    served = true;
}

static int await_notify(void *notify) {
    hold_wanted = true;
    CHECK_OK(rouse_notify_wait(notify, ROUSE_FOREVER));
    served = true;
    return 0;
}

static int arm_hold(UNUSED void *arg) {
    hold_wanted = true;
    return 0;
}

static void release_and_expect_service(void) {
    hold_wanted = false;
    AWAIT(served);
    served = false;
}

THREAD_TEST(a_worker_about_to_sleep_misses_neither_timer_nor_wake) {
    rouse_fault_set_hook(hold_before_syscall);
    FOR_EACH_BOTTOM {
        rouse_pool *pool = sleepy_pool(1, with_io);
        rouse_notify *notify;
        CHECK_OK(rouse_notify_create(&notify));
        CHECK_OK(rouse_task_spawn(pool, NULL, await_notify, notify));
        AWAIT(holding);
        rouse_notify_one(notify);
        release_and_expect_service();

        rouse_timer *timer;
        CHECK_OK(rouse_timer_create(pool, &timer, mark_served, NULL));
        CHECK_OK(rouse_spawn(pool, arm_hold, NULL));
        AWAIT(holding);
        CHECK_OK(rouse_timer_reset(timer, rouse_after(ROUSE_MS(1))));
        release_and_expect_service();

        rouse_timer_destroy(timer);
        CHECK_OK(rouse_pool_destroy(pool));
        rouse_notify_destroy(notify);
    }
    rouse_fault_set_hook(NULL);
    return 0;
}

static uint64_t parks(void) {
    return this_thread.worker->trace->parks;
}

static int nap(void *duration) {
    return rouse_sleep(*(rouse_time *)duration);
}

static int nap_until(void *deadline) {
    return rouse_sleep_until(*(rouse_deadline *)deadline);
}

/* On a loaded machine a sleep can be over before the worker gets to park. */
#define CHECK_PARKS(since, times) \
    CHECK(exact ? parks() - (since) == (times) : parks() - (since) <= (times))

static int count_parks(UNUSED void *arg) {
    bool exact = driver_is_paused(&this_thread.worker->driver);
    uint64_t before = parks();
    for (int i = 0; i < 1000; i++)
        CHECK_OK(rouse_task_yield());
    CHECK_PARKS(before, 0);

    for (int i = 0; i < 5; i++)
        CHECK_OK(rouse_sleep(ROUSE_MS(10)));
    CHECK_PARKS(before, 5);

    before = parks();
    rouse_task *tasks[5];
    rouse_time duration = ROUSE_MS(10);
    rouse_deadline deadline = rouse_after(duration);
    for (int i = 0; i < 5; i++)
        tasks[i] = exact ? spawned(nap, &duration) : spawned(nap_until, &deadline);
    for (int i = 0; i < 5; i++)
        CHECK_OK(joined(tasks[i]));
    CHECK_PARKS(before, 1);

    /* It starts on a higher level of the wheel. */
    before = parks();
    CHECK_OK(rouse_sleep(exact ? ROUSE_SEC(86400) : ROUSE_MS(130)));
    CHECK_PARKS(before, 1);
    return 0;
}

THREAD_TEST(parks_are_0_for_yields_5_for_sleeps_and_1_for_spawned_sleeps) {
    run_and_destroy(paused_pool(), count_parks, NULL);
    FOR_EACH_BOTTOM {
        run_and_destroy(sleepy_pool(CURRENT_THREAD, with_io), count_parks, NULL);
    }
    return 0;
}

/* The number after `label` in one of a thread's files, or -1. */
static long thread_figure(pid_t tid, const char *file, const char *label) {
    char path[64];
    (void)snprintf(path, sizeof path, "/proc/self/task/%d/%s", tid, file);
    return number_in_file(path, label);
}

static int wait_for_an_hour(void *tid) {
    CHECK_OK(rouse_sleep(ROUSE_MS(1)));
    *(_Atomic pid_t *)tid = gettid();
    CHECK_EQ(rouse_sleep(ROUSE_SEC(3600)), -ECANCELED);
    return 0;
}

THREAD_TEST(an_idle_worker_does_not_wake) {
    FOR_EACH_BOTTOM {
        rouse_pool *pool = sleepy_pool(1, with_io);
        _Atomic pid_t tid = 0;
        CHECK_OK(rouse_task_spawn(pool, NULL, wait_for_an_hour, &tid));
        /* The kernel names the system call only once the thread is off the CPU. */
        AWAIT(tid && worker_is_parked(pool, 0) && thread_figure(tid, "syscall", "") > 0);
        long switches = thread_figure(tid, "status", "voluntary_ctxt_switches:");
        usleep(150000);
        CHECK(switches > 0 && thread_figure(tid, "status", "voluntary_ctxt_switches:") == switches);
        CHECK_OK(rouse_pool_destroy(pool));
    }
    return 0;
}

static void ignore_callback(UNUSED void *arg) {
}

static int use_disabled_drivers(void *pipe_end) {
    rouse_io *io;
    rouse_timer *timer;
    rouse_signals *signals;
    rouse_process *process;
    rouse_process_config command = ROUSE_PROCESS_CONFIG_INIT;
    command.argv = (const char *[]){"true", NULL};
    CHECK_FAILS(rouse_sleep(ROUSE_SEC(60)), -ENOTSUP, "enable_time");
    /* The answer must not depend on whether the time has passed already. */
    CHECK_FAILS(rouse_sleep(1), -ENOTSUP, "enable_time");
    CHECK_FAILS(rouse_timer_create(NULL, &timer, ignore_callback, NULL), -ENOTSUP, "enable_time");
    CHECK_FAILS(rouse_clock_pause(), -ENOTSUP, "enable_time");
    CHECK_FAILS(rouse_listen(&io, "127.0.0.1:0"), -ENOTSUP, "enable_io");
    CHECK_FAILS(rouse_write(pipe_end, "x", 1, ROUSE_FOREVER), -ENOTSUP, "enable_io");
    CHECK_FAILS(rouse_signals_create(&signals, (int[]){SIGUSR1}, 1), -ENOTSUP, "enable_io");
    CHECK_FAILS(rouse_process_spawn(&process, &command), -ENOTSUP, "enable_io");
    return 0;
}

THREAD_TEST(a_disabled_driver_names_its_option) {
    rouse_pool_config config = ROUSE_POOL_CONFIG_INIT;
    config.use_current_thread = true;
    rouse_io *io;
    CHECK_OK(rouse_io_open(&io, eventfd(0, EFD_CLOEXEC)));
    run_and_destroy(pool_with(config), use_disabled_drivers, io);
    rouse_close(io);
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unparks_before_a_park_end_one_park),
        cmocka_unit_test(the_late_write_of_an_earlier_unpark_ends_no_park),
        cmocka_unit_test(the_woken_side_always_sees_the_last_store),
        cmocka_unit_test(a_worker_about_to_sleep_misses_neither_timer_nor_wake),
        cmocka_unit_test(parks_are_0_for_yields_5_for_sleeps_and_1_for_spawned_sleeps),
        cmocka_unit_test(an_idle_worker_does_not_wake),
        cmocka_unit_test(a_disabled_driver_names_its_option),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
