#include "tests/support/actors.h"

#include "runtime/task/task.h"

#include <stdio.h>

long number_in_file(const char *path, const char *label) {
    char line[256];
    long number = -1;
    FILE *file = fopen(path, "re");
    CHECK(file);
    while (number < 0 && fgets(line, sizeof line, file)) {
        if (strncmp(line, label, strlen(label)) == 0)
            number = strtol(line + strlen(label), NULL, 10);
    }
    (void)fclose(file);
    return number;
}

rouse_pool_config service_config(unsigned threads) {
    rouse_pool_config config = ROUSE_POOL_CONFIG_INIT;
    config.threads = threads;
    config.use_current_thread = threads == CURRENT_THREAD;
    config.enable_io = true;
    config.enable_time = true;
    return config;
}

rouse_pool *service_pool(unsigned threads) {
    return pool_with(service_config(threads));
}

rouse_pool *paused_pool(void) {
    rouse_pool_config config = service_config(CURRENT_THREAD);
    config.start_paused = true;
    return pool_with(config);
}

void run_and_destroy(rouse_pool *pool, rouse_fn fn, void *arg) {
    CHECK_OK(rouse_block_on(pool, fn, arg));
    CHECK_OK(rouse_pool_destroy(pool));
}

rouse_task *spawned(rouse_fn fn, void *arg) {
    rouse_task *task;
    CHECK_OK(rouse_task_spawn(NULL, &task, fn, arg));
    return task;
}

int joined(rouse_task *task) {
    int status;
    CHECK_OK(rouse_task_join(task, ROUSE_FOREVER, &status));
    return status;
}

static int act(void *arg) {
    actor *self = arg;
    self->trace = record_self();
    self->status = self->fn(self->arg);
    return 0;
}

static void *act_as_thread(void *arg) {
    act(arg);
    return NULL;
}

void actor_start(actor *self, actor_kind kind, rouse_fn fn, void *arg) {
    *self = (actor){.kind = kind, .fn = fn, .arg = arg};
    if (kind == AS_THREAD) {
        CHECK_OK(pthread_create(&self->thread, NULL, act_as_thread, self));
        return;
    }
    self->pool = service_pool(1);
    CHECK_OK(kind == AS_TASK ? rouse_task_spawn(self->pool, &self->task, act, self)
                             : rouse_spawn(self->pool, act, self));
}

/* Like any reader of the recorder, this races with the writer. */
__attribute__((no_sanitize("thread"), noinline)) static bool is_waiting(const actor *self,
                                                                        const rec_thread *trace) {
    if (!trace)
        return false;
    if (self->kind == AS_TASK)
        return self->task->trace->state == OBJECT_TASK_WAITING;
    uint32_t depth = trace->depth;
    return depth && trace->frames[depth - 1].wait != WAIT_NONE;
}

void actor_await_waiting(actor *self) {
    AWAIT(is_waiting(self, self->trace));
}

int actor_finish(actor *self) {
    if (self->kind == AS_THREAD)
        CHECK_OK(pthread_join(self->thread, NULL));
    if (self->kind == AS_TASK)
        CHECK_OK(joined(self->task));
    CHECK_OK(rouse_pool_destroy(self->pool));
    return self->status;
}

void run_as_each_kind(rouse_fn fn, void *arg) {
    for (actor_kind kind = 0; kind < ACTOR_KINDS; kind++) {
        actor caller;
        actor_start(&caller, kind, fn, arg);
        CHECK_OK(actor_finish(&caller));
    }
}
