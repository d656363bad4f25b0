/* Records of live tasks and mutexes. Free ones are chained through `function`. Each thread keeps
 * a few, and trades them with a common list in batches. */
#include "trace/record/recorder.h"
#include "trace/record/region.h"

#include <errno.h>
#include <stdlib.h>

#define BATCH 128

static rec_object *common;
/* Those that no reader sees: from the heap, or inherited across a fork. */
static rec_object *unseen;
static rec_object last_resort;

static void push(rec_object **list, rec_object *object) {
    object->function = (uintptr_t)*list;
    *list = object;
}

static rec_object *pop(rec_object **list) {
    rec_object *object = *list;
    if (object)
        *list = (rec_object *)(uintptr_t)object->function;
    return object;
}

static void grow(void) {
    uint32_t used = region_used(TABLE_OBJECTS);
    if (!region_reserve(region, TABLE_OBJECTS, used + BATCH))
        return;
    for (uint32_t i = BATCH; i-- > 0;)
        push(&common, region_item(TABLE_OBJECTS, used + i));
    region_publish(TABLE_OBJECTS, used + BATCH);
}

static __attribute__((cold, noinline)) rec_object *refill(rec_slot *slot) {
    int saved = errno;
    recorder_start();
    pthread_mutex_lock(&region_lock);
    if (!common)
        grow();
    rec_object *object = pop(common ? &common : &unseen);
    for (; common && slot->free_count < BATCH - 1; slot->free_count++)
        push(&slot->free_objects, pop(&common));
    if (!region_holds(object))
        region->lost_objects++;
    pthread_mutex_unlock(&region_lock);
    if (!object)
        object = aligned_alloc(alignof(rec_object), sizeof *object);
    errno = saved;
    return object ? object : &last_resort;
}

rec_object *record_object_open(rec_thread *self) {
    rec_slot *slot = slot_of(self);
    if (!slot->free_objects)
        return refill(slot);
    slot->free_count--;
    return pop(&slot->free_objects);
}

static __attribute__((cold, noinline)) void spill(rec_slot *slot, uint32_t keep) {
    pthread_mutex_lock(&region_lock);
    for (; slot->free_count > keep; slot->free_count--)
        push(&common, pop(&slot->free_objects));
    pthread_mutex_unlock(&region_lock);
}

static __attribute__((cold, noinline)) void close_unseen(rec_object *object) {
    pthread_mutex_lock(&region_lock);
    if (object != &last_resort)
        push(&unseen, object);
    pthread_mutex_unlock(&region_lock);
}

void record_object_close(rec_thread *self, rec_object *object) {
    if (!region_holds(object)) {
        close_unseen(object);
        return;
    }
    rec_slot *slot = slot_of(self);
    __atomic_store_n(&object->state, OBJECT_FREE, __ATOMIC_RELAXED);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    push(&slot->free_objects, object);
    if (++slot->free_count > 2 * BATCH)
        spill(slot, BATCH);
}

void objects_return(rec_slot *slot) {
    spill(slot, 0);
}

void objects_reset(void) {
    common = unseen = NULL;
}
