#include "web/server/timeline.h"

#include "web/server/labels.h"

#include <stdlib.h>
#include <sys/param.h>

/* What one reply may hold, over all its lanes. */
#define MAX_PIXELS 262144
#define MAX_SLICES 24000
#define MAX_STRETCHES 6000
#define MAX_MARKS 4000

#define OVERVIEW_PIXELS 240
#define MIX_LEVELS 40
#define SLICE_MERGED 4 /* in a reply, beside SLICE_CUT and SLICE_OPEN */

typedef struct painter {
    const lanes *all;
    int64_t from, to;
    unsigned width;   /* of the screen */
    unsigned pixels;  /* of each lane's mix */
    int64_t grain;    /* slices shorter than this merge with their neighbours */
    size_t marks;     /* the most that one lane may show */
    size_t stretches; /* likewise; with more, it gets a mix */
    labels labels;
    bool shown[]; /* by lane */
} painter;

static int64_t pixel_edge(int64_t from, int64_t to, unsigned pixel, unsigned pixels) {
    return from + (int64_t)((__int128)(to - from) * pixel / pixels);
}

/* Any time at all gets the first level, so that brief work in a long sleep still shows. */
static char mix_level(int64_t part, int64_t whole) {
    if (part <= 0)
        return '0';
    return (char)('1' + (int)((double)part / (double)whole * (MIX_LEVELS - 1) + 0.5));
}

static void add_mix(cJSON *json, const painter *self, const lane *of) {
    char *text = calloc((size_t)self->pixels * LANE_MIXED + 1, 1), *next = text;
    if (!text) {
        json_give_up();
        return;
    }
    totals_cursor cursor = {0};
    int64_t left = self->from;
    state_totals before = lane_totals_at(of, &cursor, left);
    for (unsigned pixel = 1; pixel <= self->pixels; pixel++) {
        int64_t right = pixel_edge(self->from, self->to, pixel, self->pixels);
        state_totals after = lane_totals_at(of, &cursor, right);
        for (unsigned state = 0; state < LANE_MIXED; state++)
            *next++ = mix_level(after.ns[state] - before.ns[state], right - left);
        before = after;
        left = right;
    }
    json_text(json, "mix", text);
    free(text);
}

static void add_states(cJSON *json, const painter *self, const lane *of) {
    size_t first = lane_seek(of->stretches, 0, self->from);
    size_t end = lane_seek(of->stretches, first, self->to);
    if (end - first > self->stretches) {
        add_mix(json, self, of);
        return;
    }
    json_column column = {0};
    for (size_t i = first ? first - 1 : 0; i <= end && i < of->stretches.count; i++) {
        column_add(&column, of->stretches.items[i].start - self->from);
        column_add(&column, of->stretches.items[i].state);
    }
    json_add_column(json, "states", &column);
}

static int label_slice(painter *self, const slice *of, uint32_t *count, uint64_t *id) {
    trace_event meaning = slice_meaning(self->all->cap, of, count);
    bool numbered =
        meaning.kind == EVENT_job_begin && (meaning.e == JOB_SHARE || meaning.e == JOB_TASK);
    *id = numbered ? meaning.b : 0;
    meaning.b = 0;
    return label_of(&self->labels, meaning);
}

/* The end of the run of short slices, close together, that starts at `first`. */
static size_t run_end(const painter *self, const slice_row *row, size_t first) {
    size_t end = first + 1;
    if (row->items[first].end - row->items[first].start >= self->grain)
        return end;
    while (row->items[end - 1].end < self->to) {
        size_t further = lane_seek(*row, end, row->items[end - 1].end + self->grain);
        if (further == end)
            break;
        end = further;
    }
    return end;
}

static void add_row(cJSON *parent, const char *key, painter *self, const slice_row *row) {
    json_column column = {0};
    for (size_t i = lane_seek(*row, 0, self->from - 1), end;
         i < row->count && row->items[i].start <= self->to; i = end) {
        end = run_end(self, row, i);
        const slice *first = &row->items[i], *last = &row->items[end - 1];
        uint32_t count, unused;
        uint64_t id;
        int label = label_slice(self, first, &count, &id);
        if (first != last && label != label_slice(self, last, &unused, &id))
            label = NO_LABEL;
        column_add(&column, first->start - self->from);
        column_add(&column, last->end - self->from);
        column_add(&column, label);
        column_add(&column, first == last ? count : (int64_t)(end - i));
        column_add(&column, first == last ? (int64_t)id : 0);
        column_add(&column, first == last ? first->flags & (SLICE_CUT | SLICE_OPEN) : SLICE_MERGED);
    }
    json_add_column(parent, key, &column);
}

static unsigned rows_used(const slice_row *rows, unsigned count) {
    while (count && !rows[count - 1].count)
        count--;
    return count;
}

static void add_rows(cJSON *list, painter *self, const slice_row *rows, unsigned count) {
    for (unsigned row = 0; row < rows_used(rows, count); row++)
        add_row(list, NULL, self, &rows[row]);
}

/* The rest are drawn as slices and states. */
static bool is_mark(const trace_event *event) {
    switch (event->kind) {
    case EVENT_job_begin:
    case EVENT_job_end:
    case EVENT_jobs:
    case EVENT_searches:
    case EVENT_wait_begin:
    case EVENT_wait_end:
    case EVENT_span_begin:
    case EVENT_span_end:
    case EVENT_sleepy:
    case EVENT_awake:
    case EVENT_park:
    case EVENT_park_end:
        return false;
    default:
        return true;
    }
}

static void add_mark(json_column *column, painter *self, const trace_event *event) {
    column_add(column, (int64_t)event->time - self->from);
    column_add(column, label_of(&self->labels, *event));
}

static void add_marks(cJSON *json, painter *self, const lane *of) {
    const capture *cap = self->all->cap;
    size_t first = capture_seek(cap, of->thread, self->from);
    size_t end = capture_seek(cap, of->thread, self->to + 1);
    json_column column = {0};
    if (end - first <= self->marks) {
        for (size_t i = first; i < end; i++)
            if (is_mark(&cap->events.items[i]))
                add_mark(&column, self, &cap->events.items[i]);
    } else {
        int64_t spacing = (self->to - self->from) / (int64_t)self->marks;
        for (size_t i = lane_seek(of->notable, 0, self->from - 1);
             i < of->notable.count && of->notable.items[i].time <= self->to;
             i = lane_seek(of->notable, i, of->notable.items[i].time + spacing))
            add_mark(&column, self, of->notable.items[i].event);
    }
    json_add_column(json, "marks", &column);
}

static void add_gaps(cJSON *json, const painter *self, const lane *of) {
    json_column column = {0};
    for (size_t i = lane_seek(of->gaps, 0, self->from);
         i < of->gaps.count && of->gaps.items[i].from < self->to;) {
        const lane_gap *gap = &of->gaps.items[i];
        size_t end = lane_seek(of->gaps, i + 1, gap->to + self->grain);
        column_add(&column, gap->from - self->from);
        column_add(&column, of->gaps.items[end - 1].to - self->from);
        i = end;
    }
    json_add_column(json, "gaps", &column);
}

static void add_lane(cJSON *list, painter *self, const lane *of) {
    cJSON *json = json_object(list, NULL);
    json_uint(json, "thread", of->thread->serial);
    add_states(json, self, of);
    add_rows(json_array(json, "jobs"), self, of->jobs, LANE_JOB_ROWS);
    add_rows(json_array(json, "spans"), self, of->spans, LANE_SPAN_ROWS);
    add_row(json, "parks", self, &of->parks);
    add_marks(json, self, of);
    add_gaps(json, self, of);
}

static unsigned magnitude(int64_t length) {
    return length > 0 ? 64 - (unsigned)__builtin_clzll((uint64_t)length) : 0;
}

/* Counts the arrows in view by magnitude, and if there is a column, lists those from `least` up. */
static void scan_arrows(const painter *self, size_t counts[65], json_column *column,
                        unsigned least) {
    for (size_t i = 0; i < self->all->count; i++) {
        const lane *source = &self->all->items[i];
        if (magnitude(source->longest_arrow) < least)
            continue;
        size_t first = lane_seek(source->arrows, 0, self->from - source->longest_arrow - 1);
        size_t end = lane_seek(source->arrows, first, self->to);
        for (size_t at = first; at < end; at++) {
            const arrow *each = &source->arrows.items[at];
            unsigned size = magnitude(each->to - each->from);
            if (size < least || each->to < self->from ||
                !(self->shown[i] || self->shown[each->target]))
                continue;
            counts[size]++;
            if (!column)
                continue;
            column_add(column, (int64_t)source->thread->serial);
            column_add(column, each->from - self->from);
            column_add(column, (int64_t)self->all->items[each->target].thread->serial);
            column_add(column, each->to - self->from);
            column_add(column, each->kind);
        }
    }
}

/* Where there are too many to read, only the slowest are kept. */
static void add_arrows(cJSON *json, const painter *self) {
    size_t counts[65] = {0}, kept = 0, total = 0;
    scan_arrows(self, counts, NULL, 0);
    for (unsigned size = 0; size <= 64; size++)
        total += counts[size];
    size_t room = self->width / 8 + 32;
    unsigned least = 65, shortest = total > room ? magnitude(self->grain) : 0;
    while (least > shortest && kept + counts[least - 1] <= room)
        kept += counts[--least];
    json_column column = {0};
    if (kept)
        scan_arrows(self, counts, &column, least);
    json_add_column(json, "arrows", &column);
    json_uint(json, "arrows_left_out", total - kept);
}

/* How busy the workers were over the whole capture. */
static void add_overview(cJSON *json, const lanes *all) {
    double running[OVERVIEW_PIXELS] = {0}, workers = 0;
    for (const lane *of = all->items; of < all->items + all->count && of->thread->pool; of++) {
        totals_cursor cursor = {0};
        int64_t before = 0;
        for (unsigned pixel = 0; pixel < OVERVIEW_PIXELS; pixel++) {
            int64_t edge = pixel_edge(all->start, all->end, pixel + 1, OVERVIEW_PIXELS);
            int64_t after = lane_totals_at(of, &cursor, edge).ns[LANE_RUNNING];
            running[pixel] += (double)(after - before);
            before = after;
        }
        workers++;
    }
    char text[OVERVIEW_PIXELS + 1] = {0};
    int64_t whole = (all->end - all->start) / OVERVIEW_PIXELS + 1;
    for (unsigned pixel = 0; pixel < OVERVIEW_PIXELS; pixel++)
        text[pixel] =
            mix_level(running[pixel] > 0 ? (int64_t)(running[pixel] / workers) + 1 : 0, whole + 1);
    json_text(json, "overview", text);
}

static bool is_wanted(const timeline_query *query, const lane *of) {
    for (size_t i = 0; i < query->thread_count; i++)
        if ((uint64_t)query->threads[i] == of->thread->serial)
            return true;
    return query->thread_count == 0;
}

/* Lists every lane, and shares the reply's limits among those that are wanted. */
static void add_threads(cJSON *list, painter *self, const timeline_query *query) {
    size_t shown = 0, rows = 0;
    for (size_t i = 0; i < self->all->count; i++) {
        const lane *of = &self->all->items[i];
        unsigned jobs = rows_used(of->jobs, LANE_JOB_ROWS);
        unsigned spans = rows_used(of->spans, LANE_SPAN_ROWS);
        cJSON *json = json_object(list, NULL);
        json_uint(json, "thread", of->thread->serial);
        json_uint(json, "tid", of->thread->tid);
        json_text(json, "name", of->thread->name);
        json_id(json, "pool_id", of->thread->pool);
        json_pool(json, "pool", self->all->cap, of->thread->pool);
        json_worker(json, "worker", of->thread->worker);
        json_uint(json, "job_rows", jobs);
        json_uint(json, "span_rows", spans);
        self->shown[i] = is_wanted(query, of);
        shown += self->shown[i];
        rows += self->shown[i] ? 1 + jobs + spans : 0;
    }
    self->pixels = (unsigned)MIN(MAX_PIXELS / (shown + 1) + 1, query->width);
    size_t slices = MIN(MAX_SLICES / (rows + 1), query->width / 3) + 1;
    self->grain = (self->to - self->from) / (int64_t)slices;
    self->marks = MIN(MAX_MARKS / (shown + 1) + 1, query->width / 3 + 32);
    self->stretches = MIN(MAX_STRETCHES / (shown + 1), query->width / 4);
}

cJSON *timeline_json(const lanes *all, const timeline_query *query) {
    painter *self = calloc(1, sizeof *self + all->count);
    if (!self)
        return NULL;
    self->all = all;
    self->from = query->from;
    self->to = query->to;
    self->width = query->width;
    int64_t origin = all->cap->process.started_at;
    cJSON *json = json_begin();
    json_int(json, "from", query->from - origin);
    json_int(json, "to", query->to - origin);
    json_int(json, "start", all->start - origin);
    json_int(json, "end", all->end - origin);
    add_overview(json, all);
    add_threads(json_array(json, "threads"), self, query);
    self->labels.cap = all->cap;
    self->labels.list = json_array(json, "labels");
    cJSON *list = json_array(json, "lanes");
    for (size_t i = 0; i < all->count; i++)
        if (self->shown[i])
            add_lane(list, self, &all->items[i]);
    add_arrows(json, self);
    free(self);
    return json_finish(json);
}
