/* The .rouse format. */
#include "tests/support/harness.h"
#include "trace/read/saved.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define HEADER_SIZE 16
#define SECTION_HEADER_SIZE 16

typedef struct bytes {
    char *data;
    size_t size;
} bytes;

static capture *make_capture(size_t events) {
    capture *cap = capture_create();
    cap->process = (cap_process){.now = 5000000, .slow_ns = 1, .pid = 7, .name = "service"};
    capture_set_name(cap, 1, "an odd length");
    *CAPTURE_ADD(cap, threads, 1) = (cap_thread){.event_count = events, .worker = TRACE_NO_WORKER};
    for (size_t i = 0; i < events; i++)
        *CAPTURE_ADD(cap, events, 1) = (trace_event){.time = i, .b = ~i, .kind = EVENT_mark};
    return cap;
}

/* Frees the capture. */
static bytes save(capture *cap) {
    bytes saved;
    FILE *file = open_memstream(&saved.data, &saved.size);
    assert_int_equal(saved_write(cap, file), 0);
    fclose(file);
    capture_free(cap);
    return saved;
}

static int reopen(bytes saved, capture **cap, read_error *error) {
    FILE *file = fmemopen(saved.data, saved.size, "r");
    int status = saved_read(file, cap, error);
    fclose(file);
    return status;
}

static void assert_refused(bytes saved, int code, const char *words) {
    capture *cap = NULL;
    read_error error;
    assert_int_equal(reopen(saved, &cap, &error), code);
    assert_null(cap);
    if (!strstr(error.text, words))
        fail_msg("\"%s\" lacks \"%s\"", error.text, words);
}

TEST(a_capture_of_many_pieces_comes_back_the_same) {
    const size_t events = 100003;
    bytes first = save(make_capture(events));
    capture *cap;
    read_error error;
    assert_int_equal(reopen(first, &cap, &error), 0);
    assert_string_equal(capture_name(cap, 1), "an odd length");
    assert_int_equal(cap->events.count, events);
    assert_int_equal(cap->events.items[events - 1].b, ~(events - 1));
    bytes second = save(cap);
    assert_int_equal(second.size, first.size);
    assert_memory_equal(second.data, first.data, first.size);
    free(first.data);
    free(second.data);
}

TEST(every_truncation_is_called_one) {
    bytes saved = save(make_capture(3));
    for (size_t size = 1; size < saved.size; size++)
        assert_refused((bytes){saved.data, size}, -EBADMSG, "truncated");
    assert_refused((bytes){saved.data, saved.size + 1}, -EBADMSG, "after its end");
    free(saved.data);
}

TEST(every_changed_byte_is_noticed) {
    bytes saved = save(make_capture(3));
    for (size_t i = 0; i < saved.size; i++) {
        capture *cap;
        read_error error;
        saved.data[i] ^= (char)(1 << i % 8);
        if (reopen(saved, &cap, &error) == 0)
            fail_msg("byte %zu went unnoticed", i);
        saved.data[i] ^= (char)(1 << i % 8);
    }
    free(saved.data);
}

TEST(a_newer_format_says_so) {
    bytes saved = save(make_capture(0));
    saved.data[8] = SAVED_VERSION + 1;
    assert_refused(saved, -EPROTONOSUPPORT, "newer format");
    free(saved.data);
}

TEST(a_false_count_is_refused_without_the_memory_for_it) {
    bytes saved = save(make_capture(0));
    char *text_count = saved.data + HEADER_SIZE + SECTION_HEADER_SIZE + sizeof(cap_process) + 8;
    memcpy(text_count, &(uint64_t){SAVED_MAX_BYTES / 2}, 8);
    assert_refused(saved, -EBADMSG, "truncated");
    memcpy(text_count, &(uint64_t){UINT64_MAX}, 8);
    assert_refused(saved, -EFBIG, "limit of 8 GiB");
    free(saved.data);
}

TEST(a_whole_file_with_a_wrong_index_is_refused) {
    capture *cap = make_capture(3);
    cap->threads.items[0].event_count = 4;
    bytes saved = save(cap);
    assert_refused(saved, -EBADMSG, "damaged");
    free(saved.data);
}

TEST(a_failed_write_is_reported) {
    capture *cap = make_capture(3);
    FILE *full = fopen("/dev/full", "we");
    assert_int_equal(saved_write(cap, full), -ENOSPC);
    fclose(full);
    capture_free(cap);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_capture_of_many_pieces_comes_back_the_same),
        cmocka_unit_test(every_truncation_is_called_one),
        cmocka_unit_test(every_changed_byte_is_noticed),
        cmocka_unit_test(a_newer_format_says_so),
        cmocka_unit_test(a_false_count_is_refused_without_the_memory_for_it),
        cmocka_unit_test(a_whole_file_with_a_wrong_index_is_refused),
        cmocka_unit_test(a_failed_write_is_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
