/* Durations as people type them. Inline, because the recorder and the command both read them. */
#ifndef ROUSE_TRACE_DURATION_H
#define ROUSE_TRACE_DURATION_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <strings.h>

#define DURATION_BLANKS " \t\r\n"

/* Nanoseconds in the unit that the `length` bytes at `word` name, or 0. */
static inline double duration_unit(const char *word, size_t length) {
    static const struct {
        double ns;
        const char *words[6];
    } units[] = {
        {1, {"ns", "nsec", "nanosecond", "nanoseconds"}},
        {1e3, {"us", "\xc2\xb5s", "\xce\xbcs", "usec", "microsecond", "microseconds"}},
        {1e6, {"ms", "msec", "msecs", "millisecond", "milliseconds"}},
        {1e9, {"s", "sec", "secs", "second", "seconds"}},
        {60e9, {"m", "min", "mins", "minute", "minutes"}},
        {3600e9, {"h", "hr", "hrs", "hour", "hours"}},
        {86400e9, {"d", "day", "days"}},
    };
    for (size_t i = 0; i < sizeof units / sizeof *units; i++)
        for (size_t j = 0; j < 6 && units[i].words[j]; j++)
            if (strlen(units[i].words[j]) == length &&
                strncasecmp(units[i].words[j], word, length) == 0)
                return units[i].ns;
    return 0;
}

/* Reads "250ms", "1.5 s", "2 Minutes" or "1m30s", whatever the locale. Only 0 needs no unit. */
static inline bool duration_parse(const char *text, int64_t *ns) {
    double total = 0;
    text += strspn(text, DURATION_BLANKS);
    do {
        double number = 0, divisor = 1;
        bool digits = false, point = false;
        for (; (*text >= '0' && *text <= '9') || (*text == '.' && !point); text++) {
            if (*text == '.') {
                point = true;
                continue;
            }
            digits = true;
            number = number * 10 + (*text - '0');
            divisor *= point ? 10 : 1;
        }
        text += strspn(text, DURATION_BLANKS);
        size_t length = strcspn(text, "0123456789." DURATION_BLANKS);
        double unit = duration_unit(text, length);
        if (!digits || (unit == 0 && (*text || number != 0)))
            return false;
        total += number * unit / divisor;
        text += length + strspn(text + length, DURATION_BLANKS);
    } while (*text);
    if (!(total < 4e18))
        return false;
    *ns = (int64_t)(total + 0.5);
    return true;
}

#endif
