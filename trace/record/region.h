/* The memory behind the recorder, for the files of trace/record and the LTTng gate. */
#ifndef ROUSE_TRACE_RECORD_REGION_H
#define ROUSE_TRACE_RECORD_REGION_H

#include "trace/record/layout.h"

#include <pthread.h>
#include <stddef.h>

/* NULL until recorder_start, and again in a forked child. If no memory could be mapped, it is a
 * header whose tables have no capacity. */
extern __attribute__((visibility("hidden"))) rec_header *_Atomic region;

/* Guards the growth of tables and the changing of hands. Its holders run no user code. */
extern __attribute__((visibility("hidden"))) pthread_mutex_t region_lock;

static inline void *region_item(rec_table_id table, size_t index) {
    rec_header *header = region;
    return (char *)header + header->tables[table].offset + index * header->tables[table].stride;
}

static inline uint32_t region_used(rec_table_id table) {
    /* An item's contents before the count; pairs with region_publish. */
    return __atomic_load_n(&region->tables[table].used, __ATOMIC_ACQUIRE);
}

static inline void region_publish(rec_table_id table, uint32_t used) {
    __atomic_store_n(&region->tables[table].used, used, __ATOMIC_RELEASE);
}

/* False for the heap, and for what a forked child inherited. */
static inline bool region_holds(const void *pointer) {
    const rec_header *header = region;
    return header && (uintptr_t)pointer - (uintptr_t)header < header->size;
}

/* Whether evidence that this thread gathers can reach a reader. */
static inline bool is_recording(const rec_thread *self) {
    return region_holds(self) && self->ring_mask >= RECORD_LEAST_RING - 1;
}

static inline rec_slot *slot_of(const rec_thread *thread) {
    return (rec_slot *)((char *)thread - offsetof(rec_slot, thread));
}

static inline rec_pool_slot *pool_slot_of(const rec_pool *pool) {
    return (rec_pool_slot *)((char *)pool - offsetof(rec_pool_slot, pool));
}

/* Maps the tables and fills in the header's layout. `shared` makes them readable from outside. */
rec_header *region_create(bool shared);
/* Puts memory behind a table's first `count` items, unless the table or the disk is full. One
 * thread at a time for each table. */
bool region_reserve(rec_header *header, rec_table_id table, size_t count);
/* In a forked child: puts private zeroes in place of what the parent shares. */
void region_disown(void);

/* The file in ROUSE_RECORDER_DIR: returns a descriptor, or -1. */
int crash_file_create(void);
void crash_file_remove(void);
/* Gives errno on stderr, once, as the reason that the file cannot be made, or grow once in use. */
void crash_file_complain(bool in_use);

/* Adds the objects loaded since the last call. It does nothing while another thread is at it. */
void modules_refresh(void);
/* Held across a fork, so that no child inherits the loader's lock from a refresh. */
extern __attribute__((visibility("hidden"))) pthread_mutex_t modules_lock;

/* Each forgets the parent's state in a forked child. */
void modules_reset(void);
void names_reset(void);
void objects_reset(void);
void slots_reset(void);

/* Hands back the free records of a thread that is closing. */
void objects_return(rec_slot *slot);

/* Copies what fits of a name, ending on a whole UTF-8 character. Returns the length. */
size_t name_copy(char to[RECORD_NAME_SIZE], const char *from);

/* Brings the header's anchor, wall clock and modules up to date, at most ten times a second. */
void recorder_refresh(uint64_t now);

/* The calling thread's usage up to now, from the kept reading that is nearest to `from`. */
rec_usage usage_since(rec_thread *self, uint64_t from);

#endif
