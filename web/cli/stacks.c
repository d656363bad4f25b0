/* rouse stacks */
#include "trace/read/stacks.h"
#include "trace/diagnose/diagnose.h"
#include "web/cli/commands.h"
#include "web/cli/subject.h"
#include "web/cli/terminal.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

static void say_thread(const capture *cap, const cap_thread *thread) {
    const cap_pool *pool = capture_pool(cap, thread->pool);
    uint32_t tid = thread->outer_tid ? thread->outer_tid : thread->tid;
    char age[DURATION_SIZE];
    putchar('\n');
    if (pool)
        say(STYLE_BOLD, 0, "Thread %u, worker %u of pool \"%s\", %s for %s", tid, thread->worker,
            pool->name, trace_phase_name(thread->phase),
            duration_text(cap->process.now - thread->phase_since, age));
    else
        say(STYLE_BOLD, 0, "Thread %u \"%s\"", tid, thread->name);
}

/* What holds up a worker is often a thread that has never called rouse. */
static cap_thread identify(const capture *cap, pid_t tid) {
    CAP_EACH(known, cap->threads)
        if (known->outer_tid == (uint32_t)tid && !known->exited && capture_thread(cap, known->tid))
            return *capture_thread(cap, known->tid);
    cap_thread other = {.tid = (uint32_t)tid, .outer_tid = (uint32_t)tid};
    char path[64];
    snprintf(path, sizeof path, "/proc/%u/task/%d/comm", cap->process.pid, tid);
    FILE *comm = fopen(path, "re");
    if (comm && fgets(other.name, sizeof other.name, comm))
        other.name[strcspn(other.name, "\n")] = '\0';
    if (comm)
        fclose(comm);
    return other;
}

static int say_live_stack(subject *process, pid_t tid) {
    capture *cap = process->cap;
    cap_thread thread = identify(cap, tid);
    read_error error;
    cap->stacks.count = 0;
    int status = stacks_take(process->names, cap, &thread, &error);
    if (status == -EPERM || status == -ENOMEM)
        return complain("%s", error.text);
    if (status == -ESRCH)
        return 0;
    symbols_resolve(process->names, cap);
    say_thread(cap, &thread);
    if (status)
        say(STYLE_DIM, 2, "%s", error.text);
    say_stack(cap, thread.tid, 2);
    return 0;
}

static int say_live_stacks(subject *process) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%u/task", process->cap->process.pid);
    DIR *threads = opendir(path);
    if (!threads)
        return complain("process %u has exited", process->cap->process.pid);
    int status = 0;
    pid_t tid;
    for (struct dirent *entry; !status && (entry = readdir(threads));)
        if (pid_parse(entry->d_name, &tid))
            status = say_live_stack(process, tid);
    closedir(threads);
    return status;
}

static void say_saved_stacks(const capture *cap) {
    CAP_EACH(thread, cap->threads) {
        if (thread->exited || capture_thread(cap, thread->tid) != thread)
            continue;
        say_thread(cap, thread);
        if (!say_stack(cap, thread->tid, 2))
            say(STYLE_DIM, 2, "its stack was not saved");
    }
}

static int say_stacks(const options *given, subject *process, size_t index, size_t count) {
    (void)count;
    if (!process->live && !process->cap->stacks.count)
        return complain("%s holds no stacks; only a live process has them, and what `rouse save` "
                        "wrote of one",
                        given->source);
    if (index)
        putchar('\n');
    say_process(process->cap, process->live);
    if (process->live)
        return say_live_stacks(process);
    say_saved_stacks(process->cap);
    return 0;
}

int command_stacks(const options *given) {
    return subjects_visit(given, PARTS_STATE, say_stacks);
}
