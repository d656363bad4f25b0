#include "runtime/driver/wheel.h"

#include <string.h>

/* Up to this many entries, a slot searches for its new earliest when it loses the old one. */
#define SPARSE_SLOT 8

typedef struct position {
    unsigned level;
    unsigned digit;
} position;

static position position_of(const wheel *timers, uint64_t tick) {
    unsigned level = (63 - (unsigned)__builtin_clzll(tick ^ timers->elapsed)) / WHEEL_DIGIT_BITS;
    return (position){level, (tick >> (level * WHEEL_DIGIT_BITS)) % WHEEL_SLOTS};
}

/* Everything at one level is earlier than anything at the next. */
static bool find_first(const wheel *timers, position *first) {
    for (unsigned level = 0; level < WHEEL_LEVELS; level++) {
        if (timers->occupied[level]) {
            *first = (position){level, (unsigned)__builtin_ctzll(timers->occupied[level])};
            return true;
        }
    }
    return false;
}

static void place(wheel *timers, timer_entry *entry) {
    position at = position_of(timers, entry->tick);
    wheel_slot *slot = &timers->slots[at.level][at.digit];
    if (!(timers->occupied[at.level] >> at.digit & 1)) {
        timers->occupied[at.level] |= UINT64_C(1) << at.digit;
        list_init(&slot->entries);
        slot->earliest = entry->tick;
        slot->count = 0;
    } else if (entry->tick < slot->earliest) {
        slot->earliest = entry->tick;
    }
    slot->count++;
    list_append(&slot->entries, &entry->link);
}

static void find_earliest(wheel_slot *slot) {
    slot->earliest = WHEEL_NEVER;
    for (list_link *link = slot->entries.next; link != &slot->entries; link = link->next) {
        uint64_t tick = container_of(link, timer_entry, link)->tick;
        if (tick < slot->earliest)
            slot->earliest = tick;
    }
}

void wheel_init(wheel *timers, uint64_t now) {
    timers->elapsed = now;
    timers->count = 0;
    memset(timers->occupied, 0, sizeof timers->occupied);
    list_init(&timers->due);
    list_init(&timers->overdue);
}

void wheel_insert(wheel *timers, timer_entry *entry, uint64_t tick) {
    entry->tick = tick;
    timers->count++;
    if (tick > timers->elapsed)
        place(timers, entry);
    else
        list_append(&timers->overdue, &entry->link);
}

void wheel_remove(wheel *timers, timer_entry *entry) {
    list_remove(&entry->link);
    timers->count--;
    if (entry->tick <= timers->elapsed)
        return;
    position at = position_of(timers, entry->tick);
    wheel_slot *slot = &timers->slots[at.level][at.digit];
    if (--slot->count == 0)
        timers->occupied[at.level] &= ~(UINT64_C(1) << at.digit);
    else if (slot->count == SPARSE_SLOT ||
             (slot->count < SPARSE_SLOT && entry->tick == slot->earliest))
        find_earliest(slot);
}

uint64_t wheel_next(const wheel *timers) {
    position first;
    if (!list_is_empty(&timers->due) || !list_is_empty(&timers->overdue))
        return timers->elapsed;
    return find_first(timers, &first) ? timers->slots[first.level][first.digit].earliest
                                      : WHEEL_NEVER;
}

/* `elapsed` has just moved into this slot's range, so each entry now belongs further down. */
static void cascade(wheel *timers, wheel_slot *slot) {
    for (list_link *link = slot->entries.next, *next; link != &slot->entries; link = next) {
        next = link->next;
        timer_entry *entry = container_of(link, timer_entry, link);
        if (entry->tick > timers->elapsed)
            place(timers, entry);
        else
            list_append(&timers->due, link);
    }
}

void wheel_advance(wheel *timers, uint64_t now) {
    list_splice(&timers->due, &timers->overdue);
    for (position first; find_first(timers, &first);) {
        wheel_slot *slot = &timers->slots[first.level][first.digit];
        unsigned shift = first.level * WHEEL_DIGIT_BITS;
        if (slot->earliest >> shift > now >> shift)
            break;
        /* Going straight to the earliest entry skips the levels that would only pass it on. */
        timers->elapsed = slot->earliest < now ? slot->earliest : now;
        timers->occupied[first.level] &= ~(UINT64_C(1) << first.digit);
        if (first.level == 0)
            list_splice(&timers->due, &slot->entries);
        else
            cascade(timers, slot);
    }
    if (now > timers->elapsed)
        timers->elapsed = now;
}
