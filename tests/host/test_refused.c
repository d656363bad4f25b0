/* The service carries on when a seccomp filter refuses a system call: from the start, as in a
 * container, or once the pool is running, as in a program that sandboxes itself. */
#include "tests/host/service.h"
#include "tests/support/harness.h"

#include <sys/syscall.h>
#include <unistd.h>

static int refused_call;

static void refuse(void) {
    CHECK(refuse_syscall(refused_call));
    CHECK(syscall(refused_call, 0, 0, 0, 0, 0, 0) == -1 && errno == EPERM);
}

static int refuse_first(void) {
    refuse();
    service_run(NULL);
    return 0;
}

static int refuse_later(void) {
    service_run(refuse);
    return 0;
}

static void assert_quiet_success(int (*run)(void)) {
    char output[4096];
    int status = run_in_child(run, output, sizeof output);
    assert_string_equal(output, "");
    assert_int_equal(status, 0);
}

static void carries_on_without(int call) {
    refused_call = call;
    assert_quiet_success(refuse_first);
    assert_quiet_success(refuse_later);
}

TEST(without_memfd_create) {
    carries_on_without(SYS_memfd_create);
}

TEST(without_membarrier) {
    carries_on_without(SYS_membarrier);
}

TEST(without_pidfd_open) {
    carries_on_without(SYS_pidfd_open);
}

TEST(without_epoll_pwait2) {
    carries_on_without(SYS_epoll_pwait2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(without_memfd_create),
        cmocka_unit_test(without_membarrier),
        cmocka_unit_test(without_pidfd_open),
        cmocka_unit_test(without_epoll_pwait2),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
