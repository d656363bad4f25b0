/* Durations and times of day. */
#include "trace/duration.h"
#include "tests/fuzz/fuzz.h"
#include "trace/diagnose/diagnose.h"
#include "web/cli/options.h"
#include "web/server/query.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = strndup((const char *)data, size);
    int64_t ns;
    int64_t again;
    int seconds;
    if (duration_parse(text, &ns)) {
        /* What rouse prints can be typed back, and means about the same. */
        char printed[DURATION_SIZE];
        REQUIRE(ns >= 0);
        REQUIRE(ns > QUERY_MAX_TIME || (duration_parse(duration_text(ns, printed), &again) &&
                                        llabs(again - ns) <= ns / 10));
    }
    if (query_time(text, &ns))
        REQUIRE(llabs(ns) <= QUERY_MAX_TIME);
    if (time_of_day_parse(text, &seconds))
        REQUIRE(seconds >= 0 && seconds <= 86401);
    free(text);
    return 0;
}
