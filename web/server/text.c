#include "web/server/text.h"

#include <iconv.h>
#include <stdint.h>
#include <stdlib.h>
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

bool text_contains(const char *text, const char *part) {
    return strcasestr(text, part) != NULL;
}

static bool is_shown(uint32_t c) {
    bool control = c < 0x20 || (c >= 0x7f && c < 0xa0);
    bool direction = (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
    return !control && !direction && c <= 0x10ffff;
}

char *text_clean(const char *bytes) {
    size_t left = strlen(bytes), plain = 0;
    while (bytes[plain] >= ' ' && bytes[plain] <= '~')
        plain++;
    if (plain == left)
        return strdup(bytes);
    /* Unlike mbrtowc, iconv does not depend on the host program's locale. */
    iconv_t decoder = iconv_open("WCHAR_T", "UTF-8");
    if ((intptr_t)decoder == -1)
        return NULL;
    char *clean = malloc(3 * left + 1), *out = clean;
    for (char *in = (char *)bytes; clean && left;) {
        uint32_t c = 0;
        char *start = in, *decoded = (char *)&c;
        size_t room = sizeof c;
        iconv(decoder, &in, &left, &decoded, &room);
        if (in == start)
            in++, left--;
        out = is_shown(c) ? mempcpy(out, start, (size_t)(in - start)) : stpcpy(out, "\uFFFD");
    }
    if (clean)
        *out = '\0';
    iconv_close(decoder);
    return clean;
}
