/* A recorder's header, its clock, and copying out of it. */
#include "trace/read/memory.h"

#include <errno.h>
#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define RATE_TOLERANCE 0.005 /* anchors further than this from the calibration span a suspend */

static bool tables_are_sound(const rec_header *header) {
    uint32_t ring = header->ring_size;
    if (ring == 0 || ring > RECORD_MAX_RING || (ring & (ring - 1)) || header->ticks_per_ms == 0)
        return false;
    for (unsigned id = 0; id < TABLES; id++) {
        const rec_table *table = &header->tables[id];
        if (table->stride != record_stride(id, ring) || table->capacity > record_capacity(id) ||
            table->used > table->capacity || table->offset > header->size ||
            (uint64_t)table->stride * table->capacity > header->size - table->offset)
            return false;
    }
    return true;
}

int memory_check(int fd, const char *what, rec_header *header, read_error *error) {
    struct stat status;
    memset(header, 0, sizeof *header);
    ssize_t length = fstat(fd, &status) == 0 ? pread(fd, header, sizeof *header, 0) : -1;
    if (length < 0)
        return read_fail(error, -errno, "cannot read %s: %s", what, strerror(errno));
    if (memcmp(header->magic, RECORD_MAGIC, sizeof header->magic) != 0)
        return read_fail(error, -EBADMSG, "%s is not a recorder file", what);
    if (length >= (ssize_t)offsetof(rec_header, pid) && header->version != RECORD_VERSION)
        return read_fail(error, -EPROTONOSUPPORT,
                         "%s has %s format (%u) than this rouse reads (%d); use the rouse command "
                         "that came with the program's librouse",
                         what, header->version > RECORD_VERSION ? "a newer" : "an older",
                         header->version, RECORD_VERSION);
    if ((size_t)length < sizeof *header || (uint64_t)status.st_size < header->size)
        return read_fail(error, -EBADMSG,
                         "%s is truncated. It is a large sparse file: copy it with `cp --sparse`, "
                         "or make a small one with `rouse save`",
                         what);
    return tables_are_sound(header)
               ? 0
               : read_fail(error, -EBADMSG, "%s is damaged: its header is inconsistent", what);
}

int64_t clamp_time(int64_t ns) {
    return ns < 0 ? 0 : ns > CAP_MAX_TIME ? CAP_MAX_TIME : ns;
}

static int64_t clamp_double(double ns) {
    return ns < -CAP_MAX_TIME ? -CAP_MAX_TIME : ns > CAP_MAX_TIME ? CAP_MAX_TIME : (int64_t)ns;
}

int64_t memory_duration(const memory *from, uint64_t elapsed) {
    return clamp_double((double)elapsed * from->ns_per_tick);
}

int64_t memory_time(const memory *from, uint64_t ticks_then) {
    if (!ticks_then)
        return 0;
    double since_anchor = (double)(int64_t)(ticks_then - from->anchor.ticks) * from->ns_per_tick;
    return clamp_time(from->anchor.ns + clamp_double(since_anchor));
}

/* The rate between the first anchor and the latest is far more exact than the calibration. */
static void set_clock(memory *from, const int64_t *clock_offset) {
    const rec_header *header = &from->header;
    from->anchor = header->latest;
    if (clock_offset && header->counter) {
        from->anchor = ticks_read_pair();
        from->anchor.ns += *clock_offset;
    }
    from->anchor.ns = clamp_time(from->anchor.ns);
    from->ns_per_tick = 1e6 / (double)header->ticks_per_ms;
    if (from->anchor.ticks <= header->first.ticks)
        return;
    double rate = (double)(from->anchor.ns - clamp_time(header->first.ns)) /
                  (double)(from->anchor.ticks - header->first.ticks);
    if (fabs(rate / from->ns_per_tick - 1) < RATE_TOLERANCE)
        from->ns_per_tick = rate;
}

int memory_begin(memory *from, int fd, const char *what, const int64_t *clock_offset,
                 read_error *error) {
    *from = (memory){.fd = fd};
    int status = memory_check(fd, what, &from->header, error);
    if (status != 0)
        return status;
    if (!(from->cap = capture_create()))
        return read_fail(error, -ENOMEM, "no memory to read %s", what);
    set_clock(from, clock_offset);
    /* Taken before any state is read: whatever began before it and is then seen in progress was in
     * progress at this one instant, however long the reading takes. */
    from->cap->process.now = clock_offset ? clamp_time(monotonic_ns() + *clock_offset) : 0;
    return 0;
}

void memory_end(memory *from) {
    capture_free(from->cap);
    free(from->pools.items);
    free(from->threads.items);
    *from = (memory){.fd = -1};
}

void memory_read(memory *from, rec_table_id table, size_t index, size_t offset, void *to,
                 size_t size) {
    const rec_table *place = &from->header.tables[table];
    atomic_thread_fence(memory_order_seq_cst); /* each copy after the one before */
    if (pread(from->fd, to, size, (off_t)(place->offset + index * place->stride + offset)) !=
        (ssize_t)size) {
        memset(to, 0, size);
        from->cut_short = true;
    }
}

uint64_t memory_word(memory *from, rec_table_id table, size_t index, size_t offset) {
    uint64_t word;
    memory_read(from, table, index, offset, &word, sizeof word);
    return word;
}

cap_usage usage_bounds(const rec_usage *usage, int64_t from, int64_t to) {
    if (!usage->to || to <= from)
        return (cap_usage){0};
    int64_t cpu = clamp_time(usage->cpu_ns) < to - from ? clamp_time(usage->cpu_ns) : to - from;
    int64_t off = to - from - cpu;
    int64_t queued = clamp_time(usage->runqueue_ns) < off ? clamp_time(usage->runqueue_ns) : off;
    cap_usage bounds = {.from = from, .to = to, .cpu_ns = cpu, .runqueue_most_ns = off};
    /* This also covers a throttled cgroup and a busy hypervisor, which the run queue may miss. */
    if (!usage->slept)
        bounds.runqueue_least_ns = off;
    else if (usage->runqueue_is == BOUND_EXACT)
        bounds.runqueue_least_ns = bounds.runqueue_most_ns = queued;
    else if (usage->runqueue_is == BOUND_AT_MOST)
        bounds.runqueue_most_ns = queued;
    return bounds;
}
