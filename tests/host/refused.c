/* The service carries on when a seccomp filter refuses a system call: from the start, as in a
 * container, or once the pool is running, as in a program that sandboxes itself. */
#include "tests/host/service.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

static unsigned refused_call;
static int refusal;

static void install_filter(void) {
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, refused_call, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | refusal),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {.len = sizeof steps / sizeof *steps, .filter = steps};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &filter) != 0 ||
        syscall(refused_call, 0, 0, 0, 0, 0, 0) != -1 || errno != refusal) {
        perror("the filter did not take");
        exit(1);
    }
}

static void run_refusing(unsigned call, int error, bool late) {
    refused_call = call;
    refusal = error;
    fflush(NULL);
    pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        if (!late)
            install_filter();
        service_run(late ? install_filter : NULL);
        exit(0);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

static void carries_on_without(unsigned call) {
    run_refusing(call, ENOSYS, false);
    run_refusing(call, EPERM, false);
    run_refusing(call, EPERM, true);
}

static void without_memfd_create(void **state) {
    (void)state;
    carries_on_without(SYS_memfd_create);
}

static void without_membarrier(void **state) {
    (void)state;
    carries_on_without(SYS_membarrier);
}

static void without_pidfd_open(void **state) {
    (void)state;
    carries_on_without(SYS_pidfd_open);
}

static void without_epoll_pwait2(void **state) {
    (void)state;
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
