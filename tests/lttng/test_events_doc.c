/* docs/events.md must hold the tables that the catalogue gives. Run with --print to get them. */
#include "trace/events.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define LEVEL_ALERT "WARNING"
#define LEVEL_COARSE "INFO"
#define LEVEL_FINE "DEBUG_FUNCTION"
#define LEVEL_STEP "DEBUG_LINE"
#define LEVEL_FOLD "recorder only"

#define FIELD(slot, type, name) " `" #name "`"
#define EVENT_ROW(name, level, fields, text) \
    "| `" #name "` | " LEVEL_##level " |" fields " | " text " |\n"
static const char events[] = "| Event | Log level | Fields | Says |\n"
                             "|---|---|---|---|\n" TRACE_EVENTS(EVENT_ROW, FIELD, FIELD) "\n";

#define LABEL(constant, label) " `" #label "`"
#define NO_ROW(slot, type, name)
#define ENUM_ROW(slot, labels, name) "| `" #name "` |" TRACE_ENUM_##labels(LABEL) " |\n",
#define ENUM_ROWS(name, level, fields, text) fields
static const char *const enum_rows[] = {TRACE_EVENTS(ENUM_ROWS, NO_ROW, ENUM_ROW)};

static char *tables(int which) {
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    fputs(which ? "| Field | Values |\n|---|---|\n" : events, out);
    for (size_t i = 0; which && i < sizeof enum_rows / sizeof *enum_rows; i++) {
        fflush(out);
        if (!strstr(text, enum_rows[i]))
            fputs(enum_rows[i], out);
    }
    fclose(out);
    return text;
}

static void the_page_matches_the_catalogue(void **state) {
    (void)state;
    char *page = NULL;
    size_t room = 0;
    FILE *file = fopen(ROUSE_SOURCE_DIR "/docs/events.md", "re");
    assert_non_null(file);
    assert_true(getdelim(&page, &room, '\0', file) > 0);
    fclose(file);
    for (int which = 0; which < 2; which++) {
        char *table = tables(which);
        if (!strstr(page, table))
            fail_msg("docs/events.md is stale; paste in what this program prints with --print");
        free(table);
    }
    free(page);
}

int main(int argc, char **argv) {
    if (argc > 1 && strcmp(argv[1], "--print") == 0) {
        for (int which = 0; which < 2; which++) {
            char *table = tables(which);
            fputs(table, stdout);
            free(table);
        }
        return 0;
    }
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_page_matches_the_catalogue)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
