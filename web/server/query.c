#include "web/server/query.h"

#include "trace/duration.h"

#include <errno.h>
#include <stdlib.h>

bool query_integer(const char *text, int64_t min, int64_t max, int64_t *value) {
    text_span digits = span_trim(span_of(text));
    char *end;
    errno = 0;
    *value = strtoll(digits.start, &end, 10);
    return digits.length && end == digits.start + digits.length && errno == 0 && *value >= min &&
           *value <= max;
}

bool query_time(const char *text, int64_t *ns) {
    if (query_integer(text, -QUERY_MAX_TIME, QUERY_MAX_TIME, ns))
        return true;
    text = span_trim(span_of(text)).start;
    bool negative = text[0] == '-';
    if (!duration_parse(text + negative, ns) || *ns > QUERY_MAX_TIME)
        return false;
    *ns = negative ? -*ns : *ns;
    return true;
}

bool query_choice(const char *text, const char *choices, int *index) {
    text_span wanted = span_trim(span_of(text)), choice;
    for (*index = 0; span_next_item(&choices, &choice); ++*index)
        if (span_is(wanted, choice))
            return true;
    return false;
}
