/* Interned names. Finding one takes no lock; only the first use of a name does. */
#include "trace/record/emit.h"
#include "trace/record/region.h"

#include <errno.h>
#include <string.h>

#define BUCKETS (2 * RECORD_MAX_NAMES)

static _Atomic uint16_t buckets[BUCKETS];

size_t name_copy(char to[RECORD_NAME_SIZE], const char *from) {
    size_t length = strnlen(from, RECORD_NAME_SIZE - 1);
    for (int i = 0; i < 3 && length && (from[length] & 0xc0) == 0x80; i++)
        length--;
    memcpy(to, from, length);
    to[length] = '\0';
    return length;
}

const char *record_name_text(uint32_t name) {
    return name && region && name < region_used(TABLE_NAMES) ? region_item(TABLE_NAMES, name)
                                                             : NULL;
}

/* Returns the name, or 0 with *bucket at the empty place where it belongs. */
static uint32_t find(const char *text, uint32_t *bucket) {
    for (;; *bucket = (*bucket + 1) % BUCKETS) {
        uint32_t name = buckets[*bucket];
        if (!name || strcmp(region_item(TABLE_NAMES, name), text) == 0)
            return name;
    }
}

static __attribute__((cold)) uint32_t add(const char *text, uint32_t bucket) {
    int saved = errno;
    pthread_mutex_lock(&region_lock);
    uint32_t name = find(text, &bucket), next = region_used(TABLE_NAMES);
    next += next == 0;
    bool added = !name && region_reserve(region, TABLE_NAMES, next + 1);
    if (added) {
        name = next;
        name_copy(region_item(TABLE_NAMES, name), text);
        region_publish(TABLE_NAMES, name + 1);
        buckets[bucket] = (uint16_t)name;
    }
    pthread_mutex_unlock(&region_lock);
    errno = saved;
    if (added)
        gate_name_text(name, text);
    return name;
}

uint32_t record_name(const char *name) {
    if (!name)
        return 0;
    recorder_start();
    char text[RECORD_NAME_SIZE];
    size_t length = name_copy(text, name);
    uint32_t hash = 2166136261U;
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ (uint8_t)text[i]) * 16777619U;
    uint32_t bucket = hash % BUCKETS, found = find(text, &bucket);
    if (!found && region_used(TABLE_NAMES) < RECORD_MAX_NAMES)
        found = add(text, bucket);
    if (!found)
        __atomic_fetch_add(&region->lost_names, 1, __ATOMIC_SEQ_CST);
    return found;
}

void names_reset(void) {
    memset((void *)buckets, 0, sizeof buckets);
}
