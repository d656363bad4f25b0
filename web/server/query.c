#include "web/server/query.h"

#include <string.h>

/* strtoll and strtod follow the host program's locale, and take forms such as hex and "nan". */
static size_t take_digits(text_span *text, int64_t *value) {
    size_t count = 0;
    for (*value = 0; count < text->length; count++) {
        int digit = text->start[count] - '0';
        if (digit < 0 || digit > 9)
            break;
        if (__builtin_mul_overflow(*value, 10, value) ||
            __builtin_add_overflow(*value, digit, value))
            return 0;
    }
    *text = (text_span){text->start + count, text->length - count};
    return count;
}

static bool take(text_span *text, char wanted) {
    if (!text->length || text->start[0] != wanted)
        return false;
    *text = (text_span){text->start + 1, text->length - 1};
    return true;
}

bool query_integer(const char *text, int64_t min, int64_t max, int64_t *value) {
    text_span rest = span_trim(span_of(text));
    bool negative = take(&rest, '-');
    if (!take_digits(&rest, value) || rest.length)
        return false;
    if (negative)
        *value = -*value;
    return *value >= min && *value <= max;
}

static int64_t unit_ns(text_span unit) {
    static const struct {
        const char *name;
        int64_t ns;
    } units[] = {{"", 1},
                 {"ns", 1},
                 {"us", 1000},
                 {"µs", 1000},
                 {"ms", 1000000},
                 {"s", 1000000000},
                 {"m", 60000000000},
                 {"min", 60000000000},
                 {"h", 3600000000000}};
    for (size_t i = 0; i < sizeof units / sizeof *units; i++)
        if (span_is(unit, span_of(units[i].name)))
            return units[i].ns;
    return 0;
}

bool query_time(const char *text, int64_t *ns) {
    text_span rest = span_trim(span_of(text));
    bool negative = take(&rest, '-');
    int64_t whole, fraction = 0;
    size_t digits = take_digits(&rest, &whole);
    size_t decimals = take(&rest, '.') ? take_digits(&rest, &fraction) : 0;
    int64_t unit = unit_ns(span_trim(rest));
    if (digits + decimals == 0 || unit == 0 || whole >= QUERY_MAX_TIME / unit)
        return false;
    __int128 part = (__int128)fraction * unit;
    while (decimals--)
        part /= 10;
    *ns = (whole * unit + (int64_t)part) * (negative ? -1 : 1);
    return true;
}

bool query_choice(const char *text, const char *choices, int *index) {
    text_span wanted = span_trim(span_of(text)), choice;
    for (*index = 0; span_next_item(&choices, &choice); ++*index)
        if (span_is(wanted, choice))
            return true;
    return false;
}
