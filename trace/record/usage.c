/* Readings of a thread's CPU time, from which a delay is later split into computing, waiting for a
 * CPU and sleeping. These are the recorder's only system calls in a steady state. */
#include "trace/record/emit.h"
#include "trace/record/region.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The run-queue time costs ten times the rest, and a thread that nobody preempts adds only the
 * latency of its wakes to it. Such a thread reads it once in this many sleeps. */
#define SLEEPS_PER_RUNQUEUE_READ 256

#define MOST_WITNESSES 4
#define SHORTEST_SLEEP_US 50

/* Raw calls, since libc's are cancellation points. No descriptor is kept: it would be one for each
 * worker, and the program might close it. On failure the text is empty. */
static void read_text(const char *path, char *text, size_t size) {
    long fd = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    long length = fd >= 0 ? syscall(SYS_read, fd, text, size - 1) : 0;
    if (fd >= 0)
        syscall(SYS_close, fd);
    text[length > 0 ? length : 0] = '\0';
}

static int64_t read_runqueue_ns(void) {
    char text[80];
    read_text("/proc/thread-self/schedstat", text, sizeof text);
    const char *second = strchr(text, ' ');
    return second && strcmp(text, "0 0 0\n") != 0 ? strtoll(second, NULL, 10) : -1;
}

/* `latest` is NULL to insist on the run-queue time. */
static rec_reading take_reading(rec_slot *slot, const rec_reading *latest) {
    struct rusage usage;
    struct timespec cpu;
    if (clock_gettime(CLOCK_THREAD_CPUTIME_ID, &cpu) != 0 || getrusage(RUSAGE_THREAD, &usage) != 0)
        return (rec_reading){0};
    rec_reading reading = {.cpu_ns = cpu.tv_sec * 1000000000 + cpu.tv_nsec,
                           .voluntary_switches = (uint64_t)usage.ru_nvcsw,
                           .involuntary_switches = (uint32_t)usage.ru_nivcsw};
    if (latest && latest->involuntary_switches == reading.involuntary_switches &&
        reading.voluntary_switches - slot->runqueue_read_at_switch < SLEEPS_PER_RUNQUEUE_READ) {
        reading.runqueue_ns = latest->runqueue_ns;
        reading.runqueue_is_older = reading.voluntary_switches != slot->runqueue_read_at_switch;
    } else {
        reading.runqueue_ns = read_runqueue_ns();
        slot->runqueue_read_at_switch = reading.voluntary_switches;
    }
    reading.parks = slot->thread.parks;
    reading.at = ticks_now();
    return reading;
}

static void keep(rec_slot *slot, rec_reading reading) {
    slot->readings[slot->readings_taken % RECORD_READINGS] = reading;
    slot->readings_taken++;
    slot->thread.next_sample = slot->thread.now + recorder.notable / 2;
}

void record_sample(rec_thread *self) {
    int saved = errno;
    rec_slot *slot = slot_of(self);
    /* Otherwise an endless run of tiny jobs would never reach the ring. */
    if (self->unwritten)
        record_catch_up(self);
    if (is_recording(self)) {
        const rec_reading *latest = &slot->readings[(slot->readings_taken - 1) % RECORD_READINGS];
        keep(slot, take_reading(slot, latest->at ? latest : NULL));
    } else {
        keep(slot, (rec_reading){0});
    }
    if (region) {
        recorder_refresh(self->now);
        gate_repeat_names();
    }
    errno = saved;
}

static uint64_t distance(uint64_t a, uint64_t b) {
    return a > b ? a - b : b - a;
}

typedef enum {
    SAW_NOTHING,
    SAW_NO_STOP,
    SAW_SIGNS_OF_STOP
} testimony;

/* A stop, a debugger or a freezer wakes each sleeping thread and puts it to sleep again, which is
 * two switches that no park accounts for. So a worker that has been parked since before `middle`,
 * and did little after its last reading, knows whether there was one. The worker may be moving. */
static __attribute__((no_sanitize("thread"), noinline)) testimony
question(const volatile rec_slot *slot, uint64_t from, uint64_t middle) {
    const volatile rec_thread *worker = &slot->thread;
    const volatile rec_reading *last =
        &slot->readings[(slot->readings_taken - 1) % RECORD_READINGS];
    uint64_t ran_at = worker->park_ended == ENDED_UNPARK ? worker->unparked_at : 0;
    uint64_t woken_at = worker->marks.woken_at, parks = worker->parks - last->parks;
    if (!worker->pool || slot->tenancy.closed)
        return SAW_NOTHING;
    if (woken_at >= from && woken_at <= middle && ran_at > middle)
        return SAW_SIGNS_OF_STOP;
    if (worker->phase != PHASE_BLOCKED || worker->parked_at > middle || !last->at || parks > 2)
        return SAW_NOTHING;
    static const char key[] = "\nvoluntary_ctxt_switches:";
    char text[4096];
    snprintf(text, sizeof text, "/proc/self/task/%u/status", worker->tid);
    read_text(text, text, sizeof text);
    const char *count = strstr(text, key);
    if (!count)
        return SAW_NOTHING;
    /* One switch is enough if its jobs were too short to have slept, or if it has been continued
     * and has the second still to come. After long jobs, any number may be their own. */
    uint64_t worked = worker->resumed_at > last->at ? worker->resumed_at - last->at : 0;
    bool allow_one = worked > SHORTEST_SLEEP_US * ticks.per_us && strstr(text, "\nState:\tS");
    if (strtoull(count + strlen(key), NULL, 10) <= last->voluntary_switches + parks + allow_one)
        return SAW_NO_STOP;
    return worked < (middle - from) / 2 ? SAW_SIGNS_OF_STOP : SAW_NOTHING;
}

/* A stop that filled most of [from, self->now] covers its middle. */
static bool may_have_been_stopped(const rec_thread *self, uint64_t from) {
    unsigned signs = 0;
    for (uint32_t i = 0; i < region_used(TABLE_THREADS) && signs < MOST_WITNESSES; i++) {
        const rec_slot *other = region_item(TABLE_THREADS, i);
        testimony heard =
            other == slot_of(self) ? SAW_NOTHING : question(other, from, from / 2 + self->now / 2);
        if (heard == SAW_NO_STOP)
            return false;
        signs += heard == SAW_SIGNS_OF_STOP;
    }
    return signs > 0;
}

rec_usage usage_since(rec_thread *self, uint64_t from) {
    int saved = errno;
    rec_slot *slot = slot_of(self);
    const rec_reading *before = slot->readings;
    for (const rec_reading *kept = before + 1; kept < slot->readings + RECORD_READINGS; kept++)
        if (kept->at && distance(kept->at, from) < distance(before->at, from))
            before = kept;
    rec_reading after = take_reading(slot, NULL);
    rec_usage usage = usage_between(before, &after);
    keep(slot, after);
    /* Being stopped looks like sleeping. Without the run-queue time, no sleep can be claimed. */
    if (usage.slept && may_have_been_stopped(self, from))
        usage.runqueue_is = BOUND_UNKNOWN;
    if (usage.to)
        TRACE_STEP(self, cpu_usage, (uint64_t)ticks_to_ns(usage.to - usage.from),
                   (uint64_t)usage.cpu_ns, (uint64_t)usage.runqueue_ns / 1000,
                   usage.runqueue_ns / 1000 > UINT32_MAX ? BOUND_UNKNOWN : usage.runqueue_is,
                   usage.slept);
    errno = saved;
    return usage;
}
