/* Naming this program's own functions. tests/cli/binaries.sh has the binaries that moved. */
#include "tests/support/harness.h"
#include "trace/read/source.h"
#include "trace/read/symbols.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static volatile int sink;

static inline __attribute__((always_inline)) void inlined_helper(void) {
    sink = 1;
    sink = 2;
}

static const unsigned starts_at = __LINE__ + 1;
static int starts_with_inlined_code(void *arg) {
    inlined_helper();
    return arg != NULL;
}

/* A capture of this process in which a task runs each of the functions. */
static capture *capture_with(const uintptr_t *functions, size_t count) {
    source *self;
    capture *cap;
    read_error error;
    assert_int_equal(rouse_install(rouse_pool_global(), do_nothing, NULL), 0);
    assert_int_equal(source_open_self(&self, &error), 0);
    assert_int_equal(source_capture(self, &(source_request){.parts = PARTS_STATE}, &cap, &error),
                     0);
    source_close(self);
    for (size_t i = 0; i < count; i++)
        CAPTURE_ADD(cap, tasks, 1)->function = functions[i];
    return cap;
}

static const uintptr_t own[] = {(uintptr_t)starts_with_inlined_code};

static const cap_symbol *resolve_own(capture *cap) {
    symbols *cache = symbols_create(NULL);
    symbols_resolve(cache, cap);
    symbols_free(cache);
    return capture_symbol(cap, own[0]);
}

TEST(a_static_function_gets_a_line_of_its_own_source) {
    capture *cap = capture_with(own, 1);
    const cap_symbol *symbol = resolve_own(cap);
    assert_non_null(symbol);
    assert_string_equal(capture_text(cap, symbol->function), "starts_with_inlined_code");
    assert_string_equal(basename(capture_text(cap, symbol->file)), "test_symbols.c");
    assert_in_range(symbol->line, starts_at, starts_at + 1);
    capture_free(cap);
}

TEST(a_file_of_another_build_gives_no_name) {
    capture *cap = capture_with(own, 1);
    CAP_EACH(module, cap->modules)
        module->build_id[0] ^= 1;
    assert_null(resolve_own(cap));
    capture_free(cap);
}

TEST(without_a_build_id_only_the_live_mapping_is_trusted) {
    for (int alive = 0; alive < 2; alive++) {
        capture *cap = capture_with(own, 1);
        cap->process.status = alive ? STATUS_RUNNING : STATUS_EXITED;
        CAP_EACH(module, cap->modules)
            module->build_id_size = 0;
        assert_int_equal(resolve_own(cap) != NULL, alive);
        capture_free(cap);
    }
}

TEST(an_address_that_two_modules_held_in_turn_gets_no_name) {
    capture *cap = capture_with(own, 1);
    *CAPTURE_ADD(cap, modules, 1) = (cap_module){.start = own[0], .end = own[0] + 1};
    assert_null(resolve_own(cap));
    capture_free(cap);
}

static int count_descriptors(void) {
    int count = 0;
    DIR *list = opendir("/proc/self/fd");
    while (readdir(list))
        count++;
    closedir(list);
    return count;
}

TEST(a_cache_serves_later_captures_once_each_and_leaks_no_descriptor) {
    const uintptr_t functions[] = {own[0], (uintptr_t)getpid, 1, (uintptr_t)&sink, own[0]};
    symbols *cache = symbols_create(NULL);
    capture_free(capture_with(NULL, 0));
    int before = count_descriptors();
    for (int round = 0; round < 3; round++) {
        capture *cap = capture_with(functions, sizeof functions / sizeof *functions);
        if (round) /* so that the names can only come from the cache */
            cap->process.status = STATUS_EXITED;
        CAP_EACH(module, cap->modules)
            module->path = 0;
        symbols_resolve(cache, cap);
        size_t count = cap->symbols.count;
        symbols_resolve(cache, cap);
        assert_int_equal(cap->symbols.count, count);
        assert_non_null(capture_symbol(cap, own[0]));
        assert_non_null(capture_symbol(cap, (uintptr_t)getpid));
        assert_null(capture_symbol(cap, 1));
        assert_null(capture_symbol(cap, (uintptr_t)&sink));
        capture_free(cap);
    }
    symbols_free(cache);
    assert_int_equal(count_descriptors(), before);
}

int main(void) {
    setenv("ROUSE_LTTNG", "0", 1); /* its threads open descriptors of their own */
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_static_function_gets_a_line_of_its_own_source),
        cmocka_unit_test(a_file_of_another_build_gives_no_name),
        cmocka_unit_test(without_a_build_id_only_the_live_mapping_is_trusted),
        cmocka_unit_test(an_address_that_two_modules_held_in_turn_gets_no_name),
        cmocka_unit_test(a_cache_serves_later_captures_once_each_and_leaks_no_descriptor),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
