/* A task holds a mutex while it joins another task, which wants that mutex. */
#include "stage.h"

static rouse_mutex *journal_lock;

static int write_journal(void *unused) {
    (void)unused;
    arrive();
    return rouse_mutex_lock(journal_lock, ROUSE_FOREVER);
}

static int commit_order(void *unused) {
    rouse_task *writer;
    must(rouse_mutex_lock(journal_lock, ROUSE_FOREVER));
    must(rouse_task_spawn_named(NULL, &writer, "journal", write_journal, unused));
    return rouse_task_join(writer, ROUSE_FOREVER, NULL);
}

static void play(void) {
    must(rouse_mutex_create(&journal_lock));
    run_on_culprit(as_task, commit_order);
    rouse_sleep(stage.hold);
}

const scenario task_deadlock = {.name = "task-deadlock",
                                .about = "a task joins a task that wants its mutex",
                                .kind = "deadlock",
                                .cause = "blocked_job",
                                .function = "write_journal",
                                .play = play,
                                .lasts = true};
