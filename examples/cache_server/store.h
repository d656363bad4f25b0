/* The keys and their values, for any thread. */
#ifndef CACHE_STORE_H
#define CACHE_STORE_H

#include "protocol.h"

void store_init(void);
void store_clear(void);
long long store_count(void);

/* Replies with the value, if there is one. */
bool store_get(text key, buffer *out);
bool store_delete(text key);

/* 0, or -ENOMEM if there is no memory or a new key would be more than `most_keys`. */
int store_set(text key, text value, long long most_keys);
/* Also -EINVAL if the value is no number, or too large. */
int store_increment(text key, long long most_keys, long long *result);

#endif
