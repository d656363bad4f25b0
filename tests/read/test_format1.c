/* Format 1 stays what it is, and a file that was saved in it keeps opening. */
#include "tests/read/format1.h"
#include "tests/support/harness.h"
#include "trace/diagnose/diagnose.h"
#include "trace/read/saved.h"

#include <stdlib.h>
#include <string.h>

#define SAMPLE ROUSE_SOURCE_DIR "/tests/read/format1.rouse"
#define REMEDY ": saved captures would change. Raise SAVED_VERSION, and keep reading format 1"

static void assert_same(const char *what, size_t now, size_t frozen) {
    if (now != frozen)
        fail_msg("%s is %zu, not %zu" REMEDY, what, now, frozen);
}

TEST(no_field_has_moved) {
#define CHECK_FIELD(name, offset) \
    assert_same("the offset of " #name, offsetof(checked, name), offset);
#define CHECK_STRUCT(type, size, fields)                       \
    {                                                          \
        typedef type checked;                                  \
        assert_same("the size of " #type, sizeof(type), size); \
        fields                                                 \
    }
    FORMAT1_STRUCTS(CHECK_STRUCT, CHECK_FIELD)
}

static void assert_same_list(const char *what, const char *now, const char *frozen) {
    if (strcmp(now, frozen) != 0)
        fail_msg("the %s are now \"%s\"" REMEDY, what, now);
}

TEST(no_table_event_or_enum_is_renumbered) {
#define TABLE_NAME(type, table) #table " "
#define FIELD_NAME(slot, type, name) #slot "=" #name " "
#define EVENT_NAME(name, level, fields, text) #name ": " fields
#define LABEL(constant, label) #label " "
#define ENUM_NAME(name) #name ": " TRACE_ENUM_##name(LABEL)
    assert_same_list("tables", CAPTURE_TABLES(TABLE_NAME), FORMAT1_TABLES);
    assert_same_list("events", TRACE_EVENTS(EVENT_NAME, FIELD_NAME, FIELD_NAME), FORMAT1_EVENTS);
    assert_same_list("enums", TRACE_ENUMS(ENUM_NAME), FORMAT1_ENUMS);
}

static capture *open_sample(void) {
    capture *cap = NULL;
    read_error error;
    FILE *file = fopen(SAMPLE, "re");
    assert_non_null(file);
    if (saved_read(file, &cap, &error) != 0)
        fail_msg("%s", error.text);
    fclose(file);
    return cap;
}

/* The sample is tests/cli/patient after one stall that ended, and during a second. */
TEST(the_sample_opens_whole) {
    capture *cap = open_sample();
    assert_string_equal(cap->process.name, "patient");
    assert_string_equal(cap->process.host, "example");
    assert_int_equal(cap->process.status, STATUS_RUNNING);
    assert_string_equal(capture_name(cap, 1), "checkpoint");
    assert_string_equal(cap->pools.items[0].name, "cache");
    assert_int_equal(cap->pools.items[0].threads, 4);
    assert_int_equal(cap->text.count, 2072);
    assert_int_equal(cap->names.count, 2);
    assert_int_equal(cap->pools.count, 1);
    assert_int_equal(cap->threads.count, 7);
    assert_int_equal(cap->frames.count, 2);
    assert_int_equal(cap->events.count, 153);
    assert_int_equal(cap->gaps.count, 0);
    assert_int_equal(cap->tasks.count, 0);
    assert_int_equal(cap->mutexes.count, 0);
    assert_int_equal(cap->broadcasts.count, 5);
    assert_int_equal(cap->shares.count, 20);
    assert_int_equal(cap->delays.count, 3);
    assert_int_equal(cap->samples.count, 2);
    assert_int_equal(cap->modules.count, 5);
    assert_int_equal(cap->symbols.count, 2);
    assert_int_equal(cap->stacks.count, 47);
    capture_free(cap);
}

TEST(the_sample_still_tells_its_story) {
    capture *cap = open_sample();
    diagnosis found;
    char label[CAP_LABEL_SIZE];
    assert_int_equal(diagnose(cap, NULL, &found), 0);
    assert_true(found.findings.count > 0);
    const finding *hang = found.findings.items;
    assert_true(hang->open);
    assert_int_equal(hang->kind, FINDING_SLOW_BROADCAST);
    assert_int_equal(hang->cause, CAUSE_BLOCKED_JOB);
    assert_string_equal(capture_function(cap, hang->function, label), "compact_segment");
    bool in_stack = false;
    CAP_EACH(frame, cap->stacks)
        in_stack |= frame->tid == hang->tid && frame->line &&
                    strcmp(capture_text(cap, frame->function), "compact_segment") == 0;
    assert_true(in_stack);
    diagnosis_free(&found);
    capture_free(cap);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_field_has_moved),
        cmocka_unit_test(no_table_event_or_enum_is_renumbered),
        cmocka_unit_test(the_sample_opens_whole),
        cmocka_unit_test(the_sample_still_tells_its_story),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
