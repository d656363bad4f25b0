/* A host that knows nothing of rouse loads, uses and unloads a plugin that is built on it. */
#include "tests/host/service.h"

#include <dirent.h>
#include <dlfcn.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

static const char *plugin_path;

/* This thread outlives the dlclose, so its exit runs whatever destructors rouse gave it. */
static void *use_plugin(void *arg) {
    (void)arg;
    void *plugin = dlopen(plugin_path, RTLD_NOW | RTLD_LOCAL);
    __typeof__(service_run) *run = plugin ? dlsym(plugin, "service_run") : NULL;
    if (!run) {
        fprintf(stderr, "%s\n", dlerror());
        return "no plugin";
    }
    run(NULL);
    return dlclose(plugin) == 0 ? NULL : "not closed";
}

static void load_and_unload(void) {
    pthread_t thread;
    void *failure;
    assert_int_equal(pthread_create(&thread, NULL, use_plugin, NULL), 0);
    assert_int_equal(pthread_join(thread, &failure), 0);
    assert_null(failure);
}

static unsigned count_descriptors(void) {
    unsigned count = 0;
    DIR *folder = opendir("/proc/self/fd");
    assert_non_null(folder);
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

static void reloading_costs_no_descriptors(void **state) {
    (void)state;
    load_and_unload();
    /* LTTng's threads open and close a few while they look for a daemon. */
    unsigned most = count_descriptors() + 6;
    for (int i = 0; i < 10; i++)
        load_and_unload();
    assert_in_range(count_descriptors(), 0, most);
}

static void fork_handlers_survive_unloading(void **state) {
    (void)state;
    load_and_unload();
    pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0)
        _exit(0);
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

int main(int argc, char **argv) {
    plugin_path = argv[argc - 1];
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reloading_costs_no_descriptors),
        cmocka_unit_test(fork_handlers_survive_unloading),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
