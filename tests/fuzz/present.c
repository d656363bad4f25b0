#include "tests/fuzz/fuzz.h"
#include "trace/read/saved.h"
#include "web/server/export.h"
#include "web/server/lists.h"
#include "web/server/metrics.h"
#include "web/server/report.h"
#include "web/server/timeline.h"

#define MAX_BROADCASTS 4

static void check_json(cJSON *json) {
    REQUIRE(json);
    cJSON_Delete(json);
}

static void present_findings(const capture *cap, int64_t threshold, FILE *sink) {
    diagnosis found;
    REQUIRE(diagnose(cap, &(diagnose_options){.threshold_ns = threshold}, &found) == 0);
    check_json(findings_json(cap, &found));
    REQUIRE(metrics_write(cap, &found, sink));
    diagnosis_free(&found);
}

static void present_timeline(const capture *cap) {
    lanes *all = lanes_build(cap, cap->process.now);
    REQUIRE(all);
    if (all->start < all->end)
        check_json(
            timeline_json(all, &(timeline_query){.from = all->start, .to = all->end, .width = 16}));
    lanes_free(all);
}

/* Whatever could be read must also survive being saved. */
static void save_and_reopen(const capture *cap) {
    char *bytes;
    size_t size;
    FILE *file = open_memstream(&bytes, &size);
    REQUIRE(saved_write(cap, file) == 0 && fclose(file) == 0);
    capture *again;
    read_error error;
    file = fmemopen(bytes, size, "r");
    if (saved_read(file, &again, &error) != 0)
        REQUIRE(!fprintf(stderr, "%s\n", error.text));
    fclose(file);
    capture_free(again);
    free(bytes);
}

void present(capture *cap) {
    FILE *sink = fopen("/dev/null", "we");
    check_json(state_json(cap));
    present_findings(cap, 0, sink);
    present_findings(cap, 1000, sink);
    check_json(broadcasts_json(cap, &(broadcast_query){.to = INT64_MAX, .limit = 3}));
    for (size_t i = 0; i < cap->broadcasts.count && i < MAX_BROADCASTS; i++)
        check_json(broadcast_json(cap, &cap->broadcasts.items[i]));
    check_json(tasks_json(cap, &(task_query){.state = -1, .sort = SORT_NAME, .limit = 8}));
    check_json(events_json(cap, &(event_query){.to = INT64_MAX - 1, .thread = -1, .limit = 16}));
    present_timeline(cap);
    REQUIRE(export_write(cap, sink) == 0);
    save_and_reopen(cap);
    fclose(sink);
    capture_free(cap);
}
