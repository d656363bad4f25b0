#include "web/server/text.h"

#include <string.h>
#include <strings.h>

text_span span_of(const char *text) {
    return (text_span){text, strlen(text)};
}

static bool is_space(char c) {
    return c == ' ' || (c >= '\t' && c <= '\r');
}

text_span span_trim(text_span text) {
    while (text.length && is_space(text.start[0]))
        text = (text_span){text.start + 1, text.length - 1};
    while (text.length && is_space(text.start[text.length - 1]))
        text.length--;
    return text;
}

bool span_is(text_span text, text_span other) {
    return text.length == other.length && strncasecmp(text.start, other.start, text.length) == 0;
}

bool span_next_item(const char **list, text_span *item) {
    if (!*list)
        return false;
    const char *end = strchrnul(*list, ',');
    *item = span_trim((text_span){*list, (size_t)(end - *list)});
    *list = *end ? end + 1 : NULL;
    return true;
}
