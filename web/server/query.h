/* The values of query parameters. Pure functions: each returns false for what it cannot take, and
 * ignores surrounding spaces and case. */
#ifndef ROUSE_WEB_SERVER_QUERY_H
#define ROUSE_WEB_SERVER_QUERY_H

#include "web/server/text.h"

#include <stdint.h>

/* Times stay far enough from the ends of int64_t that sums and differences cannot overflow. */
#define QUERY_MAX_TIME (INT64_C(1) << 60)

bool query_integer(const char *text, int64_t min, int64_t max, int64_t *value);
/* Whole nanoseconds or a duration, either with an optional sign: "1500000", "-2s", "1.5 ms". */
bool query_time(const char *text, int64_t *ns);
/* The position of `text` among `choices`, which are separated by commas. */
bool query_choice(const char *text, const char *choices, int *index);

#endif
