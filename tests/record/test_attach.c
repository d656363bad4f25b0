/* Reading another process that is in an unusual state. */
#include "tests/support/harness.h"
#include "trace/read/source.h"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define A_DAY 86400

static pid_t child;
static source *attached;
static read_error error;

/* The child holds one worker, does `then`, and stays. It closes `ready` by whatever means. */
static void start(void (*first)(void), void (*then)(void)) {
    int ready[2];
    char byte;
    CHECK(pipe(ready) == 0 && (child = fork()) >= 0);
    if (child == 0) {
        static gate closed;
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        if (first)
            first();
        hold_worker(pool_of(1), &closed);
        close(ready[1]);
        for (then ? then() : (void)0;;)
            pause();
    }
    close(ready[1]);
    CHECK(read(ready[0], &byte, 1) == 0);
    close(ready[0]);
}

static int finish(UNUSED void **state) {
    source_close(attached);
    attached = NULL;
    kill(child, SIGKILL);
    return waitpid(child, NULL, 0) != child;
}

/* Checks that the held worker is there, and began a moment ago by the process's own clock. */
static cap_process look(void) {
    capture *cap;
    if ((!attached && source_open_pid(&attached, child, &error) != 0) ||
        source_capture(attached, &(source_request){.parts = PARTS_ALL}, &cap, &error) != 0) {
        fail_msg("%s", error.text);
        return (cap_process){0};
    }
    cap_process process = cap->process;
    assert_int_equal(cap->frames.items[0].function, (uintptr_t)wait_at_gate);
    assert_in_range(cap->frames.items[0].since, process.started_at, process.now);
    assert_true(process.now - process.started_at < ROUSE_SEC(600));
    capture_free(cap);
    return process;
}

static bool has_in(const char *file, const char *words) {
    char text[4096] = "";
    snprintf(text, sizeof text, "/proc/%d/%s", child, file);
    int fd = open(text, O_RDONLY | O_CLOEXEC);
    ssize_t length = read(fd, text, sizeof text - 1);
    close(fd);
    return length > 0 && memmem(text, (size_t)length, words, strlen(words));
}

static void leave_main_thread(void) {
    pthread_exit(NULL);
}

TEST(a_process_whose_main_thread_has_exited_is_still_running) {
    start(NULL, leave_main_thread);
    AWAIT(has_in("status", "zombie"));
    assert_int_equal(look().status, STATUS_RUNNING);
}

static void exec_when_told(void) {
    raise(SIGSTOP);
    execlp("sleep", "sleep", "600", NULL);
}

TEST(a_process_that_executes_another_program_has_exited) {
    start(NULL, exec_when_told);
    AWAIT(look().status == STATUS_STOPPED);
    kill(child, SIGCONT);
    AWAIT(has_in("comm", "sleep"));
    AWAIT(look().status == STATUS_EXITED);
}

static void close_everything(void) {
    for (int fd = 3; fd < 100; fd++)
        close(fd);
    prctl(PR_SET_NAME, "closed");
}

TEST(a_closed_descriptor_leaves_the_recorder_to_root) {
    start(NULL, close_everything);
    AWAIT(has_in("comm", "closed"));
    if (source_open_pid(&attached, child, &error) == 0)
        assert_int_equal(look().status, STATUS_RUNNING);
    else
        assert_non_null(strstr(error.text, "closed its recorder's descriptor"));
}

/* Joining takes a process with one thread, which a sanitizer's child may not be. */
static void move_a_day_ahead(void) {
    FILE *offsets = unshare(CLONE_NEWTIME) == 0 ? fopen("/proc/self/timens_offsets", "we") : NULL;
    if (offsets && fprintf(offsets, "monotonic %d 0\n", A_DAY) > 0 && fclose(offsets) == 0 &&
        setns(open("/proc/self/ns/time_for_children", O_RDONLY | O_CLOEXEC), CLONE_NEWTIME) == 0)
        prctl(PR_SET_NAME, "ahead");
}

TEST(another_time_namespace_keeps_its_own_clock) {
    start(move_a_day_ahead, NULL);
    if (!has_in("comm", "ahead"))
        skip();
    assert_true(look().now > rouse_now() + ROUSE_SEC(A_DAY / 2));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(a_process_whose_main_thread_has_exited_is_still_running, finish),
        cmocka_unit_test_teardown(a_process_that_executes_another_program_has_exited, finish),
        cmocka_unit_test_teardown(a_closed_descriptor_leaves_the_recorder_to_root, finish),
        cmocka_unit_test_teardown(another_time_namespace_keeps_its_own_clock, finish),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
