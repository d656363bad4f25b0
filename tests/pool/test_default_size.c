/* The default size, against mock /proc and /sys trees. */
#include "tests/support/harness.h"

#include "runtime/base/cpus.h"

#include <ftw.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define MOCK_CPUS 16

/* So that the quotas below matter on a machine of any size. */
int sched_getaffinity(UNUSED pid_t pid, size_t size, cpu_set_t *set) {
    CPU_ZERO_S(size, set);
    for (size_t cpu = 0; cpu < MOCK_CPUS; cpu++)
        CPU_SET_S(cpu * 3, size, set);
    return 0;
}

static int remove_entry(const char *path, UNUSED const struct stat *status, UNUSED int type,
                        UNUSED struct FTW *walk) {
    return remove(path);
}

/* `files` alternates paths and contents. */
static unsigned cpus_given(const char *const *files) {
    char root[] = "/tmp/rouse-cgroup-XXXXXX", path[256];
    assert_non_null(mkdtemp(root));
    for (; *files; files += 2) {
        snprintf(path, sizeof path, "%s/%s", root, files[0]);
        for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
            *slash = '\0';
            mkdir(path, 0700);
        }
        FILE *file = fopen(path, "we");
        fputs(files[1], file);
        fclose(file);
    }
    unsigned cpus = cpus_available(root);
    nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    return cpus;
}
#define CPUS(...) cpus_given((const char *[]){__VA_ARGS__, NULL})

static unsigned version_2(const char *parent, const char *own) {
    const char *mounts =
        "24 1 0:21 / /proc rw - proc proc rw\n"
        "30 24 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw,nsdelegate\n";
    return CPUS("proc/self/cgroup", "0::/app/web\n", "proc/self/mountinfo", mounts,
                "sys/fs/cgroup/app/cpu.max", parent, "sys/fs/cgroup/app/web/cpu.max", own);
}

TEST(version_2_takes_the_lowest_level_and_rounds_up) {
    assert_int_equal(version_2("max 100000\n", "max 100000\n"), MOCK_CPUS);
    assert_int_equal(version_2("max 100000\n", "400000 100000\n"), 4);
    assert_int_equal(version_2("300000 100000\n", "400000 100000\n"), 3);
    assert_int_equal(version_2("max 100000\n", "125000 50000\n"), 3);
    assert_int_equal(version_2("max 100000\n", "1000 100000"), 1);
    assert_int_equal(version_2("max 100000\n", "6400000 100000\n"), MOCK_CPUS);
}

TEST(a_malformed_quota_is_no_quota) {
    static const char *const bad[] = {"",       "lots\n",           "200000\n", "200000 0\n",
                                      "-5 3\n", "200000 100000x\n", "2e5 1e5\n"};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        assert_int_equal(version_2("500000 100000\n", bad[i]), 5);
    assert_int_equal(CPUS("proc/self/cgroup", "junk\n0:\n0::/\n", "proc/self/mountinfo",
                          "\n - cgroup2 \n1 2 - cgroup \n"),
                     MOCK_CPUS);
    assert_int_equal(CPUS("other", ""), MOCK_CPUS);
}

static unsigned version_1(const char *subtree, const char *folder, const char *quota) {
    char mounts[256], quota_path[128], period_path[128];
    snprintf(mounts, sizeof mounts,
             "31 24 0:27 / /sys/fs/cgroup/cpuset rw - cgroup cgroup rw,cpuset\n"
             "32 24 0:28 %s /sys/fs/cgroup/cpu rw - cgroup cgroup rw,cpu,cpuacct\n",
             subtree);
    snprintf(quota_path, sizeof quota_path, "sys/fs/cgroup/%s/cpu.cfs_quota_us", folder);
    snprintf(period_path, sizeof period_path, "sys/fs/cgroup/%s/cpu.cfs_period_us", folder);
    return CPUS("proc/self/cgroup", "4:cpuset:/pod/box\n3:cpuacct,cpu:/pod/box\n",
                "proc/self/mountinfo", mounts, quota_path, quota, period_path, "100000\n");
}

TEST(version_1_works_on_a_host_and_in_a_container) {
    assert_int_equal(version_1("/", "cpu/pod/box", "150000\n"), 2);
    assert_int_equal(version_1("/", "cpu/pod", "700000\n"), 7);
    assert_int_equal(version_1("/", "cpu/pod/box", "-1\n"), MOCK_CPUS);
    assert_int_equal(version_1("/", "cpuset/pod/box", "100000\n"), MOCK_CPUS);
    assert_int_equal(version_1("/pod/box", "cpu", "250000\n"), 3);
    assert_int_equal(version_1("/pod/bo", "cpu", "250000\n"), MOCK_CPUS);
}

TEST(a_pool_takes_that_size) {
    unsetenv("ROUSE_THREADS");
    rouse_pool *pool = pool_of(0);
    assert_int_equal(rouse_pool_threads(pool), cpus_available(""));
    rouse_pool_destroy(pool);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(version_2_takes_the_lowest_level_and_rounds_up),
        cmocka_unit_test(a_malformed_quota_is_no_quota),
        cmocka_unit_test(version_1_works_on_a_host_and_in_a_container),
        cmocka_unit_test(a_pool_takes_that_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
