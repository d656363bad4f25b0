/* Live tasks and held mutexes, from events. A task older than the trace appears at its next step.
 */
#include "trace/read/replay.h"

static cap_task *known_task(const replay *play, uint64_t id) {
    size_t index = id_map_get(&play->tasks, id);
    return index == ID_NOT_FOUND ? NULL : &play->cap->tasks.items[index];
}

static cap_task *task_of(replay *play, uint64_t id) {
    cap_task *task = known_task(play, id);
    if (!task && (task = CAPTURE_ADD(play->cap, tasks, 1))) {
        *task = (cap_task){.id = id, .deadline = INT64_MAX};
        replay_remember(play, &play->tasks, id, play->cap->tasks.count - 1);
    }
    return task;
}

/* Moves the last item of a table whose items begin with their id into the place of another. */
#define REMOVE(play, table, key)                                                        \
    do {                                                                                \
        size_t index = id_map_get(&(play)->table, key);                                 \
        if (index == ID_NOT_FOUND)                                                      \
            break;                                                                      \
        __auto_type items = (play)->cap->table.items;                                   \
        items[index] = items[--(play)->cap->table.count];                               \
        replay_remember(play, &(play)->table, *(const uint64_t *)&items[index], index); \
        id_map_remove(&(play)->table, key);                                             \
    } while (0)

static void enter_state(cap_task *task, const lane *own, cap_task_state state, uint64_t time) {
    task->state = (uint8_t)state;
    task->since = (int64_t)time;
    task->pool = own->thread->pool;
    task->worker = own->thread->worker;
    task->object = task->wait = 0;
    task->deadline = INT64_MAX;
}

static void begin_step(replay *play, lane *own, const trace_event *event) {
    cap_task *task = task_of(play, event->b);
    if (!task)
        return;
    int64_t ready_since = task->state == CAP_TASK_READY ? task->since : task->over_at;
    task->function = event->a;
    task->name = event->c;
    task->over_at = 0;
    enter_state(task, own, CAP_TASK_RUNNING, event->time);
    if (ready_since)
        replay_stall(play, own, ready_since, false);
}

static void spawn(replay *play, const trace_event *event) {
    cap_task *task = task_of(play, event->a);
    if (!task)
        return;
    task->function = event->b;
    task->name = event->c;
    task->worker = event->d;
    task->since = (int64_t)event->time;
}

/* A trace says that a wait has a deadline, but not when that is. */
static void suspend(replay *play, const lane *own, const trace_event *event) {
    cap_task *task = task_of(play, event->a);
    if (!task)
        return;
    enter_state(task, own, CAP_TASK_WAITING, event->time);
    task->object = event->b;
    task->wait = event->e;
    task->deadline = event->d ? 0 : INT64_MAX;
}

static void wake(replay *play, const lane *own, const trace_event *event) {
    cap_task *task = known_task(play, event->a);
    if (task && (own->thread->pool != event->c || own->thread->worker != event->d))
        task->over_at = (int64_t)event->time;
    else if (task && task->state == CAP_TASK_WAITING)
        enter_state(task, own, CAP_TASK_READY, event->time);
}

static void change_holder(replay *play, const trace_event *event) {
    REMOVE(play, mutexes, event->a);
    cap_mutex *mutex = event->b || event->c ? CAPTURE_ADD(play->cap, mutexes, 1) : NULL;
    if (!mutex)
        return;
    *mutex = (cap_mutex){.address = event->a,
                         .task = event->b,
                         .since = (int64_t)event->time,
                         .tid = event->b ? 0 : event->c};
    replay_remember(play, &play->mutexes, event->a, play->cap->mutexes.count - 1);
}

void replay_tasks(replay *play, lane *own, const trace_event *event) {
    cap_task *task;
    switch (event->kind) {
    case EVENT_task_spawn:
        spawn(play, event);
        break;
    case EVENT_job_begin:
        if (event->e == JOB_TASK)
            begin_step(play, own, event);
        break;
    case EVENT_job_end: /* a step that ends without a wait has yielded, or returned */
        task = event->e == JOB_TASK ? known_task(play, event->b) : NULL;
        if (task && task->state == CAP_TASK_RUNNING)
            enter_state(task, own, CAP_TASK_READY, event->time);
        break;
    case EVENT_task_wait:
        suspend(play, own, event);
        break;
    case EVENT_task_wake:
        wake(play, own, event);
        break;
    case EVENT_task_end:
        REMOVE(play, tasks, event->a);
        break;
    case EVENT_timers_fired:
        if (event->a < event->time)
            replay_stall(play, own, (int64_t)(event->time - event->a), true);
        break;
    case EVENT_mutex_holder:
        change_holder(play, event);
        break;
    default:
        break;
    }
}
