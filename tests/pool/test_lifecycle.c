#include "tests/support/harness.h"

#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

TEST(the_global_pool_is_configurable_until_its_first_use) {
    rouse_pool_config config = ROUSE_POOL_CONFIG_INIT;
    setenv("ROUSE_THREADS", "many", 1);
    assert_null(rouse_pool_global());
    assert_error(rouse_join(do_nothing, NULL, do_nothing, NULL), ROUSE_ENOTRUN, "ROUSE_THREADS");
    assert_error(rouse_spawn(NULL, do_nothing, NULL), -EINVAL, "\"many\"");
    setenv("ROUSE_THREADS", " 3\r\n", 1);
    assert_int_equal(rouse_pool_global_configure(&config), 0);
    unsetenv("ROUSE_THREADS");
    assert_int_equal(rouse_pool_threads(rouse_pool_global()), 3);
    assert_error(rouse_pool_global_configure(&config), -EBUSY, "before the first");
    assert_error(rouse_pool_destroy(rouse_pool_global()), -EPERM, "global");
}

static _Thread_local int hooks_seen;

static void on_start(void *counts, unsigned index) {
    CHECK((int)index == rouse_worker_index() && hooks_seen++ == 0);
    count_run(counts);
}

static void on_exit_hook(void *counts, unsigned index) {
    CHECK((int)index == rouse_worker_index() && hooks_seen-- == 1);
    count_run((atomic_int *)counts + 1);
}

TEST(start_and_exit_hooks_run_once_on_each_worker) {
    for (unsigned threads = 1; threads <= 4; threads += 3) {
        atomic_int counts[2] = {0};
        rouse_pool *pool =
            POOL(.threads = threads, .use_current_thread = threads == 1, .hook_arg = counts,
                 .on_thread_start = on_start, .on_thread_exit = on_exit_hook);
        assert_int_equal(counts[0], threads);
        assert_int_equal(counts[1], 0);
        rouse_pool_destroy(pool);
        assert_int_equal(counts[1], threads);
    }
}

static void broadcast_from_hook(void *shares, UNUSED unsigned index) {
    CHECK(rouse_broadcast(rouse_pool_current(), count_share, shares, NULL) == 0);
}

static void add_work_too_late(void *shares, UNUSED unsigned index) {
    CHECK(rouse_spawn(NULL, count_run, shares) == -ESHUTDOWN);
    CHECK(rouse_broadcast(rouse_pool_current(), count_share, shares, NULL) == ROUSE_ENOTRUN);
}

TEST(a_start_hook_may_use_its_pool_and_an_exit_hook_is_refused) {
    atomic_int shares = 0;
    rouse_pool_destroy(POOL(.threads = 3, .hook_arg = &shares,
                            .on_thread_start = broadcast_from_hook,
                            .on_thread_exit = add_work_too_late));
    assert_int_equal(shares, 9);
}

static int check_thread(void *allowed, unsigned index, UNUSED unsigned threads) {
    char name[16], expected[32];
    pthread_getname_np(pthread_self(), name, sizeof name);
    snprintf(expected, sizeof expected, "%.*s-%u", index < 10 ? 13 : 12, "image-resizing", index);
    CHECK(strcmp(name, expected) == 0);

    cpu_set_t own;
    unsigned lower = 0;
    CHECK(sched_getaffinity(0, sizeof own, &own) == 0 && CPU_COUNT(&own) == 1);
    for (size_t cpu = 0; !CPU_ISSET(cpu, &own); cpu++)
        lower += CPU_ISSET(cpu, (cpu_set_t *)allowed);
    CHECK(lower == index % (unsigned)CPU_COUNT((cpu_set_t *)allowed));

    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    CHECK(sigismember(&blocked, SIGINT) && sigismember(&blocked, SIGTERM) &&
          sigismember(&blocked, SIGCHLD) && !sigismember(&blocked, SIGSEGV));

    volatile char large[20 << 20];
    large[0] = 0;
    return large[0];
}

static int count_cpus(UNUSED void *arg) {
    cpu_set_t own;
    sched_getaffinity(0, sizeof own, &own);
    return CPU_COUNT(&own);
}

static int count_cpus_of_a_new_pool(UNUSED void *arg) {
    rouse_pool *pool = pool_of(1);
    int cpus = rouse_install(pool, count_cpus, NULL);
    rouse_pool_destroy(pool);
    return cpus;
}

TEST(workers_get_their_name_cpu_signal_mask_and_stack) {
    cpu_set_t allowed;
    assert_int_equal(sched_getaffinity(0, sizeof allowed, &allowed), 0);
    rouse_pool *pool = POOL(.name = "image-resizing", .threads = 11, .pin_threads = true,
                            .stack_size = (size_t)48 << 20);
    assert_int_equal(rouse_broadcast(pool, check_thread, &allowed, NULL), 0);
    assert_int_equal(rouse_install(pool, count_cpus_of_a_new_pool, NULL), CPU_COUNT(&allowed));
    rouse_pool_destroy(pool);
}

static int count_entries(const char *path) {
    int count = 0;
    DIR *folder = opendir(path);
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

/* In pages. A sanitizer's or an emulator's own mappings come and go. */
static long address_space(void) {
    char line[64] = "";
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
    FILE *file = fopen("/proc/self/statm", "re");
    CHECK(fgets(line, sizeof line, file));
    fclose(file);
#endif
    return getenv("ROUSE_EMULATED") ? 0 : strtol(line, NULL, 10);
}

static int spawn_tasks(UNUSED void *arg) {
    for (int i = 0; i < 100; i++)
        CHECK(rouse_task_spawn(NULL, NULL, do_nothing, NULL) == 0);
    return 0;
}

static void use_a_pool(void) {
    rouse_pool *pool = POOL(.threads = 4, .enable_io = true, .enable_time = true);
    assert_int_equal(rouse_block_on(pool, spawn_tasks, NULL), 0);
    assert_int_equal(rouse_pool_destroy(pool), 0);
}

TEST(destroy_returns_every_thread_descriptor_and_mapping) {
    int threads = count_entries("/proc/self/task"), descriptors = count_entries("/proc/self/fd");
    use_a_pool();
    long pages = address_space();
    for (int i = 0; i < 30; i++)
        use_a_pool();
    AWAIT(count_entries("/proc/self/task") <= threads); /* a joined thread lingers briefly */
    assert_int_equal(count_entries("/proc/self/fd"), descriptors);
    assert_in_range(address_space(), 0, pages + 1024); /* room for the heap, but not for a stack */
}

TEST(a_pool_installs_no_handler_and_leaks_no_descriptor_to_children) {
    struct sigaction before[NSIG] = {0}, after;
    int flags[256];
    for (int number = 1; number < NSIG; number++)
        sigaction(number, NULL, &before[number]);
    for (int fd = 0; fd < 256; fd++)
        flags[fd] = fcntl(fd, F_GETFD);
    rouse_pool *pool = POOL(.threads = 2, .enable_io = true, .enable_time = true);
    assert_int_equal(rouse_block_on(pool, do_nothing, NULL), 0);
    for (int number = 1; number < NSIG; number++)
        if (sigaction(number, NULL, &after) == 0)
            assert_ptr_equal(after.sa_handler, before[number].sa_handler);
    int opened = 0;
    for (int fd = 0; fd < 256; fd++) {
        int now = fcntl(fd, F_GETFD);
        opened += flags[fd] < 0 && now >= 0;
        assert_true(flags[fd] >= 0 || now & FD_CLOEXEC);
    }
    assert_true(opened >= 4);
    rouse_pool_destroy(pool);
}

static atomic_int runs;

static int spawn_chain(void *length) {
    runs++;
    return length ? rouse_spawn(NULL, spawn_chain, (char *)length - 1) : 0;
}

static int sleep_until_cancelled(UNUSED void *arg) {
    runs++;
    return rouse_sleep(ROUSE_SEC(1000));
}

TEST(destroy_finishes_jobs_and_cancels_tasks) {
    for (int current_thread = 0; current_thread < 2; current_thread++) {
        rouse_pool *pool = POOL(.threads = current_thread ? 1 : 3, .enable_time = true,
                                .use_current_thread = current_thread);
        rouse_task *task;
        int status;
        runs = 0;
        assert_int_equal(rouse_task_spawn(pool, &task, sleep_until_cancelled, NULL), 0);
        assert_int_equal(rouse_task_join(task, rouse_after(ROUSE_MS(2)), NULL), -ETIMEDOUT);
        assert_int_equal(rouse_task_spawn(pool, NULL, sleep_until_cancelled, NULL), 0);
        assert_int_equal(rouse_spawn(pool, spawn_chain, (void *)9999), 0);
        assert_int_equal(rouse_pool_destroy(pool), 0);
        assert_int_equal(runs, 10002);
        assert_int_equal(rouse_task_join(task, ROUSE_FOREVER, &status), 0);
        assert_int_equal(status, -ECANCELED);
    }
}

static int read_silent_pipe(void *fd) {
    char byte;
    runs++;
    return (int)read(*(int *)fd, &byte, 1);
}

static int shut_down_briefly(void *pool) {
    return rouse_pool_shutdown(pool, rouse_after(ROUSE_MS(5)));
}

static int destroy(void *pool) {
    return rouse_pool_destroy(pool);
}

TEST(a_shutdown_that_times_out_names_the_job) {
    rouse_pool *pool = POOL(.name = "ingest", .threads = 2);
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    runs = 0;
    assert_int_equal(rouse_spawn_named(pool, "stdin", read_silent_pipe, ends, NULL), 0);
    AWAIT(runs == 1);
    assert_error(shut_down_briefly(pool), -ETIMEDOUT, "is in read_silent_pipe (stdin)");
    assert_error(rouse_block_on(rouse_pool_global(), shut_down_briefly, pool), -ETIMEDOUT,
                 "ingest");
    assert_error(rouse_spawn(pool, do_nothing, NULL), -ESHUTDOWN, "shutting down");
    assert_error(rouse_install(pool, do_nothing, NULL), ROUSE_ENOTRUN, "shutting down");
    close(ends[1]);
    assert_int_equal(rouse_block_on(rouse_pool_global(), destroy, pool), 0);
    close(ends[0]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_global_pool_is_configurable_until_its_first_use),
        cmocka_unit_test(start_and_exit_hooks_run_once_on_each_worker),
        cmocka_unit_test(a_start_hook_may_use_its_pool_and_an_exit_hook_is_refused),
        cmocka_unit_test(workers_get_their_name_cpu_signal_mask_and_stack),
        cmocka_unit_test(destroy_returns_every_thread_descriptor_and_mapping),
        cmocka_unit_test(a_pool_installs_no_handler_and_leaks_no_descriptor_to_children),
        cmocka_unit_test(destroy_finishes_jobs_and_cancels_tasks),
        cmocka_unit_test(a_shutdown_that_times_out_names_the_job),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
