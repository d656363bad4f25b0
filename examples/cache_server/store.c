/* A hash table in shards. Nothing suspends inside a shard, so a pthread mutex is all that it needs.
 */
#include "store.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SHARD_BITS 6
#define SHARDS (1 << SHARD_BITS)

typedef struct entry {
    struct entry *next;
    uint64_t hash;
    size_t key_size;
    size_t value_size;
    char bytes[]; /* the key, then the value */
} entry;

typedef struct shard {
    alignas(64) pthread_mutex_t mutex;
    entry **buckets;
    size_t bucket_count;
    size_t count;
    entry *first_bucket; /* serves until there is memory for more */
} shard;

/* Where a key is, or would go. Its shard is locked. */
typedef struct place {
    shard *shard;
    entry **link;
    uint64_t hash;
} place;

static shard shards[SHARDS];
static atomic_llong key_count;
static uint64_t hash_seed;

static void empty(shard *part) {
    part->first_bucket = NULL;
    part->buckets = &part->first_bucket;
    part->bucket_count = 1;
    part->count = 0;
}

void store_init(void) {
    arc4random_buf(&hash_seed, sizeof hash_seed);
    for (shard *part = shards; part < shards + SHARDS; part++) {
        pthread_mutex_init(&part->mutex, NULL);
        empty(part);
    }
}

static place find(text key) {
    uint64_t hash = hash_seed;
    for (size_t i = 0; i < key.size; i++) {
        hash = (hash ^ (unsigned char)key.bytes[i]) * UINT64_C(0x9e3779b97f4a7c15);
        hash ^= hash >> 32;
    }
    shard *part = &shards[hash >> (64 - SHARD_BITS)];
    pthread_mutex_lock(&part->mutex);
    entry **link = &part->buckets[hash % part->bucket_count];
    while (*link &&
           ((*link)->key_size != key.size || memcmp((*link)->bytes, key.bytes, key.size) != 0))
        link = &(*link)->next;
    return (place){part, link, hash};
}

static text value_of(const entry *found) {
    return (text){found->bytes + found->key_size, found->value_size};
}

static void free_buckets(shard *part) {
    if (part->buckets != &part->first_bucket)
        free((void *)part->buckets);
}

static void grow(shard *part) {
    size_t count = part->bucket_count * 4;
    entry **buckets = (entry **)calloc(count, sizeof(entry *));
    if (!buckets)
        return;
    for (size_t i = 0; i < part->bucket_count; i++) {
        for (entry *each = part->buckets[i], *next; each; each = next) {
            next = each->next;
            each->next = buckets[each->hash % count];
            buckets[each->hash % count] = each;
        }
    }
    free_buckets(part);
    part->buckets = buckets;
    part->bucket_count = count;
}

static int put(place at, text key, text value, long long most_keys) {
    entry *old = *at.link;
    entry *fresh = malloc(sizeof *fresh + key.size + value.size);
    if (!fresh)
        return -ENOMEM;
    if (!old && key_count++ >= most_keys) {
        key_count--;
        free(fresh);
        return -ENOMEM;
    }
    *fresh = (entry){old ? old->next : NULL, at.hash, key.size, value.size};
    memcpy(fresh->bytes, key.bytes, key.size);
    memcpy(fresh->bytes + key.size, value.bytes, value.size);
    *at.link = fresh;
    if (old)
        free(old);
    else if (++at.shard->count > at.shard->bucket_count)
        grow(at.shard);
    return 0;
}

bool store_get(text key, buffer *out) {
    place at = find(key);
    bool found = *at.link;
    if (found)
        reply_string(out, value_of(*at.link));
    pthread_mutex_unlock(&at.shard->mutex);
    return found;
}

int store_set(text key, text value, long long most_keys) {
    place at = find(key);
    int status = put(at, key, value, most_keys);
    pthread_mutex_unlock(&at.shard->mutex);
    return status;
}

int store_increment(text key, long long most_keys, long long *result) {
    place at = find(key);
    int status = -EINVAL;
    *result = 0;
    if (!*at.link || (text_to_number(value_of(*at.link), result) && *result < LLONG_MAX)) {
        char digits[24];
        int size = snprintf(digits, sizeof digits, "%lld", ++*result);
        status = put(at, key, (text){digits, (size_t)size}, most_keys);
    }
    pthread_mutex_unlock(&at.shard->mutex);
    return status;
}

bool store_delete(text key) {
    place at = find(key);
    entry *old = *at.link;
    bool found = old;
    if (found) {
        *at.link = old->next;
        at.shard->count--;
        key_count--;
    }
    pthread_mutex_unlock(&at.shard->mutex);
    free(old);
    return found;
}

long long store_count(void) {
    return key_count;
}

void store_clear(void) {
    for (shard *part = shards; part < shards + SHARDS; part++) {
        pthread_mutex_lock(&part->mutex);
        for (size_t i = 0; i < part->bucket_count; i++) {
            for (entry *each = part->buckets[i], *next; each; each = next) {
                next = each->next;
                free(each);
            }
        }
        key_count -= (long long)part->count;
        free_buckets(part);
        empty(part);
        pthread_mutex_unlock(&part->mutex);
    }
}
