#include "settings.h"

#include "protocol.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SPACE " \t\r\n"
#define LARGEST_VALUE 1000000000

_Thread_local settings *current_settings;

static void release(settings *shared) {
    if (shared && --shared->references == 0)
        free(shared);
}

static text next_word(const char **at) {
    *at += strspn(*at, SPACE "=");
    text word = {*at, strcspn(*at, SPACE "=#")};
    *at += word.size;
    return word;
}

/* Returns what is wrong with the line, or NULL. */
static const char *apply_line(settings *fresh, const char *line) {
    text name = next_word(&line), value = next_word(&line);
    long long *field = text_is(name, "max-keys")            ? &fresh->max_keys
                       : text_is(name, "max-request-bytes") ? &fresh->max_request_bytes
                       : text_is(name, "idle-seconds")      ? &fresh->idle_seconds
                                                            : NULL;
    if (!field)
        return name.size ? "the settings are max-keys, max-request-bytes and idle-seconds" : NULL;
    if (!text_to_number(value, field) || *field < 1 || *field > LARGEST_VALUE ||
        next_word(&line).size)
        return "the value must be one number from 1 to 1000000000";
    return NULL;
}

static bool read_file(settings *fresh, const char *path) {
    FILE *file = fopen(path, "re");
    const char *wrong = NULL;
    char line[1024];
    int number = 0;
    for (; file && !wrong && fgets(line, sizeof line, file); number++)
        wrong = apply_line(fresh, line);
    bool unreadable = !file || ferror(file);
    if (unreadable)
        perror(path);
    else if (wrong)
        fprintf(stderr, "%s:%d: %s\n", path, number, wrong);
    if (file)
        fclose(file);
    return !unreadable && !wrong;
}

static int adopt(void *arg, unsigned index, unsigned threads) {
    (void)index, (void)threads;
    settings *fresh = arg;
    fresh->references++;
    release(current_settings);
    current_settings = fresh;
    return 0;
}

bool settings_load(rouse_pool *pool, const char *path) {
    static unsigned generation;
    settings *fresh = malloc(sizeof *fresh);
    if (!fresh) {
        perror("settings");
        return false;
    }
    *fresh = (settings){.references = 1,
                        .generation = generation + 1,
                        .max_keys = 1000000,
                        .max_request_bytes = 1 << 20,
                        .idle_seconds = 300};
    bool loaded = !path || read_file(fresh, path);
    if (loaded && rouse_broadcast(pool, adopt, fresh, NULL) != 0) {
        fprintf(stderr, "settings: %s\n", rouse_last_error());
        loaded = false;
    }
    generation += loaded;
    release(fresh);
    return loaded;
}

void settings_drop(void *unused, unsigned index) {
    (void)unused, (void)index;
    release(current_settings);
}
