/* A task's life: spawn, join, detach, yield and cancel, and its stack. */
#include "runtime/base/threads.h"
#include "runtime/task/task.h"
#include "tests/driver/sockets.h"

#include <signal.h>
#include <sys/syscall.h>

static int sleep_for_ever(UNUSED void *arg) {
    return rouse_sleep_until(ROUSE_FOREVER);
}

static int complain(void *row) {
    return rouse_panic("row %d is bad", *(int *)row);
}

ANY_CALLER_TEST(a_join_brings_the_status_and_survives_a_timeout) {
    rouse_pool *pool = service_pool(2);
    rouse_task *task;
    CHECK_FAILS(rouse_block_on(pool, complain, &(int){3}), ROUSE_EPANIC, "row 3");
    CHECK_OK(rouse_task_spawn(pool, &task, complain, &(int){4}));
    CHECK_FAILS(joined(task), ROUSE_EPANIC, "row 4");

    CHECK_OK(rouse_task_spawn(pool, &task, sleep_for_ever, NULL));
    CHECK_FAILS(rouse_task_join(task, rouse_after(ROUSE_MS(1)), NULL), -ETIMEDOUT, "deadline");
    CHECK_OK(rouse_pool_destroy(pool));
    rouse_task_cancel(task);
    CHECK_EQ(joined(task), -ECANCELED);
    return 0;
}

static int check_name(void *name) {
    return strcmp(record_name_text(this_thread.task->trace->name), name);
}

TASK_TEST(a_name_is_copied_into_the_recorder, service_pool(1)) {
    char name[] = "janitor";
    rouse_task *task;
    CHECK_OK(rouse_task_spawn_named(NULL, &task, name, check_name, "janitor"));
    name[0] = 'x';
    return joined(task);
}

static void count_panic(void *count, const char *message) {
    CHECK(strstr(message, "is bad"));
    count_run(count);
}

THREAD_TEST(the_panic_of_a_detached_task_goes_to_the_handler) {
    atomic_int panics = 0;
    int row = 1;
    rouse_pool *pool = POOL(.threads = 2, .on_panic = count_panic, .hook_arg = &panics);
    rouse_task *early, *late;
    CHECK_OK(rouse_task_spawn(pool, NULL, complain, &row));
    CHECK_OK(rouse_task_spawn(pool, &early, complain, &row));
    CHECK_OK(rouse_task_spawn(pool, &late, complain, &row));
    rouse_task_detach(early);
    CHECK_OK(rouse_pool_destroy(pool));
    CHECK_EQ(panics, 2);
    rouse_task_detach(late);
    CHECK_EQ(panics, 3);
    return 0;
}

static int take_three_turns(void *log) {
    char name = (char)('a' + strlen(log));
    for (int i = 0; i < 3; i++) {
        ((char *)log)[strlen(log)] = name;
        CHECK_OK(rouse_task_yield());
    }
    return 0;
}

TASK_TEST(yielding_tasks_take_turns, service_pool(CURRENT_THREAD)) {
    char log[16] = "";
    rouse_task *tasks[3];
    for (int i = 0; i < 3; i++)
        tasks[i] = spawned(take_three_turns, log);
    for (int i = 0; i < 3; i++)
        CHECK_OK(joined(tasks[i]));
    return strcmp(log, "abcabcabc");
}

static int leave_a_mess(void *status) {
    CHECK_EQ(errno, 0);
    CHECK_OK(strcmp(rouse_last_error(), "no error"));
    CHECK(!rouse_task_cancelled() && this_thread.task->trace->state == OBJECT_TASK_RUNNING);
    rouse_task_cancel(this_thread.task);
    CHECK_EQ(rouse_panic("a mess"), ROUSE_EPANIC);
    errno = EIO;
    return *(int *)status;
}

TASK_TEST(a_task_that_follows_on_the_same_stack_starts_clean, service_pool(1)) {
    int statuses[] = {0, 0, 0, 0, ROUSE_EPANIC};
    rouse_task *tasks[100];
    for (int round = 0; round < 20; round++) {
        for (int i = 0; i < 100; i++)
            tasks[i] = spawned(leave_a_mess, &statuses[i % 5]);
        for (int i = 0; i < 100; i++)
            CHECK_EQ(joined(tasks[i]), statuses[i % 5]);
    }
    CHECK_EQ(this_thread.worker->trace->tasks, 1);
    CHECK(this_thread.worker->pool->stacks.reserved < 500);
    return 0;
}

static void count_call(void *count) {
    count_run(count);
}

TASK_TEST(a_yield_after_a_long_step_serves_the_drivers, service_pool(1)) {
    atomic_int calls = 0;
    rouse_timer *timer;
    CHECK_OK(rouse_timer_create(NULL, &timer, count_call, &calls));
    for (int round = 1; round <= 3; round++) {
        CHECK_OK(rouse_timer_reset(timer, rouse_after(0)));
        usleep(3000);
        CHECK_OK(rouse_task_yield());
        CHECK_EQ(calls, round);
    }
    rouse_timer_destroy(timer);
    return 0;
}

static int keep_own_state(void *number) {
    int own = *(int *)number;
    pid_t thread = gettid();
    volatile double third = own / 3.0;
    double kept = third;
    CHECK_EQ(errno, 0);
    CHECK_EQ(rouse_panic("%c", own), ROUSE_EPANIC);
    for (int i = 0; i < 10; i++) {
        errno = own;
        CHECK_OK(i % 4 ? rouse_task_yield() : rouse_sleep(1000));
        CHECK(errno == own && rouse_last_error()[0] == own && gettid() == thread && kept == third);
    }
    return 0;
}

TASK_TEST(a_task_keeps_its_errno_error_and_thread, service_pool(3)) {
    rouse_task *tasks[30];
    int numbers[30];
    for (int i = 0; i < 30; i++) {
        numbers[i] = 'A' + i;
        tasks[i] = spawned(keep_own_state, &numbers[i]);
    }
    for (int i = 0; i < 30; i++)
        CHECK_OK(joined(tasks[i]));
    return 0;
}

typedef struct obstacles {
    rouse_io *ends[2];
    rouse_io *listener;
    rouse_channel *channel;
    rouse_mutex *mutex;
    rouse_semaphore *semaphore;
    rouse_notify *notify;
    rouse_signals *signals;
    rouse_process *process;
    rouse_group *group;
    rouse_task *other;
    int which;
} obstacles;

#define WAITS 12

static int wait_at(obstacles *at, int which, rouse_deadline deadline) {
    char byte;
    rouse_io *io;
    /* clang-format off */
    switch (which) {
    case 0: return (int)rouse_read(at->ends[0], &byte, 1, deadline);
    case 1: return rouse_accept(at->listener, &io, deadline);
    case 2: return rouse_channel_recv(at->channel, &byte, deadline);
    case 3: return rouse_channel_send(at->channel, "x", deadline);
    case 4: return rouse_mutex_lock(at->mutex, deadline);
    case 5: return rouse_semaphore_acquire(at->semaphore, deadline);
    case 6: return rouse_notify_wait(at->notify, deadline);
    case 7: return rouse_signals_wait(at->signals, deadline);
    case 8: return rouse_process_wait(at->process, deadline, NULL);
    case 9: return rouse_group_wait(at->group, deadline, NULL);
    case 10: return rouse_task_join(at->other, deadline, NULL);
    default: return rouse_fd_wait(rouse_io_fd(at->ends[0]), ROUSE_READABLE, deadline);
    }
    /* clang-format on */
}

static int time_out_then_be_cancelled(void *arg) {
    obstacles *at = arg;
    rouse_deadline deadline = rouse_after(ROUSE_MS(5));
    CHECK_FAILS(wait_at(at, at->which, deadline), -ETIMEDOUT, "deadline");
    CHECK_EQ(rouse_now(), deadline.at);
    CHECK_FAILS(wait_at(at, at->which, ROUSE_FOREVER), -ECANCELED, "cancelled");
    for (int which = 0; which < WAITS; which++)
        CHECK_EQ(wait_at(at, which, ROUSE_FOREVER), -ECANCELED);
    CHECK(rouse_task_cancelled() && rouse_task_yield() == -ECANCELED);
    return rouse_sleep(1);
}

TASK_TEST(every_wait_times_out_and_stays_cancelled, paused_pool()) {
    obstacles at = {.listener = listening("127.0.0.1:0").io,
                    .other = spawned(sleep_for_ever, NULL)};
    rouse_process_config cat = ROUSE_PROCESS_CONFIG_INIT;
    cat.argv = (const char *[]){"cat", NULL};
    cat.stdio[0] = ROUSE_STDIO_PIPE;
    int fds[2];
    CHECK_OK(pipe(fds));
    CHECK_OK(rouse_io_open(&at.ends[0], fds[0]) | rouse_io_open(&at.ends[1], fds[1]) |
             rouse_channel_create(&at.channel, 1, 0) | rouse_mutex_create(&at.mutex) |
             rouse_semaphore_create(&at.semaphore, 0) | rouse_notify_create(&at.notify) |
             rouse_signals_create(&at.signals, (int[]){SIGUSR1}, 1) |
             rouse_process_spawn(&at.process, &cat) | rouse_group_create(&at.group));
    CHECK_OK(rouse_mutex_try_lock(at.mutex));
    CHECK_OK(rouse_group_spawn(at.group, NULL, NULL, sleep_for_ever, NULL));

    for (at.which = 0; at.which < WAITS; at.which++) {
        rouse_task *waiter = spawned(time_out_then_be_cancelled, &at);
        CHECK_OK(rouse_sleep(ROUSE_SEC(1)));
        rouse_task_cancel(waiter);
        CHECK_EQ(joined(waiter), -ECANCELED);
    }
    close_pair(at.ends);
    rouse_close(at.listener);
    rouse_channel_destroy(at.channel);
    rouse_mutex_destroy(at.mutex);
    rouse_semaphore_destroy(at.semaphore);
    rouse_notify_destroy(at.notify);
    rouse_signals_destroy(at.signals);
    rouse_process_destroy(at.process);
    rouse_task_detach(at.other);
    return rouse_group_destroy(at.group);
}

static int report_cancelled(UNUSED void *arg) {
    return rouse_task_cancelled();
}

TASK_TEST(a_task_cancelled_before_its_start_still_runs, service_pool(1)) {
    rouse_task *task = spawned(report_cancelled, NULL);
    rouse_task_cancel(task);
    CHECK_EQ(joined(task), true);
    CHECK(!rouse_task_cancelled());
    return 0;
}

THREAD_TEST(cancels_race_with_starts_and_ends) {
    rouse_pool *pool = service_pool(2);
    for (int i = 0; i < (UNDER_TSAN ? 300 : 5000); i++) {
        rouse_task *task;
        CHECK_OK(rouse_task_spawn(pool, &task, i % 2 ? sleep_for_ever : do_nothing, NULL));
        for (int64_t until = monotonic_ns() + i % 50 * 40; monotonic_ns() < until;) {
        }
        rouse_task_cancel(task);
        if (i % 3)
            CHECK_EQ(joined(task), i % 2 ? -ECANCELED : 0);
        else
            rouse_task_detach(task);
    }
    return rouse_pool_destroy(pool);
}

typedef struct borrowed {
    gate *closed;
    char marks[64];
} borrowed;

static int mark_range(void *arg, size_t begin, size_t end) {
    borrowed *data = arg;
    wait_at_gate(data->closed);
    memset(data->marks + begin, 1, end - begin);
    return 0;
}

static int loop_over_own_stack(void *closed) {
    borrowed data = {.closed = closed};
    int status = rouse_for(NULL, 0, sizeof data.marks, mark_range, &data);
    CHECK(data.closed->open && data.marks[0] && rouse_task_cancelled());
    return status;
}

THREAD_TEST(neither_cancel_nor_destroy_abandons_a_loop) {
    for (int destroys = 0; destroys < 2; destroys++) {
        rouse_pool *pool = service_pool(1);
        gate closed = {0};
        rouse_task *task;
        CHECK_OK(rouse_task_spawn(pool, &task, loop_over_own_stack, &closed));
        AWAIT(closed.arrived);
        /* Its worker goes on meanwhile. */
        CHECK_OK(rouse_block_on(pool, do_nothing, NULL));
        if (destroys)
            CHECK_EQ(rouse_pool_shutdown(pool, rouse_after(ROUSE_MS(10))), -ETIMEDOUT);
        else
            rouse_task_cancel(task);
        CHECK_EQ(rouse_task_join(task, rouse_after(ROUSE_MS(10)), NULL), -ETIMEDOUT);
        closed.open = true;
        CHECK_OK(rouse_pool_destroy(pool));
        CHECK_OK(joined(task));
    }
    return 0;
}

static int note_stack(void *stack) {
    *(char **)stack = this_thread.task->stack;
    return 0;
}

static int use_most_of_a_megabyte(UNUSED void *arg) {
    volatile char block[900 * 1024];
    for (size_t i = 0; i < sizeof block; i += 1024)
        block[i] = 1;
    return block[0] - 1;
}

TASK_TEST(stacks_are_recycled_and_can_be_larger, POOL(.threads = 1, .task_stack_size = 1 << 20)) {
    char *first, *second;
    CHECK_OK(joined(spawned(note_stack, &first)) | joined(spawned(note_stack, &second)));
    CHECK(first == second);
    return joined(spawned(use_most_of_a_megabyte, NULL));
}

static char *doomed_stack;

static void check_fault(UNUSED int number, siginfo_t *info, UNUSED void *context) {
    char *address = info->si_addr;
    _exit(address < doomed_stack && address >= doomed_stack - STACK_GUARD ? 42 : 1);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
__attribute__((no_sanitize("address", "thread"), noinline)) static int descend(int depth) {
    volatile char frame[20000];
    frame[0] = (char)depth;
    return depth < 1000 ? descend(depth + 1) + frame[0] : 0;
}

static int overflow(UNUSED void *arg) {
    doomed_stack = this_thread.task->stack;
    return descend(0);
}

static int overflow_among_neighbours(UNUSED void *arg) {
    for (int i = 0; i < 8; i++)
        spawned(i == 4 ? overflow : sleep_for_ever, NULL);
    return rouse_sleep(ROUSE_SEC(60));
}

static int overflow_in_child(void) {
    static char alternate[1 << 18];
    sigaltstack(&(stack_t){.ss_sp = alternate, .ss_size = sizeof alternate}, NULL);
    sigaction(SIGSEGV,
              &(struct sigaction){.sa_sigaction = check_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK},
              NULL);
    return rouse_block_on(service_pool(CURRENT_THREAD), overflow_among_neighbours, NULL);
}

static int overflow_without_guard_regions(void) {
    refuse_syscall(SYS_madvise);
    return overflow_in_child();
}

THREAD_TEST(an_overflow_faults_at_the_guard) {
    CHECK_EQ(run_in_child(overflow_in_child, NULL, 0), 42);
    if (!UNDER_SANITIZER)
        CHECK_EQ(run_in_child(overflow_without_guard_regions, NULL, 0), 42);
    return 0;
}

static int join_self(void *handle) {
    return rouse_task_join(*(rouse_task **)handle, ROUSE_FOREVER, NULL);
}

THREAD_TEST(bad_use_is_refused) {
    rouse_pool *pool = service_pool(1);
    rouse_task *task;
    CHECK_FAILS(rouse_task_spawn(NULL, &task, do_nothing, NULL), -EINVAL, "pool");
    CHECK_FAILS(rouse_task_spawn(pool, &task, NULL, NULL), -EINVAL, "function");
    CHECK_FAILS(rouse_block_on(pool, NULL, NULL), ROUSE_ENOTRUN, "function");
    CHECK_EQ(rouse_task_join(NULL, ROUSE_FOREVER, NULL), -EINVAL);
    CHECK_OK(rouse_task_spawn(pool, &task, join_self, &task));
    CHECK_OK(rouse_pool_destroy(pool));
    CHECK_EQ(joined(task), -EDEADLK);
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_join_brings_the_status_and_survives_a_timeout),
        cmocka_unit_test(a_name_is_copied_into_the_recorder),
        cmocka_unit_test(the_panic_of_a_detached_task_goes_to_the_handler),
        cmocka_unit_test(yielding_tasks_take_turns),
        cmocka_unit_test(a_task_that_follows_on_the_same_stack_starts_clean),
        cmocka_unit_test(a_yield_after_a_long_step_serves_the_drivers),
        cmocka_unit_test(a_task_keeps_its_errno_error_and_thread),
        cmocka_unit_test(every_wait_times_out_and_stays_cancelled),
        cmocka_unit_test(a_task_cancelled_before_its_start_still_runs),
        cmocka_unit_test(cancels_race_with_starts_and_ends),
        cmocka_unit_test(neither_cancel_nor_destroy_abandons_a_loop),
        cmocka_unit_test(stacks_are_recycled_and_can_be_larger),
        cmocka_unit_test(an_overflow_faults_at_the_guard),
        cmocka_unit_test(bad_use_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
