/* A hierarchical timer wheel, for one thread. It counts ticks and knows no clock.
 *
 * A tick is a number of eight digits in base 64. An entry lives at the level of the highest digit
 * in which it differs from `elapsed`, in the slot of that digit. Eight levels hold every
 * millisecond that 63 bits of nanoseconds can name, so nothing wraps around. */
#ifndef ROUSE_DRIVER_WHEEL_H
#define ROUSE_DRIVER_WHEEL_H

#include "runtime/driver/list.h"
#include "runtime/driver/waker.h"

#include <stdint.h>

#define WHEEL_LEVELS 8
#define WHEEL_DIGIT_BITS 6
#define WHEEL_SLOTS (1 << WHEEL_DIGIT_BITS)
#define WHEEL_NEVER ((UINT64_C(1) << (WHEEL_LEVELS * WHEEL_DIGIT_BITS)) - 1)

typedef struct timer_entry {
    waker waker;
    list_link link;
    uint64_t tick;
} timer_entry;

/* Its fields mean something only while it is marked as occupied. */
typedef struct wheel_slot {
    list_link entries;
    uint64_t earliest; /* never too late; too early only in a crowded slot that lost its first */
    uint64_t count;
} wheel_slot;

typedef struct wheel {
    uint64_t elapsed; /* the entries in slots are exactly those that are later than this */
    uint32_t count;
    uint64_t occupied[WHEEL_LEVELS];
    list_link due;
    list_link overdue; /* inserted after their tick; kept apart so that emptying `due` ends */
    wheel_slot slots[WHEEL_LEVELS][WHEEL_SLOTS];
} wheel;

void wheel_init(wheel *timers, uint64_t now);
void wheel_insert(wheel *timers, timer_entry *entry, uint64_t tick);
void wheel_remove(wheel *timers, timer_entry *entry);

/* No entry is due before this tick. WHEEL_NEVER if there is none. */
uint64_t wheel_next(const wheel *timers);

/* Makes every entry up to `now` due: by tick, and within a tick in the order of insertion. */
void wheel_advance(wheel *timers, uint64_t now);

/* Removes the first due entry, or returns NULL. */
static inline timer_entry *wheel_pop(wheel *timers) {
    list_link *first = list_pop(&timers->due);
    if (!first)
        return NULL;
    timers->count--;
    return container_of(first, timer_entry, link);
}

#endif
