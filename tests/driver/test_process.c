/* Child processes. The last test repeats the others on a kernel that refuses the newer calls. */
#include "runtime/driver/process.h"
#include "runtime/sched/pool.h"
#include "tests/support/actors.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#define ORPHANS 200

static rouse_process_config piped(const char *const *argv) {
    rouse_process_config config = ROUSE_PROCESS_CONFIG_INIT;
    config.argv = argv;
    config.stdio[0] = config.stdio[1] = config.stdio[2] = ROUSE_STDIO_PIPE;
    return config;
}
#define COMMAND(...) piped((const char *[]){__VA_ARGS__, NULL})

static rouse_process *started(rouse_process_config config) {
    rouse_process *process;
    CHECK_OK(rouse_process_spawn(&process, &config));
    return process;
}

static void must_print(rouse_process *process, int stream, const char *expected) {
    char text[256];
    size_t size = 0;
    rouse_io *pipe = rouse_process_take_pipe(process, stream);
    for (ssize_t got; (got = rouse_read(pipe, text + size, 255 - size, PATIENTLY)) > 0;)
        size += (size_t)got;
    text[size] = '\0';
    if (strcmp(text, expected) != 0)
        check_failed(text, __FILE__, __LINE__);
    rouse_close(pipe);
}

static void must_end(rouse_process *process, int code, int number) {
    rouse_exit result;
    CHECK_OK(rouse_process_wait(process, PATIENTLY, &result));
    CHECK_EQ(result.code, code);
    CHECK_EQ(result.signal, number);
    rouse_process_destroy(process);
}

ANY_CALLER_TEST(a_child_gets_pipes_environment_and_directory) {
    rouse_process_config config =
        COMMAND("sh", "-c", "read line; echo \"$line $WORD$HOME $(pwd)\"; echo oops >&2; exit 3");
    config.env = (const char *[]){"WORD=two words", NULL};
    config.directory = "/";
    rouse_process *process = started(config);
    rouse_io *input = rouse_process_take_pipe(process, 0);
    CHECK(!rouse_process_take_pipe(process, 0) && !rouse_process_take_pipe(process, 3));
    CHECK_OK(rouse_write_all(input, "hello\n", 6, PATIENTLY));
    rouse_close(input);
    must_print(process, 1, "hello two words /\n");
    must_print(process, 2, "oops\n");
    must_end(process, 3, 0);

    config = COMMAND("cat");
    config.stdio[0] = ROUSE_STDIO_NULL;
    process = started(config);
    must_print(process, 1, "");
    must_end(process, 0, 0);
    return 0;
}

static int await_exit(void *process) {
    return rouse_process_wait(process, ROUSE_FOREVER, NULL);
}

ANY_CALLER_TEST(a_child_can_be_killed_until_it_is_reaped) {
    rouse_process *process = started(COMMAND("cat"));
    CHECK_EQ(rouse_process_wait(process, rouse_after(ROUSE_MS(1)), NULL), -ETIMEDOUT);
    actor other;
    actor_start(&other, AS_TASK, await_exit, process);
    actor_await_waiting(&other);
    CHECK_OK(rouse_process_kill(process, SIGTERM));
    CHECK_OK(await_exit(process));
    CHECK_OK(actor_finish(&other));
    CHECK_EQ(rouse_process_kill(process, SIGTERM), -ESRCH);
    must_end(process, -1, SIGTERM);
    return 0;
}

ANY_CALLER_TEST(a_failed_start_names_the_program) {
    if (UNDER_QEMU) /* its vfork is a fork, so posix_spawn never hears of a failure */
        return 0;
    rouse_process *process;
    rouse_process_config config = COMMAND("rouse-no-such-program");
    CHECK_FAILS(rouse_process_spawn(&process, &config), -ENOENT, "rouse-no-such-program");
    config = COMMAND("true");
    config.directory = "/dev/null/folder";
    CHECK_FAILS(rouse_process_spawn(&process, &config), -ENOTDIR, "/dev/null/folder");
    config.argv = NULL;
    CHECK_FAILS(rouse_process_spawn(&process, &config), -EINVAL, "argv");
    config.size = 0;
    CHECK_FAILS(rouse_process_spawn(&process, &config), -EINVAL, "ROUSE_PROCESS_CONFIG_INIT");
    return 0;
}

TASK_TEST(a_child_inherits_no_mask_and_no_stray_descriptor, service_pool(1)) {
    int stray = open("/dev/null", O_RDONLY);
    CHECK(signal(SIGUSR2, SIG_IGN) != SIG_ERR);
    rouse_process *process =
        started(COMMAND("grep", "-cE", "^Sig(Blk:.0+|Ign:.{9}[08]0{7})$", "/proc/self/status"));
    must_print(process, 1, "2\n");
    must_end(process, 0, 0);
    process = started(COMMAND("ls", "/proc/self/fd"));
    must_print(process, 1, "0\n1\n2\n3\n"); /* the last is the folder that ls is reading */
    must_end(process, 0, 0);
    return close(stray);
}

THREAD_TEST(pipes_work_with_the_standard_descriptors_closed) {
    int input = dup(0), output = dup(1);
    close(0);
    close(1);
    rouse_process *process = started(COMMAND("sh", "-c", "cat; echo out"));
    rouse_close(rouse_process_take_pipe(process, 0));
    must_print(process, 1, "out\n");
    must_end(process, 0, 0);
    CHECK(dup2(input, 0) == 0 && dup2(output, 1) == 1);
    return close(input) | close(output);
}

static atomic_int forks;

static void count_fork(void) {
    forks++;
}

static int note_lateness(void *worst) {
    for (int status = 0; status == 0;) {
        rouse_deadline deadline = rouse_after(ROUSE_MS(1));
        status = rouse_sleep_until(deadline);
        if (rouse_now() - deadline.at > *(rouse_time *)worst)
            *(rouse_time *)worst = rouse_now() - deadline.at;
    }
    return 0;
}

#define TOUCHED ((size_t)1 << (UNDER_SANITIZER || UNDER_QEMU ? 24 : 30))

static int touch(void *memory) {
    return madvise(memory, TOUCHED, MADV_POPULATE_WRITE) == 0 ? 0 : -errno;
}

/* What would make timers late is a fork, which copies page tables, or a wait on the worker. */
TASK_TEST(a_large_process_spawns_without_holding_up_timers, service_pool(1)) {
    void *memory = mmap(NULL, TOUCHED, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(memory != MAP_FAILED);
    CHECK_OK(rouse_blocking(touch, memory, ROUSE_FOREVER));
    pthread_atfork(count_fork, NULL, NULL);
    rouse_time worst = 0;
    rouse_task *ticker = spawned(note_lateness, &worst);
    for (int i = 0; i < 10; i++) {
        uint64_t steps = this_thread.worker->trace->finished;
        rouse_process *process = started(COMMAND("true"));
        CHECK(this_thread.worker->trace->finished > steps);
        must_end(process, 0, 0);
    }
    rouse_task_cancel(ticker);
    CHECK_OK(joined(ticker));
    CHECK_EQ(forks, 0);
    printf("the latest timer was %.1f ms late\n", (double)worst / 1e6);
    return munmap(memory, TOUCHED);
}

typedef struct brood {
    int count;
    pid_t pids[ORPHANS];
    rouse_io *inputs[ORPHANS]; /* each child lives until its input is closed */
} brood;

static int drop_children(void *arg) {
    brood *self = arg;
    rouse_process_config config = COMMAND("cat");
    config.stdio[1] = config.stdio[2] = ROUSE_STDIO_NULL;
    for (int i = 0; i < self->count; i++) {
        rouse_process *process = started(config);
        self->pids[i] = rouse_process_id(process);
        self->inputs[i] = rouse_process_take_pipe(process, 0);
        rouse_process_destroy(process);
    }
    return 0;
}

static void end_and_await_reaping(brood *self) {
    for (int i = 0; i < self->count; i++)
        rouse_close(self->inputs[i]);
    for (int i = 0; i < self->count; i++)
        AWAIT(waitid(P_PID, (id_t)self->pids[i], &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT) < 0);
}

THREAD_TEST(orphans_are_reaped_and_the_hosts_child_is_not) {
    pid_t own;
    CHECK_OK(posix_spawnp(&own, "false", NULL, NULL, (char *[]){"false", NULL}, environ));
    static brood dropped;
    rouse_pool *pool = service_pool(2);
    dropped.count = ORPHANS;
    CHECK_OK(rouse_block_on(pool, drop_children, &dropped));
    end_and_await_reaping(&dropped);

    /* When their pool goes first, and when they never had one. */
    dropped.count = 3;
    run_and_destroy(pool, drop_children, &dropped);
    end_and_await_reaping(&dropped);
    CHECK_OK(drop_children(&dropped));
    end_and_await_reaping(&dropped);

    int status;
    CHECK_EQ(waitpid(own, &status, 0), own);
    CHECK_EQ(WEXITSTATUS(status), 1);
    return 0;
}

static int count_open_descriptors(void) {
    int count = 0;
    for (int fd = 0; fd < 64; fd++)
        count += fcntl(fd, F_GETFD) >= 0;
    return count;
}

THREAD_TEST(running_out_of_descriptors_at_any_step_leaves_nothing_behind) {
    struct rlimit usual;
    CHECK_OK(getrlimit(RLIMIT_NOFILE, &usual));
    int before = count_open_descriptors();
    rouse_process *process = NULL;
    rouse_process_config config = COMMAND("cat");
    for (rlim_t most = 4; !process; most++) {
        CHECK(most < 64 && count_open_descriptors() <= before);
        CHECK_EQ(waitpid(-1, NULL, WNOHANG), -1);
        CHECK_OK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){most, usual.rlim_max}));
        int status = rouse_process_spawn(&process, &config);
        CHECK_OK(setrlimit(RLIMIT_NOFILE, &usual));
        CHECK(status == 0 || status == -EMFILE);
    }
    rouse_close(rouse_process_take_pipe(process, 0));
    must_end(process, 0, 0);
    CHECK(count_open_descriptors() <= before);
    return 0;
}

ANY_CALLER_TEST(a_host_that_ignores_sigchld_is_told) {
    CHECK(signal(SIGCHLD, SIG_IGN) != SIG_ERR);
    rouse_process *process = started(COMMAND("true"));
    CHECK_FAILS(await_exit(process), -ECHILD, "SIGCHLD");
    CHECK_EQ(rouse_process_kill(process, 0), -ESRCH);
    rouse_process_destroy(process);
    CHECK(signal(SIGCHLD, SIG_DFL) != SIG_ERR);
    return 0;
}

/* These two give a handle the pid of another child, as the kernel may once the host has reaped. */
THREAD_TEST(a_kill_never_reaches_the_heir_of_a_pid) {
    rouse_process *meant = started(COMMAND("cat")), *heir = started(COMMAND("cat"));
    child handle;
    CHECK_OK(child_open(&handle, rouse_process_id(meant)));
    if (handle.kind == CHILD_BY_PIDFD)
        handle.pid = rouse_process_id(heir);
    CHECK_OK(child_kill(&handle, SIGKILL));
    rouse_close(rouse_process_take_pipe(heir, 0));
    must_end(heir, 0, 0);
    must_end(meant, -1, SIGKILL);
    return close(handle.exit_fd);
}

THREAD_TEST(a_child_reaped_before_it_was_opened_is_not_taken_for_its_heir) {
    rouse_process *gone = started(COMMAND("true")), *heir = started(COMMAND("cat"));
    pid_t pid = rouse_process_id(gone);
    must_end(gone, 0, 0);
    child handle;
    CHECK_OK(child_open(&handle, pid));
    if (syscall(SYS_pidfd_open, pid, 0) < 0 && errno == ESRCH) /* and not refused */
        handle.pid = rouse_process_id(heir);
    CHECK_EQ(child_kill(&handle, SIGKILL), -ESRCH);
    CHECK_EQ(child_reap(&handle, false, &(rouse_exit){0}), -ECHILD);
    rouse_close(rouse_process_take_pipe(heir, 0));
    must_end(heir, 0, 0);
    return close(handle.exit_fd);
}

TEST(all_of_it_works_with_pidfds_and_epoll_pwait2_refused) {
    if (!refuse_syscall(SYS_pidfd_send_signal))
        skip();
    a_child_can_be_killed_until_it_is_reaped(state);
    CHECK(refuse_syscall(SYS_pidfd_open) && refuse_syscall(SYS_epoll_pwait2));
    a_child_gets_pipes_environment_and_directory(state);
    a_child_can_be_killed_until_it_is_reaped(state);
    orphans_are_reaped_and_the_hosts_child_is_not(state);
    a_host_that_ignores_sigchld_is_told(state);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_child_gets_pipes_environment_and_directory),
        cmocka_unit_test(a_child_can_be_killed_until_it_is_reaped),
        cmocka_unit_test(a_failed_start_names_the_program),
        cmocka_unit_test(a_child_inherits_no_mask_and_no_stray_descriptor),
        cmocka_unit_test(pipes_work_with_the_standard_descriptors_closed),
        cmocka_unit_test(a_large_process_spawns_without_holding_up_timers),
        cmocka_unit_test(orphans_are_reaped_and_the_hosts_child_is_not),
        cmocka_unit_test(running_out_of_descriptors_at_any_step_leaves_nothing_behind),
        cmocka_unit_test(a_host_that_ignores_sigchld_is_told),
        cmocka_unit_test(a_kill_never_reaches_the_heir_of_a_pid),
        cmocka_unit_test(a_child_reaped_before_it_was_opened_is_not_taken_for_its_heir),
        cmocka_unit_test(all_of_it_works_with_pidfds_and_epoll_pwait2_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
