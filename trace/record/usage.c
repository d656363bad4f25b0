/* Readings of a thread's CPU time, from which a delay is later split into computing, waiting for a
 * CPU and sleeping. These are the recorder's only system calls in a steady state. */
#include "trace/record/emit.h"
#include "trace/record/region.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The run-queue time costs ten times the rest, and a thread that nobody preempts adds only the
 * latency of its wakes to it. Such a thread reads it once in this many sleeps. */
#define SLEEPS_PER_RUNQUEUE_READ 256

/* Raw calls, since libc's are cancellation points. No descriptor is kept: it would be one for each
 * worker, and the program might close it. */
static int64_t read_runqueue_ns(void) {
    char text[80];
    long fd = syscall(SYS_openat, AT_FDCWD, "/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return -1;
    long length = syscall(SYS_read, fd, text, sizeof text - 1);
    syscall(SYS_close, fd);
    text[length > 0 ? length : 0] = '\0';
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
    if (region_holds(slot) && self->ring_mask >= RECORD_LEAST_RING - 1) {
        const rec_reading *latest = &slot->readings[(slot->readings_taken - 1) % RECORD_READINGS];
        keep(slot, take_reading(slot, latest->at ? latest : NULL));
    } else {
        keep(slot, (rec_reading){0});
    }
    if (region) {
        recorder_refresh(self->now);
        gate_repeat_names(self);
    }
    errno = saved;
}

static uint64_t distance(uint64_t a, uint64_t b) {
    return a > b ? a - b : b - a;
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
    if (usage.to)
        TRACE_STEP(self, cpu_usage, (uint64_t)ticks_to_ns(usage.to - usage.from),
                   (uint64_t)usage.cpu_ns, (uint64_t)usage.runqueue_ns / 1000,
                   usage.runqueue_ns / 1000 > UINT32_MAX ? BOUND_UNKNOWN : usage.runqueue_is,
                   usage.slept);
    errno = saved;
    return usage;
}
