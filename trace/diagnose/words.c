/* The words of findings. Numbers are printed as integers, which no locale changes. */
#include "trace/diagnose/inquiry.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define LONGEST_NAME "200" /* of a function or a file, so that a phrase always has room */

const char *duration_text(int64_t ns, char buffer[DURATION_SIZE]) {
    static const struct {
        int64_t ns, below;
        const char *name;
    } units[] = {{1000, 1000, "µs"},
                 {1000000, 1000, "ms"},
                 {1000000000, 120, "s"},
                 {60000000000, 120, "min"},
                 {3600000000000, INT64_MAX, "h"}};
    ns = later(0, earlier(ns, CAP_MAX_TIME));
    snprintf(buffer, DURATION_SIZE, ns ? "%d ns" : "0", (int)(ns % 1000));
    for (size_t i = 0; ns >= 1000; i++) {
        int64_t whole = (ns + units[i].ns / 2) / units[i].ns;
        int64_t tenths = (ns + units[i].ns / 20) / (units[i].ns / 10);
        if (whole >= units[i].below)
            continue;
        if (tenths < 100 && tenths % 10)
            snprintf(buffer, DURATION_SIZE, "%d.%d %s", (int)tenths / 10, (int)tenths % 10,
                     units[i].name);
        else
            snprintf(buffer, DURATION_SIZE, "%d %s", (int)whole, units[i].name);
        break;
    }
    return buffer;
}

phrase phrase_of(const char *format, ...) {
    phrase made;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(made.text, sizeof made.text, format, arguments);
    va_end(arguments);
    return made;
}

phrase duration_phrase(int64_t ns) {
    phrase made;
    duration_text(ns, made.text);
    return made;
}

phrase count_phrase(uint64_t count, const char *noun) {
    return phrase_of("%" PRIu64 " %s%s", count, noun, count == 1 ? "" : "s");
}

/* The date is added when it is not that of the capture. */
phrase time_phrase(const inquiry *in, int64_t time) {
    const cap_process *process = &in->cap->process;
    int64_t wall = later(0, time + process->wall_offset);
    time_t then = wall / 1000000000,
           now = later(0, process->now + process->wall_offset) / 1000000000;
    struct tm local = {0}, today = {0};
    char text[32] = "";
    localtime_r(&then, &local);
    localtime_r(&now, &today);
    if (local.tm_yday == today.tm_yday && local.tm_year == today.tm_year)
        strftime(text, sizeof text, "%H:%M:%S", &local);
    else
        strftime(text, sizeof text, "%Y-%m-%d %H:%M:%S", &local);
    return phrase_of("%s.%03d", text, (int)(wall / 1000000 % 1000));
}

phrase function_phrase(const inquiry *in, uint64_t function) {
    char buffer[CAP_LABEL_SIZE];
    const char *name = function ? capture_function(in->cap, function, buffer) : "unknown code";
    const cap_symbol *symbol = capture_symbol(in->cap, function);
    if (!symbol || !symbol->file)
        return phrase_of("%." LONGEST_NAME "s", name);
    return phrase_of("%." LONGEST_NAME "s (%." LONGEST_NAME "s:%u)", name,
                     basename(capture_text(in->cap, symbol->file)), symbol->line);
}

phrase pool_phrase(const inquiry *in, uint32_t id) {
    const cap_pool *pool = capture_pool(in->cap, id);
    return pool && pool->name[0] ? phrase_of("pool \"%s\"", pool->name) : phrase_of("pool %u", id);
}

phrase thread_phrase(const inquiry *in, const cap_thread *thread) {
    if (thread->pool)
        return phrase_of("worker %u of %s", thread->worker, pool_phrase(in, thread->pool).text);
    return thread->name[0] ? phrase_of("thread %u \"%s\"", thread->tid, thread->name)
                           : phrase_of("thread %u", thread->tid);
}

phrase tid_phrase(const inquiry *in, uint32_t tid) {
    const cap_thread *thread = capture_thread(in->cap, tid);
    return thread ? thread_phrase(in, thread) : phrase_of("thread %u", tid);
}

static phrase quoted(const inquiry *in, uint32_t name) {
    const char *text = capture_name(in->cap, name);
    return *text ? phrase_of(" \"%.63s\"", text) : (phrase){""};
}

phrase task_phrase(const inquiry *in, uint64_t id) {
    const cap_task *task = capture_task(in->cap, id);
    if (!task || !task->function)
        return phrase_of("task %" PRIu64, id);
    return phrase_of("task %" PRIu64 "%s in %s", id, quoted(in, task->name).text,
                     function_phrase(in, task->function).text);
}

phrase wait_phrase(const inquiry *in, unsigned wait, uint64_t object) {
    switch (wait) {
    case WAIT_BROADCAST:
        return phrase_of("broadcast %" PRIu64, object);
    case WAIT_TASK:
        return task_phrase(in, object);
    case WAIT_MUTEX:
        return phrase_of("mutex 0x%" PRIx64, object);
    default:
        return phrase_of("%s %s", wait == WAIT_INSTALL ? "an" : "a", trace_wait_name(wait));
    }
}

phrase culprit_phrase(const inquiry *in, const blame *blamed) {
    phrase function = function_phrase(in, blamed->function), name = quoted(in, blamed->name);
    if (blamed->job == JOB_TASK)
        return phrase_of("%s, task %" PRIu64 "%s", function.text, blamed->id, name.text);
    return name.text[0] ? phrase_of("%s, job%s", function.text, name.text) : function;
}

phrase blame_phrase(const inquiry *in, const blame *blamed) {
    phrase culprit = culprit_phrase(in, blamed);
    switch (blamed->cause) {
    case CAUSE_BUSY_JOB:
        return phrase_of("busy in %s", culprit.text);
    case CAUSE_BLOCKED_JOB:
        return blamed->wait ? phrase_of("blocked in %s, in a rouse %s wait", culprit.text,
                                        trace_wait_name(blamed->wait))
                            : phrase_of("blocked in %s", culprit.text);
    case CAUSE_LOCAL_BACKLOG:
        return phrase_of("draining its own deque, which held jobs of %s", culprit.text);
    case CAUSE_EARLIER_BROADCAST:
        return blamed->id
                   ? phrase_of("inside broadcast %" PRIu64 ", in %s", blamed->id, culprit.text)
                   : phrase_of("running earlier broadcasts of %s", culprit.text);
    case CAUSE_NO_CPU:
        return blamed->function ? phrase_of("kept off the CPU inside %s", culprit.text)
                                : phrase_of("runnable, but kept off the CPU");
    case CAUSE_LOST_WAKEUP:
        return phrase_of("asleep, and nothing woke it");
    default:
        return blamed->function ? phrase_of("inside %s", culprit.text)
                                : phrase_of("held by something that the evidence does not show");
    }
}

const char *advice_for(finding_cause cause) {
    static const char *const advice[CAUSES] = {
        [CAUSE_UNKNOWN] =
            "Look again while it is happening, or take a full trace with `rouse record`.",
        [CAUSE_BUSY_JOB] = "Split the computation, or move it to a pool of its own.",
        [CAUSE_BLOCKED_JOB] = "Move the call that blocks to rouse_blocking, or make the job a task "
                              "that waits through rouse.",
        [CAUSE_LOCAL_BACKLOG] =
            "A worker takes a share only when its own deque is empty. Spawn in smaller batches or "
            "from outside the pool, or broadcast with a deadline.",
        [CAUSE_EARLIER_BROADCAST] =
            "Each worker takes broadcasts in order. Shorten the earlier one, or have it spawn its "
            "heavy part as a job.",
        [CAUSE_SLOW_HANDLER] = "Shorten the broadcast's function, or have it spawn its heavy part "
                               "as a job.",
        [CAUSE_NO_CPU] = "Check the machine's load and the cgroup's cpu.stat for throttling, and "
                         "use no more workers than there are CPUs for them.",
        [CAUSE_LOST_WAKEUP] = "This is a fault in the scheduler, or memory corruption. Keep the "
                              "evidence with `rouse save`, and report it.",
    };
    return advice[cause];
}

static __attribute__((format(printf, 2, 0))) char *sentence(inquiry *in, const char *format,
                                                            va_list arguments) {
    char *text;
    if (vasprintf(&text, format, arguments) < 0) {
        in->out_of_memory = true;
        return NULL;
    }
    if (text[0] >= 'a' && text[0] <= 'z')
        text[0] -= 'a' - 'A';
    return text;
}

/* Formats the caller's own arguments into *place, unless that is NULL. */
#define SAY_INTO(place)                              \
    do {                                             \
        char **into = (place);                       \
        va_list arguments;                           \
        va_start(arguments, format);                 \
        if (into)                                    \
            *into = sentence(in, format, arguments); \
        va_end(arguments);                           \
    } while (0)

void say_summary(inquiry *in, finding *found, const char *format, ...) {
    SAY_INTO(&found->summary);
}

void say_advice(inquiry *in, finding *found, const char *format, ...) {
    SAY_INTO(&found->advice);
}

void say_evidence(inquiry *in, finding *found, const char *format, ...) {
    SAY_INTO(TABLE_ADD(found->evidence, 1, &in->out_of_memory));
}

void say_remark(inquiry *in, const char *format, ...) {
    if (in->result->remarks.count < DIAGNOSE_MAX_REMARKS)
        SAY_INTO(TABLE_ADD(in->result->remarks, 1, &in->out_of_memory));
}

void say_step(inquiry *in, finding *found, const cap_thread *actor, finding_step step,
              const char *format, ...) {
    finding_step *added = step.from ? TABLE_ADD(found->chain, 1, &in->out_of_memory) : NULL;
    if (!added)
        return;
    *added = step;
    added->to = later(step.from, step.to);
    added->tid = actor ? actor->tid : 0;
    added->pool = actor ? actor->pool : 0;
    added->worker = actor ? actor->worker : TRACE_NO_WORKER;
    SAY_INTO(&added->text);
}

void say_usage(inquiry *in, finding *found, const cap_usage *usage) {
    int64_t span = usage->to - usage->from, asleep = span - usage->cpu_ns - usage->runqueue_most_ns;
    bool exact = usage->runqueue_least_ns == usage->runqueue_most_ns;
    if (usage->to)
        say_evidence(
            in, found,
            "of the %s from %s, the worker spent %s on a CPU, %s%s waiting for one, and %s%s "
            "asleep or stopped.",
            LASTING(span), time_phrase(in, usage->from).text, LASTING(usage->cpu_ns),
            exact ? "" : "at most ", LASTING(usage->runqueue_most_ns), exact ? "" : "at least ",
            LASTING(asleep));
    /* A capture does not say whether the recorder found a witness; see trace/record/usage.c. */
    if (usage->to && found->cause == CAUSE_BLOCKED_JOB && !found->open)
        say_evidence(
            in, found,
            "unless another worker was parked, a stop of the process cannot be ruled out.");
}

void say_samples(inquiry *in, finding *found, const cap_thread *thread) {
    const cap_sample *pair = thread ? samples_of(in->cap, thread) : NULL;
    if (pair && slept_throughout(pair))
        say_evidence(in, found,
                     "two samples %s apart show thread %u asleep in the kernel, with no context "
                     "switch between them.",
                     LASTING(pair[1].at - pair[0].at), thread->tid);
}
