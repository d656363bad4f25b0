#include "web/server/metrics.h"

#include "web/server/text.h"
#include "web/server/threads.h"

#include <inttypes.h>
#include <stdlib.h>

#define NUMBER_SIZE 32

/* The id tells apart pools of one name. A byte of the name takes at most three here. */
typedef struct pool_series {
    const cap_pool *pool;
    const pool_totals *totals;
    char labels[3 * CAP_NAME_SIZE + 48];
} pool_series;

typedef struct exposition {
    FILE *out;
    CAP_TABLE(pool_series) pools;
} exposition;

/* %f would follow the host program's locale. */
static const char *seconds(uint64_t ns, char text[NUMBER_SIZE]) {
    int length =
        snprintf(text, NUMBER_SIZE, "%" PRIu64 ".%09" PRIu64, ns / 1000000000, ns % 1000000000);
    while (text[length - 1] == '0')
        length--;
    text[length - (text[length - 1] == '.')] = '\0';
    return text;
}

static bool label_pool(pool_series *series) {
    char *name = text_clean(series->pool->name);
    if (!name)
        return false;
    char *to = series->labels + snprintf(series->labels, sizeof series->labels,
                                         "pool_id=\"%u\",pool=\"", series->pool->id);
    for (const char *from = name; *from; from++) {
        if (*from == '"' || *from == '\\')
            *to++ = '\\';
        *to++ = *from;
    }
    *to = '"';
    free(name);
    return true;
}

static void family(FILE *out, const char *name, const char *type, const char *help) {
    (void)fprintf(out, "# HELP rouse_%s %s\n# TYPE rouse_%s %s\n", name, help, name, type);
}

static void write_process(FILE *out, const capture *cap, const diagnosis *found) {
    uint64_t open[FINDING_KINDS] = {0};
    int64_t latest[FINDING_KINDS] = {0};
    CAP_EACH(each, found->findings) {
        open[each->kind] += each->open;
        int64_t at = each->last_at > each->to ? each->last_at : each->to;
        if (at > latest[each->kind])
            latest[each->kind] = at;
    }
    family(out, "open_findings", "gauge", "Findings whose trouble still lasts.");
    for (finding_kind kind = 0; kind < FINDING_KINDS; kind++)
        (void)fprintf(out, "rouse_open_findings{kind=\"%s\"} %" PRIu64 "\n",
                      finding_kind_name(kind), open[kind]);
    family(out, "last_finding_timestamp_seconds", "gauge",
           "When trouble of this kind was last seen, or 0.");
    char text[NUMBER_SIZE];
    for (finding_kind kind = 0; kind < FINDING_KINDS; kind++)
        (void)fprintf(
            out, "rouse_last_finding_timestamp_seconds{kind=\"%s\"} %s\n", finding_kind_name(kind),
            seconds(latest[kind] ? (uint64_t)(latest[kind] + cap->process.wall_offset) : 0, text));
    family(out, "process_exited", "gauge", "1 if the observed process has exited.");
    (void)fprintf(out, "rouse_process_exited %d\n", cap->process.status == STATUS_EXITED);
    family(out, "unrecorded_total", "counter", "What the recorder had no room for.");
    (void)fprintf(out,
                  "rouse_unrecorded_total{what=\"threads\"} %" PRIu64 "\n"
                  "rouse_unrecorded_total{what=\"tasks\"} %" PRIu64 "\n"
                  "rouse_unrecorded_total{what=\"names\"} %" PRIu64 "\n",
                  cap->process.lost_threads, cap->process.lost_tasks, cap->process.lost_names);
}

#define PER_POOL(name, type, help, value) \
    family(self->out, name, type, help);  \
    CAP_EACH(each, self->pools)           \
    (void)fprintf(self->out, "rouse_" name "{%s} %" PRIu64 "\n", each->labels, each->value)

static void write_counters(const exposition *self) {
    PER_POOL("broadcasts_total", "counter", "Broadcasts begun.", pool->broadcasts);
    PER_POOL("injected_jobs_total", "counter", "Jobs that came from outside.", pool->injected);
    PER_POOL("finished_total", "counter", "Jobs, shares and task steps run.", totals->finished);
    PER_POOL("steals_total", "counter", "Jobs taken from another worker.", totals->steals);
    PER_POOL("parks_total", "counter", "Times a worker parked.", totals->parks);
    PER_POOL("failures_total", "counter", "Detached work that failed.", totals->failures);
}

static void write_gauges(const exposition *self) {
    PER_POOL("queued_jobs", "gauge", "Jobs and shares that wait for a worker.", totals->queued);
    PER_POOL("tasks", "gauge", "Tasks started and not finished.", totals->tasks);
    PER_POOL("timers", "gauge", "Armed timers.", totals->timers);
    PER_POOL("descriptors", "gauge", "Descriptors being polled.", totals->descriptors);
    char text[NUMBER_SIZE];
    family(self->out, "oldest_queued_age_seconds", "gauge",
           "How long the oldest queued job or share has waited.");
    CAP_EACH(each, self->pools)
        (void)fprintf(self->out, "rouse_oldest_queued_age_seconds{%s} %s\n", each->labels,
                      seconds((uint64_t)each->totals->oldest_queued, text));
    family(self->out, "workers", "gauge", "Workers in each state.");
    CAP_EACH(each, self->pools)
        for (unsigned phase = 0; phase <= PHASE_AWAY; phase++)
            (void)fprintf(self->out, "rouse_workers{%s,state=\"%s\"} %" PRIu64 "\n", each->labels,
                          trace_phase_name(phase), each->totals->in_phase[phase]);
}

static void write_histogram(FILE *out, const char *name, const char *labels,
                            const cap_histogram *histogram) {
    char text[NUMBER_SIZE];
    uint64_t count = 0;
    for (unsigned i = 0; i < CAP_BUCKETS; i++) {
        count += histogram->buckets[i];
        (void)fprintf(out, "rouse_%s_bucket{%s,le=\"%s\"} %" PRIu64 "\n", name, labels,
                      i + 1 < CAP_BUCKETS ? seconds(UINT64_C(1000) << i, text) : "+Inf", count);
    }
    (void)fprintf(out, "rouse_%s_sum{%s} %s\nrouse_%s_count{%s} %" PRIu64 "\n", name, labels,
                  seconds(histogram->sum_ns, text), name, labels, count);
}

static void write_histograms(const exposition *self) {
    const char *name = "broadcast_duration_seconds";
    family(self->out, name, "histogram", "From a broadcast's first push to its last share's end.");
    CAP_EACH(each, self->pools)
        write_histogram(self->out, name, each->labels, &each->pool->broadcast_latency);
    name = "wake_latency_seconds";
    family(self->out, name, "histogram", "From a notify to the end of the worker's park.");
    CAP_EACH(each, self->pools)
        write_histogram(self->out, name, each->labels, &each->pool->wake_latency);
}

bool metrics_write(const capture *cap, const diagnosis *found, FILE *out) {
    exposition self = {.out = out};
    pool_totals *totals = threads_total(cap);
    bool failed = !totals;
    for (size_t i = 0; !failed && i < cap->pools.count; i++) {
        pool_series *series = cap->pools.items[i].closed ? NULL : TABLE_ADD(self.pools, 1, &failed);
        if (series) {
            *series = (pool_series){.pool = &cap->pools.items[i], .totals = &totals[i]};
            failed = !label_pool(series);
        }
    }
    if (!failed) {
        write_process(out, cap, found);
        write_counters(&self);
        write_gauges(&self);
        write_histograms(&self);
    }
    free(self.pools.items);
    free(totals);
    return !failed;
}

void metrics_write_frozen(size_t bytes, FILE *out) {
    family(out, "frozen_bytes", "gauge", "Detail that the server keeps for findings.");
    (void)fprintf(out, "rouse_frozen_bytes %zu\n", bytes);
}
