#include "web/cli/terminal.h"

#include "web/server/report.h"
#include "web/server/text.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#define MIN_WIDTH 40
#define MAX_WIDTH 110

__attribute__((format(printf, 1, 0))) static char *format_clean(const char *format, va_list args) {
    char *raw;
    if (vasprintf(&raw, format, args) < 0)
        return NULL;
    char *clean = text_clean(raw);
    free(raw);
    return clean;
}

static bool wants_colour(void) {
    const char *refused = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");
    return isatty(STDOUT_FILENO) && !(refused && *refused) &&
           !(terminal && strcmp(terminal, "dumb") == 0);
}

/* Breaks at spaces only, so that a path or a symbol can still be copied whole. */
static void put_wrapped(const char *text, int indent) {
    struct winsize window;
    size_t width = SIZE_MAX;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col >= MIN_WIDTH)
        width = (size_t)((window.ws_col < MAX_WIDTH ? window.ws_col : MAX_WIDTH) - indent);
    int hang = strncmp(text, "- ", 2) == 0 ? 2 : 0;
    printf("%*s", indent, "");
    for (size_t room = width; strlen(text) > room; room = width - (size_t)hang) {
        const char *space = memrchr(text, ' ', room);
        if (!space && !(space = strchr(text, ' ')))
            break;
        printf("%.*s\n%*s", (int)(space - text), text, indent + hang, "");
        text = space + 1;
    }
    fputs(text, stdout);
}

void say(style look, int indent, const char *format, ...) {
    static const char *const codes[] = {[STYLE_BOLD] = "1",
                                        [STYLE_DIM] = "2",
                                        [STYLE_GOOD] = "32",
                                        [STYLE_PAST] = "1;33",
                                        [STYLE_OPEN] = "1;31"};
    va_list args;
    va_start(args, format);
    char *line = format_clean(format, args);
    va_end(args);
    bool coloured = look != STYLE_PLAIN && wants_colour();
    if (coloured)
        printf("\033[%sm", codes[look]);
    put_wrapped(line ? line : "(out of memory)", indent);
    puts(coloured ? "\033[0m" : "");
    free(line);
}

__attribute__((format(printf, 1, 0))) static void tell(const char *format, va_list args) {
    char *line = format_clean(format, args);
    fflush(stdout);
    fprintf(stderr, "rouse: %s\n", line ? line : "out of memory");
    free(line);
}

void note(const char *format, ...) {
    va_list args;
    va_start(args, format);
    tell(format, args);
    va_end(args);
}

int complain(const char *format, ...) {
    va_list args;
    va_start(args, format);
    tell(format, args);
    va_end(args);
    return EXIT_ERROR;
}

int print_json(cJSON *report) {
    int status = json_write(report, stdout);
    return status ? complain("cannot write to standard output: %s", strerror(-status)) : 0;
}

const char *plural(uint64_t count) {
    return count == 1 ? "" : "s";
}

void say_process(const capture *cap, bool live) {
    const cap_process *process = &cap->process;
    const char *name = process->name[0] ? process->name : "process";
    if (live) {
        say(STYLE_BOLD, 0, "%s (pid %u), %s", name, process->pid, cap_status_name(process->status));
        return;
    }
    char when[64] = "";
    struct tm local;
    time_t seconds = (process->now + process->wall_offset) / 1000000000;
    if (localtime_r(&seconds, &local))
        strftime(when, sizeof when, "%F %T %Z", &local);
    say(STYLE_BOLD, 0, "%s (pid %u%s%s), %s %s", name, process->pid, process->host[0] ? " on " : "",
        process->host, process->status == STATUS_EXITED ? "exited; last seen" : "as of", when);
}

size_t say_stack(const capture *cap, uint32_t tid, int indent) {
    size_t depth = 0;
    CAP_EACH(frame, cap->stacks) {
        if (frame->tid != tid)
            continue;
        char label[CAP_LABEL_SIZE];
        const char *function = frame->function ? capture_text(cap, frame->function)
                                               : capture_function(cap, frame->address, label);
        if (frame->file)
            say(STYLE_PLAIN, indent, "#%-2zu %s (%s:%u)", depth, function,
                basename(capture_text(cap, frame->file)), frame->line);
        else
            say(STYLE_PLAIN, indent, "#%-2zu %s", depth, function);
        depth++;
    }
    return depth;
}
