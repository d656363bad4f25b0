/* rouse save and rouse export */
#include "trace/read/saved.h"
#include "trace/read/stacks.h"
#include "web/cli/commands.h"
#include "web/cli/output.h"
#include "web/cli/subject.h"
#include "web/cli/terminal.h"
#include "web/server/export.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static int write_one(const options *given, output_writer *writer, const subject *each,
                     size_t count) {
    const char *mark = strstr(given->output, "%p");
    if (!mark && count > 1)
        return complain("there are %zu processes; put %%p in the file's name, as in -o out-%%p%s",
                        count, each->live ? "" : ", or choose one with --pid");
    if (!mark)
        return output_write(given->output, writer, each->cap);
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%.*s%u%s", (int)(mark - given->output), given->output,
                 each->cap->process.pid, mark + 2) >= (int)sizeof path)
        return complain("cannot write %s: %s", given->output, strerror(ENAMETOOLONG));
    return output_write(path, writer, each->cap);
}

static void take_stacks(subject *process) {
    capture *cap = process->cap;
    read_error error;
    CAP_EACH(thread, cap->threads) {
        if (thread->exited || capture_thread(cap, thread->tid) != thread)
            continue;
        if (stacks_take(process->names, cap, thread, &error) == -EPERM) {
            note("saving no stacks: %s", error.text);
            break;
        }
    }
    symbols_resolve(process->names, cap);
}

static int save_one(const options *given, subject *each, size_t index, size_t count) {
    (void)index;
    if (each->live)
        take_stacks(each);
    return write_one(given, saved_write, each, count);
}

int command_save(const options *given) {
    if (strcmp(given->output, "-") == 0 && isatty(STDOUT_FILENO))
        return complain("a capture is binary, and standard output is a terminal; name a file");
    return subjects_visit(given, PARTS_ALL, save_one);
}

static int export_one(const options *given, subject *each, size_t index, size_t count) {
    (void)index;
    return write_one(given, export_write, each, count);
}

int command_export(const options *given) {
    return subjects_visit(given, PARTS_ALL, export_one);
}
