/* The recorder in a process that limits, forks, crashes or configures it. Each case runs in a
 * child, since a process makes its recorder only once. */
#include "tests/diagnose/examine.h"
#include "trace/read/source.h"
#include "trace/record/region.h"

#include <fcntl.h>
#include <glob.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define SKIPPED 77

static char output[4096], folder[64];
static atomic_int runs;

#define IN_CHILD(name)                                                  \
    static int name##_child(void);                                      \
    TEST(name) {                                                        \
        int status = run_in_child(name##_child, output, sizeof output); \
        if (status == SKIPPED)                                          \
            skip();                                                     \
        if (status != 0)                                                \
            fail_msg("status %d: %s", status, output);                  \
    }                                                                   \
    static int name##_child(void)

/* Returns how many workers of a new pool a reader then sees. */
static unsigned work_and_count(unsigned threads) {
    rouse_pool *pool = pool_of(threads);
    for (int i = 0; i < 20; i++)
        CHECK(rouse_broadcast(pool, count_share, &runs, NULL) == 0);
    CHECK(rouse_block_on(pool, do_nothing, NULL) == 0);
    capture *cap = capture_self((source_request){.parts = PARTS_ALL});
    unsigned seen = 0;
    CAP_EACH(thread, cap->threads)
        seen += thread->pool && !thread->exited;
    capture_free(cap);
    rouse_pool_destroy(pool);
    return seen;
}

IN_CHILD(it_can_be_switched_off) {
    setenv("ROUSE_RECORDER", "0", 1);
    return work_and_count(2) != 0;
}

IN_CHILD(the_program_runs_where_memfd_create_is_refused) {
    return refuse_syscall(SYS_memfd_create) ? work_and_count(2) != 0 : SKIPPED;
}

IN_CHILD(it_shrinks_to_fit_a_file_size_limit) {
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){20 << 20, 20 << 20});
    return work_and_count(2) != 2 || region->size > 20 << 20;
}

IN_CHILD(it_stays_private_under_a_file_size_limit_of_zero) {
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, limit.rlim_max});
    return work_and_count(2) != 0;
}

IN_CHILD(nobody_else_can_write_to_it_or_resize_it) {
    work_and_count(1);
    for (int fd = 3; fd < 100; fd++)
        if (fcntl(fd, F_GET_SEALS) > 0)
            return !(fcntl(fd, F_GETFD) & FD_CLOEXEC) || pwrite(fd, "x", 1, 0) != -1 ||
                   ftruncate(fd, 0) != -1;
    return 1;
}

IN_CHILD(a_source_may_be_older_than_the_recorder) {
    source *self;
    capture *before, *after;
    read_error error;
    CHECK(source_open_self(&self, &error) == 0);
    CHECK(source_capture(self, &(source_request){.parts = PARTS_ALL}, &before, &error) == 0);
    work_and_count(1);
    CHECK(source_capture(self, &(source_request){.parts = PARTS_ALL}, &after, &error) == 0);
    return before->pools.count != 0 || after->pools.count != 1 ||
           before->process.started_at != after->process.started_at;
}

static int fork_inside_a_job(void *unused) {
    pid_t child = fork();
    if (child == 0) {
        rouse_mark("from the child", 0);
        capture *cap = capture_self((source_request){.parts = PARTS_ALL});
        _exit(cap->pools.count != 0 || cap->events.count != 1 ||
              cap->process.pid != (uint32_t)getpid());
    }
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    return do_nothing(unused);
}

IN_CHILD(a_forked_child_records_apart_from_its_parent) {
    CHECK(rouse_install(pool_of(1), fork_inside_a_job, NULL) == 0);
    capture *cap = capture_self((source_request){.parts = PARTS_ALL});
    CAP_EACH(event, cap->events)
        CHECK(event->kind != EVENT_mark);
    return cap->names.count != 0;
}

static int threshold_in_ms(void) {
    work_and_count(1);
    return (int)(region->slow_ns / 1000000);
}

TEST(the_threshold_comes_from_the_environment) {
    setenv("ROUSE_SLOW_THRESHOLD", " 0.05 S ", 1);
    assert_int_equal(run_in_child(threshold_in_ms, output, sizeof output), 50);
    setenv("ROUSE_SLOW_THRESHOLD", "50", 1);
    assert_int_equal(run_in_child(threshold_in_ms, output, sizeof output), 10);
    assert_non_null(strstr(output, "such as 50ms"));
    unsetenv("ROUSE_SLOW_THRESHOLD");
}

static glob_t files;

static size_t count_files(void) {
    char pattern[96];
    globfree(&files);
    snprintf(pattern, sizeof pattern, "%s/*", folder);
    return glob(pattern, 0, NULL, &files) == 0 ? files.gl_pathc : 0;
}

static int make_folder(void **state) {
    (void)state;
    snprintf(folder, sizeof folder, "/tmp/rouse-recorder.XXXXXX");
    return !mkdtemp(folder) || setenv("ROUSE_RECORDER_DIR", folder, 1);
}

static int remove_folder(void **state) {
    (void)state;
    for (size_t i = count_files(); i-- > 0;)
        unlink(files.gl_pathv[i]);
    return unsetenv("ROUSE_RECORDER_DIR") || rmdir(folder);
}

static int exit_cleanly(void) {
    rouse_mark("leaving", 0);
    exit(count_files() != 1);
}

static int die_inside_a_job(void) {
    static gate closed;
    hold_worker(pool_of(1), &closed);
    return raise(SIGKILL);
}

TEST(a_file_is_left_only_by_a_crash_and_tells_the_last_moments) {
    assert_int_equal(run_in_child(exit_cleanly, output, sizeof output), 0);
    assert_int_equal(count_files(), 0);
    assert_int_equal(run_in_child(die_inside_a_job, output, sizeof output), 128 + SIGKILL);
    assert_int_equal(count_files(), 1);
    struct stat status;
    assert_true(stat(files.gl_pathv[0], &status) == 0 && (status.st_mode & 0777) == 0600);
    source *file;
    capture *cap;
    read_error error;
    const source_request request = {.parts = PARTS_ALL};
    assert_int_equal(source_open_file(&file, files.gl_pathv[0], &error), 0);
    assert_int_equal(source_capture(file, &request, &cap, &error), 0);
    assert_int_equal(cap->process.status, STATUS_EXITED);
    assert_int_equal(cap->frames.items[0].function, (uintptr_t)wait_at_gate);
    capture_free(cap);
    assert_int_equal(truncate(files.gl_pathv[0], 100000), 0);
    assert_int_equal(source_capture(file, &request, &cap, &error), -EBADMSG);
    assert_non_null(strstr(error.text, "truncated"));
    source_close(file);
}

TEST(leftovers_are_capped_and_other_files_are_left_alone) {
    char path[128];
    snprintf(path, sizeof path, "%s/rouse-1-notes.recorder", folder);
    close(open(path, O_CREAT | O_WRONLY | O_CLOEXEC, 0600));
    for (int i = 0; i < 12; i++)
        run_in_child(die_inside_a_job, output, sizeof output);
    assert_int_equal(count_files(), 8 + 1 + 1);
    assert_int_equal(access(path, F_OK), 0);
}

static void expect_one_complaint(int (*child)(void), int reason, const char *outcome) {
    int status = run_in_child(child, output, sizeof output);
    if (status == SKIPPED)
        skip();
    if (status != 0 || !strstr(output, "ROUSE_RECORDER_DIR") || !strstr(output, strerror(reason)) ||
        !strstr(output, outcome) || strcspn(output, "\n") + 1 != strlen(output))
        fail_msg("status %d: %s", status, output);
}

static bool mount_disk(unsigned long flags, const char *options) {
    return unshare(CLONE_NEWNS) == 0 && mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0 &&
           mount("small", folder, "tmpfs", flags, options) == 0;
}

static int work_without_the_folder(void) {
    setenv("ROUSE_RECORDER_DIR", "/nonexistent/folder", 1);
    return work_and_count(2) != 2;
}

static int work_on_a_read_only_disk(void) {
    return mount_disk(MS_RDONLY, "") ? work_and_count(2) != 2 : SKIPPED;
}

static int work_on_a_full_disk(void) {
    return mount_disk(0, "size=4k") ? work_and_count(2) != 2 || count_files() : SKIPPED;
}

static int work_under_a_file_size_limit(void) {
    CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){4096, 4096}) == 0);
    rouse_mark("starting", 0);
    return count_files() != 0;
}

TEST(an_unusable_folder_is_reported_and_memory_used) {
    expect_one_complaint(work_without_the_folder, ENOENT, "in memory");
    expect_one_complaint(work_under_a_file_size_limit, EFBIG, "in memory");
    expect_one_complaint(work_on_a_read_only_disk, EROFS, "in memory");
    expect_one_complaint(work_on_a_full_disk, ENOSPC, "in memory");
}

/* The disk has room for the tables and a few rings, and then fills. */
static int fill_the_disk(void) {
    if (!mount_disk(0, "size=5m"))
        return SKIPPED;
    unsigned seen = work_and_count(16);
    return seen == 0 || seen == 16 || region->lost_threads == 0;
}

TEST(a_full_disk_costs_slots_but_no_signal) {
    expect_one_complaint(fill_the_disk, ENOSPC, "unrecorded");
}

IN_CHILD(a_reused_descriptor_is_never_written_to) {
    char path[128];
    rouse_mark("starting", 0);
    snprintf(path, sizeof path, "%s/own", folder);
    int own = open(path, O_CREAT | O_RDWR | O_CLOEXEC, 0600);
    for (int fd = 3; fd < own; fd++)
        dup2(own, fd);
    work_and_count(4);
    struct stat status;
    return fstat(own, &status) != 0 || status.st_size != 0;
}

#define WITH_FOLDER(name) cmocka_unit_test_setup_teardown(name, make_folder, remove_folder)

int main(void) {
    setenv("ROUSE_LTTNG", "0", 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_can_be_switched_off),
        cmocka_unit_test(the_program_runs_where_memfd_create_is_refused),
        cmocka_unit_test(it_shrinks_to_fit_a_file_size_limit),
        cmocka_unit_test(it_stays_private_under_a_file_size_limit_of_zero),
        cmocka_unit_test(nobody_else_can_write_to_it_or_resize_it),
        cmocka_unit_test(a_source_may_be_older_than_the_recorder),
        cmocka_unit_test(a_forked_child_records_apart_from_its_parent),
        cmocka_unit_test(the_threshold_comes_from_the_environment),
        WITH_FOLDER(an_unusable_folder_is_reported_and_memory_used),
        WITH_FOLDER(a_file_is_left_only_by_a_crash_and_tells_the_last_moments),
        WITH_FOLDER(leftovers_are_capped_and_other_files_are_left_alone),
        WITH_FOLDER(a_full_disk_costs_slots_but_no_signal),
        WITH_FOLDER(a_reused_descriptor_is_never_written_to),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
