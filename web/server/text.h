/* Pieces of strings, and names of unknown bytes made into text. */
#ifndef ROUSE_WEB_SERVER_TEXT_H
#define ROUSE_WEB_SERVER_TEXT_H

#include <stdbool.h>
#include <stddef.h>

#define TEXT_ALPHANUMERIC "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

typedef struct text_span {
    const char *start;
    size_t length;
} text_span;

text_span span_of(const char *text);
text_span span_trim(text_span text);
bool span_is(text_span text, text_span other); /* ignoring case */
/* Takes the next item of a comma-separated list, trimmed. Returns false after the last. */
bool span_next_item(const char **list, text_span *item);
bool text_contains(const char *text, const char *part); /* ignoring case */

/* A copy, from malloc, that is valid UTF-8 and cannot steer a terminal or reorder the text around
 * it: U+FFFD stands for each stray byte, control character and change of direction. */
char *text_clean(const char *bytes);

#endif
