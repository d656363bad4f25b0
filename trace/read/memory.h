/* One reading of a recorder, shared by the memory*.c files.
 *
 * Everything is copied out with pread. A mapping would raise SIGBUS if a file were truncated under
 * it, and would charge the writer for each hole that a bad count led into. */
#ifndef ROUSE_TRACE_READ_MEMORY_H
#define ROUSE_TRACE_READ_MEMORY_H

#include "trace/read/source.h"
#include "trace/record/layout.h"

typedef struct memory_thread {
    rec_slot slot;
    uint32_t position; /* in the recorder's table */
} memory_thread;

typedef struct memory {
    int fd;
    rec_header header; /* checked */
    ticks_pair anchor;
    double ns_per_tick;
    bool cut_short; /* a read came back short */
    capture *cap;
    CAP_TABLE(rec_pool) pools;
    CAP_TABLE(memory_thread) threads; /* in step with the capture's */
} memory;

/* Checks the header. `what` names the recorder in messages. */
int memory_check(int fd, const char *what, rec_header *header, read_error *error);

/* Checks the header and sets the clock. `clock_offset` is NULL unless the writer is alive. */
int memory_begin(memory *from, int fd, const char *what, const int64_t *clock_offset,
                 read_error *error);
/* Frees the copies, and the capture unless the caller has taken it. */
void memory_end(memory *from);

/* Copies `size` bytes from `offset` bytes into an item. On failure it gives zeroes. */
void memory_read(memory *from, rec_table_id table, size_t index, size_t offset, void *to,
                 size_t size);
uint64_t memory_word(memory *from, rec_table_id table, size_t index, size_t offset);

/* These clamp whatever they are given to what a capture may hold. The time 0 stays 0. */
int64_t memory_time(const memory *from, uint64_t ticks_then);
int64_t memory_duration(const memory *from, uint64_t elapsed);
int64_t clamp_time(int64_t ns);

/* In this order. */
void memory_read_state(memory *from);
void memory_read_objects(memory *from);
void memory_read_broadcasts(memory *from);
void memory_read_events(memory *from, const source_request *request);

/* The bounds that follow from a measurement, whose ends are given in nanoseconds. */
cap_usage usage_bounds(const rec_usage *usage, int64_t from, int64_t to);

#endif
