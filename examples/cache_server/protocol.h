/* As much of the Redis protocol as redis-cli and redis-benchmark need. */
#ifndef CACHE_PROTOCOL_H
#define CACHE_PROTOCOL_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

#define MOST_WORDS 64

typedef struct text {
    const char *bytes;
    size_t size;
} text;

typedef struct buffer {
    char *bytes;
    size_t size;
    size_t capacity;
    bool failed; /* for want of memory, something is missing */
} buffer;

typedef struct request {
    size_t count;
    text words[MOST_WORDS]; /* these point into the input */
} request;

/* Makes room for `more` bytes. */
bool buffer_reserve(buffer *self, size_t more);

bool text_is(text word, const char *name); /* in any case */
bool text_to_number(text word, long long *number);

/* Returns how many bytes the first request takes; 0 if it is incomplete; -1 if it is malformed. */
ssize_t request_parse(text input, request *parsed);

/* `line` starts with its type, as in "+OK" or "-ERR why". */
void reply_line(buffer *out, const char *line);
/* An integer (':'), or the header of an array ('*') or a string ('$'). */
void reply_number(buffer *out, char type, long long number);
void reply_string(buffer *out, text string);

#endif
