/* Each lane becomes up to three tracks: its nested jobs and waits, its states with the parks inside
 * them, and the two ends of its arrows. Those ends are slices of their own, tied by id, so that no
 * viewer has to guess which slice an arrow belongs to. Broadcasts and users' spans overlap freely,
 * so they are asynchronous events. */
#include "web/server/export.h"

#include "web/server/lanes.h"
#include "web/server/lists.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define NAMES 1024

typedef enum {
    TRACK_JOBS,
    TRACK_STATES,
    TRACK_WAKES,
    TRACKS
} track;

typedef struct quoted_name {
    trace_event meaning;
    char *text;
} quoted_name;

typedef struct exporter {
    const lanes *all;
    FILE *out;
    int64_t origin;
    int status;
    uint64_t ids;
    quoted_name names[NAMES]; /* recently used */
} exporter;

/* Takes a holder with one member, and prints that member's value. */
static char *print_value(exporter *self, cJSON *holder) {
    holder = json_finish(holder);
    char *text = holder ? cJSON_PrintUnformatted(holder->child) : NULL;
    cJSON_Delete(holder);
    if (!text)
        self->status = -ENOMEM;
    return text;
}

static char *quote(exporter *self, const char *bytes) {
    cJSON *holder = json_begin();
    json_text(holder, "value", bytes);
    return print_value(self, holder);
}

static const char *quoted_slice_name(exporter *self, trace_event meaning) {
    meaning.b = meaning.d = 0;
    quoted_name *known = &self->names[(meaning.a / 8 + meaning.c * 61ULL + meaning.e) % NAMES];
    if (!known->text || memcmp(&known->meaning, &meaning, sizeof meaning) != 0) {
        char text[CAP_LABEL_SIZE];
        cJSON_free(known->text);
        *known = (quoted_name){meaning, quote(self, slice_name(self->all->cap, &meaning, text))};
    }
    return known->text ? known->text : "null";
}

static bool goes_on(exporter *self) {
    if (self->status == 0 && ferror(self->out))
        self->status = errno ? -errno : -EIO;
    return self->status == 0;
}

/* A thread can have two lanes, and tids are reused, so tracks are numbered afresh. */
static size_t track_id(const exporter *self, const lane *of, track which) {
    return 2 + (size_t)(of - self->all->items) * TRACKS + which;
}

/* Leaves the event's object open. Times are microseconds. */
static void begin_event(exporter *self, char phase, size_t track_number, int64_t time) {
    int64_t ns = time > self->origin ? time - self->origin : 0;
    (void)fprintf(self->out, ",\n{\"ph\":\"%c\",\"pid\":1,\"tid\":%zu,\"ts\":%" PRId64 ".%03d",
                  phase, track_number, ns / 1000, (int)(ns % 1000));
}

static void begin_slice(exporter *self, size_t track_number, int64_t start, int64_t end) {
    begin_event(self, 'X', track_number, start);
    (void)fprintf(self->out, ",\"dur\":%" PRId64 ".%03d", (end - start) / 1000,
                  (int)((end - start) % 1000));
}

static void write_async(exporter *self, const char *category, const char *name, int64_t start,
                        int64_t end) {
    self->ids++;
    for (int edge = 0; edge < 2; edge++) {
        begin_event(self, edge ? 'e' : 'b', 1, edge ? end : start);
        (void)fprintf(self->out, ",\"cat\":\"%s\",\"id2\":{\"local\":%" PRIu64 "},\"name\":%s}",
                      category, self->ids, name);
    }
}

static void write_name(exporter *self, const char *of_what, size_t track_number, const char *text) {
    char *name = quote(self, text);
    if (name)
        (void)fprintf(self->out,
                      "{\"ph\":\"M\",\"pid\":1,\"tid\":%zu,\"name\":\"%s_name\","
                      "\"args\":{\"name\":%s}}",
                      track_number, of_what, name);
    cJSON_free(name);
}

static void name_tracks(exporter *self, const lane *of) {
    static const char *const suffixes[TRACKS] = {"", " state", " wakes"};
    for (track which = 0; which < TRACKS; which++) {
        char text[CAP_LABEL_SIZE];
        (void)snprintf(text, sizeof text, "%s (%u)%s", of->thread->name, of->thread->tid,
                       suffixes[which]);
        (void)fputs(",\n", self->out);
        write_name(self, "thread", track_id(self, of, which), text);
    }
}

/* A damaged capture could have a slice stick out of the one around it, which viewers reject. */
static void write_jobs(exporter *self, const lane *of) {
    size_t next[LANE_JOB_ROWS] = {0};
    int64_t ends[LANE_JOB_ROWS];
    for (int depth = 0; depth >= 0 && goes_on(self);) {
        const slice_row *row = &of->jobs[depth < LANE_JOB_ROWS ? depth : 0];
        int64_t limit = depth ? ends[depth - 1] : INT64_MAX;
        if (depth == LANE_JOB_ROWS || next[depth] == row->count ||
            row->items[next[depth]].start >= limit) {
            depth--;
            continue;
        }
        const slice *each = &row->items[next[depth]++];
        uint32_t count;
        trace_event meaning = slice_meaning(self->all->cap, each, &count);
        ends[depth] = each->end < limit ? each->end : limit;
        begin_slice(self, track_id(self, of, TRACK_JOBS), each->start, ends[depth++]);
        const char *name = quoted_slice_name(self, meaning);
        if (meaning.kind == EVENT_job_begin)
            (void)fprintf(self->out,
                          ",\"name\":%s,\"cat\":\"%s\",\"args\":{\"id\":\"%" PRIu64
                          "\",\"count\":%u}}",
                          name, trace_job_name(meaning.e), meaning.b, count);
        else
            (void)fprintf(self->out, ",\"name\":%s}", name);
    }
}

static void write_states(exporter *self, const lane *of) {
    size_t number = track_id(self, of, TRACK_STATES), park = 0;
    for (size_t i = 0; i + 1 < of->stretches.count && goes_on(self); i++) {
        const stretch *each = &of->stretches.items[i];
        int64_t end = each[1].start;
        if (each->state == LANE_AWAY)
            continue;
        begin_slice(self, number, each->start, end);
        (void)fprintf(self->out, ",\"cat\":\"state\",\"name\":\"%s\"}",
                      each->state == LANE_UNKNOWN ? "no data" : lane_state_name(each->state));
        for (; park < of->parks.count && of->parks.items[park].start < end; park++) {
            const slice *inner = &of->parks.items[park];
            uint32_t count;
            if (inner->start < each->start || inner->end > end)
                continue;
            begin_slice(self, number, inner->start, inner->end);
            (void)fprintf(self->out, ",\"cat\":\"park\",\"name\":%s,\"args\":{\"ended\":\"%s\"}}",
                          quoted_slice_name(self, slice_meaning(self->all->cap, inner, &count)),
                          trace_ended_name(inner->ended));
        }
    }
}

static void write_arrow(exporter *self, const lane *of, const arrow *each) {
    static const char *const ends[][2] = {
        [ARROW_WAKE] = {"notify", "woken"},
        [ARROW_NOOP] = {"notify, woke nobody", "notified while awake"},
        [ARROW_UNANSWERED] = {"notify, unanswered", "still asleep"},
        [ARROW_PUSH] = {"push", "share starts"},
        [ARROW_TASK] = {"task wake", "task resumes"},
        [ARROW_LATCH] = {"latch set", "wait ends"}};
    self->ids++;
    for (int in = 0; in < 2; in++) {
        /* Viewers sort by time, so an arrow with no length could come out backwards. */
        int64_t time = !in ? each->from : each->to > each->from ? each->to : each->from + 1;
        begin_slice(self, track_id(self, in ? &self->all->items[each->target] : of, TRACK_WAKES),
                    time, time);
        (void)fprintf(
            self->out,
            ",\"cat\":\"%s\",\"name\":\"%s\",\"bind_id\":\"0x%" PRIx64 "\",\"flow_%s\":true}",
            arrow_kind_name(each->kind), ends[each->kind][in], self->ids, in ? "in" : "out");
    }
}

static void write_instant(exporter *self, const lane *of, const trace_event *event) {
    cJSON *holder = json_begin();
    event_fields_json(json_object(holder, "value"), self->all->cap, event);
    char *fields = print_value(self, holder);
    if (!fields)
        return;
    begin_event(self, 'i', track_id(self, of, TRACK_WAKES), (int64_t)event->time);
    (void)fprintf(self->out, ",\"s\":\"t\",\"cat\":\"event\",\"name\":\"%s\",\"args\":%s}",
                  trace_kind_name(event->kind), fields);
    cJSON_free(fields);
}

static void write_lane(exporter *self, const lane *of) {
    name_tracks(self, of);
    write_jobs(self, of);
    write_states(self, of);
    for (size_t i = 0; i < of->arrows.count && goes_on(self); i++)
        write_arrow(self, of, &of->arrows.items[i]);
    for (size_t i = 0; i < of->notable.count && goes_on(self); i++)
        write_instant(self, of, of->notable.items[i].event);
    for (const slice_row *row = of->spans; row < of->spans + LANE_SPAN_ROWS; row++)
        for (size_t i = 0; i < row->count && goes_on(self); i++) {
            uint32_t count;
            trace_event meaning = slice_meaning(self->all->cap, &row->items[i], &count);
            write_async(self, "span", quoted_slice_name(self, meaning), row->items[i].start,
                        row->items[i].end);
        }
}

static void write_broadcasts(exporter *self) {
    const capture *cap = self->all->cap;
    for (size_t i = 0; i < cap->broadcasts.count && goes_on(self); i++) {
        const cap_broadcast *each = &cap->broadcasts.items[i];
        char function[CAP_LABEL_SIZE], text[CAP_LABEL_SIZE + 16];
        (void)snprintf(text, sizeof text, "broadcast %s",
                       capture_function(cap, each->function, function));
        char *name = quote(self, text);
        if (name)
            write_async(self, "broadcast", name, each->began,
                        each->ended ? each->ended : cap->process.now);
        cJSON_free(name);
    }
}

static int64_t earliest(const lanes *all) {
    int64_t time = all->start;
    CAP_EACH(broadcast, all->cap->broadcasts)
        if (broadcast->began > 0 && broadcast->began < time)
            time = broadcast->began;
    CAP_EACH(frame, all->cap->frames)
        if (frame->since > 0 && frame->since < time)
            time = frame->since;
    return time;
}

int export_write(const capture *cap, FILE *out) {
    lanes *all = lanes_build(cap, lanes_end(cap));
    exporter *self = all ? calloc(1, sizeof *self) : NULL;
    if (!self) {
        lanes_free(all);
        return -ENOMEM;
    }
    *self = (exporter){.all = all, .out = out, .origin = earliest(all)};
    char process[CAP_LABEL_SIZE];
    (void)snprintf(process, sizeof process, "%s (%u)", cap->process.name, cap->process.pid);
    (void)fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n", out);
    write_name(self, "process", 1, process);
    write_broadcasts(self);
    for (size_t i = 0; i < all->count && goes_on(self); i++)
        write_lane(self, &all->items[i]);
    (void)fputs("\n]}\n", out);
    (void)fflush(out);
    int status = goes_on(self) ? 0 : self->status;
    for (size_t i = 0; i < NAMES; i++)
        cJSON_free(self->names[i].text);
    free(self);
    lanes_free(all);
    return status;
}
