/* Checking a capture that came from outside, so that nothing after this has to. */
#include "trace/read/capture.h"

#include <errno.h>
#include <string.h>

#define COUNT_VALUE(constant, label) +1
#define IS(name, value) ((value) < 0 TRACE_ENUM_##name(COUNT_VALUE))

/* Each argument is a time or a duration; a deadline may also be INT64_MAX. */
#define TIMES(...) are_times((const int64_t[]){__VA_ARGS__}, sizeof((int64_t[]){__VA_ARGS__}) / 8)

static bool are_times(const int64_t *times, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (times[i] < 0 || times[i] > CAP_MAX_TIME)
            return false;
    return true;
}

static bool is_deadline(int64_t deadline) {
    return deadline == INT64_MAX || TIMES(deadline);
}

static bool is_name(const char name[CAP_NAME_SIZE]) {
    return memchr(name, '\0', CAP_NAME_SIZE) != NULL;
}

/* Slices of one table add up to no more than the table, which bounds the work of reading them. */
static bool is_slice(uint64_t first, uint64_t count, size_t size, uint64_t *total) {
    return first <= size && count <= size - first && (*total += count) <= size;
}

static bool is_usage(const cap_usage *usage) {
    return TIMES(usage->from, usage->to, usage->cpu_ns, usage->runqueue_least_ns,
                 usage->runqueue_most_ns);
}

static bool process_is_sound(const capture *cap) {
    const cap_process *process = &cap->process;
    return TIMES(process->started_at, process->now, process->slow_ns, process->settled_at) &&
           process->slow_ns > 0 && process->wall_offset >= -CAP_MAX_TIME &&
           process->wall_offset <= CAP_MAX_WALL && process->origin < ORIGINS &&
           process->status < STATUSES && is_name(process->name) && is_name(process->host);
}

static bool text_is_sound(const capture *cap) {
    size_t size = cap->text.count;
    bool sound = size && !cap->text.items[0] && !cap->text.items[size - 1];
    CAP_EACH(name, cap->names)
        sound = sound && *name < size;
    CAP_EACH(module, cap->modules)
        sound = sound && module->path < size && module->build_id_size <= sizeof module->build_id;
    CAP_EACH(symbol, cap->symbols)
        sound = sound && symbol->function < size && symbol->file < size &&
                (symbol == cap->symbols.items || symbol[-1].address <= symbol->address);
    CAP_EACH(frame, cap->stacks)
        sound = sound && frame->function < size && frame->file < size;
    return sound;
}

static bool pools_are_sound(const capture *cap) {
    CAP_EACH(pool, cap->pools)
        if (pool->id <= (pool == cap->pools.items ? 0 : pool[-1].id) ||
            pool->threads > CAP_MAX_WORKERS || !is_name(pool->name) || !TIMES(pool->queued_since))
            return false;
    return true;
}

static bool thread_is_sound(const cap_thread *thread) {
    return TIMES(thread->phase_since, thread->active_at, thread->held_since, thread->queued_since,
                 thread->sleepy_at, thread->looked_at, thread->parked_at, thread->park_ended_at,
                 thread->pushed_at, thread->notified_at, thread->woken_at, thread->unparked_at) &&
           is_deadline(thread->next_timer) && is_deadline(thread->park_deadline) &&
           is_usage(&thread->usage) && IS(phase, thread->phase) && is_name(thread->name) &&
           (thread->pool ? thread->worker < CAP_MAX_WORKERS : thread->worker == TRACE_NO_WORKER);
}

static bool threads_are_sound(const capture *cap) {
    uint64_t events = 0, frames = 0;
    CAP_EACH(thread, cap->threads)
        if (!thread_is_sound(thread) || thread->frame_count > CAP_MAX_FRAMES ||
            !is_slice(thread->first_event, thread->event_count, cap->events.count, &events) ||
            !is_slice(thread->first_frame, thread->frame_count, cap->frames.count, &frames))
            return false;
    CAP_EACH(frame, cap->frames)
        if (!TIMES(frame->since, frame->over_at) || !is_deadline(frame->deadline))
            return false;
    CAP_EACH(sample, cap->samples)
        if (!TIMES(sample->at) || (sample->cpu_ns != -1 && !TIMES(sample->cpu_ns)) ||
            (sample->runqueue_ns != -1 && !TIMES(sample->runqueue_ns)))
            return false;
    return true;
}

static bool events_are_sound(const capture *cap) {
    CAP_EACH(event, cap->events)
        if (event->kind == EVENT_NONE || event->kind >= EVENT_KINDS || event->time > CAP_MAX_TIME)
            return false;
    CAP_EACH(thread, cap->threads)
        for (size_t i = thread->first_event + 1; i < thread->first_event + thread->event_count; i++)
            if (cap->events.items[i].time < cap->events.items[i - 1].time)
                return false;
    CAP_EACH(gap, cap->gaps)
        if (!TIMES(gap->from, gap->to) ||
            (gap->thread >= cap->threads.count && gap->thread != CAP_ALL_THREADS))
            return false;
    return true;
}

static bool tasks_are_sound(const capture *cap) {
    CAP_EACH(task, cap->tasks)
        if (!TIMES(task->since, task->over_at) || !is_deadline(task->deadline) ||
            task->state >= CAP_TASK_STATES || (task != cap->tasks.items && task[-1].id > task->id))
            return false;
    CAP_EACH(mutex, cap->mutexes)
        if (!TIMES(mutex->since) ||
            (mutex != cap->mutexes.items && mutex[-1].address > mutex->address))
            return false;
    return true;
}

static bool broadcasts_are_sound(const capture *cap) {
    uint64_t shares = 0;
    CAP_EACH(broadcast, cap->broadcasts)
        if (!TIMES(broadcast->began, broadcast->ended) || broadcast->threads > CAP_MAX_WORKERS ||
            broadcast->share_count > CAP_MAX_WORKERS ||
            !is_slice(broadcast->first_share, broadcast->share_count, cap->shares.count, &shares) ||
            (broadcast != cap->broadcasts.items && broadcast[-1].id > broadcast->id))
            return false;
    CAP_EACH(share, cap->shares)
        if (!TIMES(share->pushed, share->notified, share->awake, share->started, share->ended) ||
            share->worker >= CAP_MAX_WORKERS)
            return false;
    return true;
}

static bool delays_are_sound(const capture *cap) {
    CAP_EACH(delay, cap->delays) {
        const window_summary *window = &delay->window;
        if (!TIMES(delay->from, delay->to, (int64_t)window->holder.since,
                   (int64_t)window->holder.until, (int64_t)window->holder.held,
                   (int64_t)window->holder.waited, (int64_t)window->busiest_time,
                   (int64_t)window->local_time, (int64_t)window->shares_time) ||
            !is_usage(&delay->usage) || delay->kind >= DELAY_KINDS)
            return false;
    }
    return true;
}

int capture_validate(const capture *cap, read_error *error) {
    static const struct {
        bool (*is_sound)(const capture *cap);
        const char *subject;
    } checks[] = {
        {process_is_sound, "process"},        {text_is_sound, "names and symbols"},
        {pools_are_sound, "pools"},           {threads_are_sound, "threads"},
        {events_are_sound, "events"},         {tasks_are_sound, "tasks"},
        {broadcasts_are_sound, "broadcasts"}, {delays_are_sound, "delays"},
    };
    if (cap->threads.count > CAP_MAX_THREADS)
        return read_fail(error, -EBADMSG, "the capture has %zu threads, and the limit is %d",
                         cap->threads.count, CAP_MAX_THREADS);
    for (size_t i = 0; i < sizeof checks / sizeof *checks; i++)
        if (!checks[i].is_sound(cap))
            return read_fail(error, -EBADMSG,
                             "the capture is damaged: the record of its %s is inconsistent",
                             checks[i].subject);
    return 0;
}
