#include "web/server/observer.h"

#include <errno.h>
#include <stdlib.h>
#include <time.h>

#define MS INT64_C(1000000)

#define FRESH_FOR (100 * MS)
#define RECENT_EVENTS (96 * 1024)

#define PAUSES 3
#define PAUSE_LASTS (MS * 1000 * 60 * 60)
#define PAUSE_EVENTS (512 * 1024)
#define DOWNLOAD_EVENTS (2048 * 1024)
#define HOST_FACTOR 8 /* how much more of both a server in a process of its own may take */

#define FROZEN_EVENTS (64 * 1024)
#define FROZEN_BYTES (32 << 20)
#define FROZEN_RECORDS (2 * DIAGNOSE_MAX_FINDINGS)
#define FREEZES_PER_SAMPLE 4

/* The detail around one episode of a finding. It stays when a later one supersedes it, since
 * someone may be studying it, and the record outlives its detail, so that it is not frozen again.
 */
typedef struct frozen {
    uint64_t key;
    int64_t from;
    bool open;
    snapshot *detail;
} frozen;

struct observer {
    server_input input;
    int64_t threshold_ns;
    read_error error;
    uint64_t ids;
    snapshot *fixed;
    snapshot *latest[LOOK_ALL + 1];
    snapshot *pauses[PAUSES];
    size_t freezes; /* ever; the records are reused in turn */
    frozen frozen[FROZEN_RECORDS];
};

int64_t clock_ns(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000 * MS + now.tv_nsec;
}

static snapshot *snapshot_create(capture *cap) {
    snapshot *made = calloc(1, sizeof *made);
    if (!made) {
        capture_free(cap);
        return NULL;
    }
    *made = (snapshot){.references = 1, .cap = cap, .end = lanes_end(cap)};
    made->taken_at = made->used_at = clock_ns(CLOCK_MONOTONIC);
    return made;
}

snapshot *snapshot_retain(snapshot *held) {
    held->references++;
    return held;
}

static void *build_lanes(void *arg) {
    snapshot *held = arg;
    held->lanes = lanes_build(held->cap, held->end);
    return NULL;
}

static void await_indexer(snapshot *held) {
    if (held->indexing)
        pthread_join(held->indexer, NULL);
    held->indexing = false;
}

void snapshot_release(snapshot *held) {
    if (!held || --held->references)
        return;
    await_indexer(held);
    lanes_free(held->lanes);
    diagnosis_free(&held->found);
    capture_free(held->cap);
    free(held);
}

const lanes *snapshot_lanes(snapshot *held) {
    await_indexer(held);
    if (!held->lanes)
        build_lanes(held);
    return held->lanes;
}

static void replace(snapshot **place, snapshot *with) {
    snapshot_release(*place);
    *place = with;
}

/* The capture itself says that its later events were left out, so a saved copy says so too. */
static bool mark_unread(capture *cap, int64_t from) {
    if (!from || from >= cap->process.now)
        return true;
    cap_gap *gap = CAPTURE_ADD(cap, gaps, 1);
    if (gap)
        *gap = (cap_gap){.from = from, .to = cap->process.now, .thread = CAP_ALL_THREADS};
    return gap != NULL;
}

static snapshot *take(observer *self, source_request request) {
    capture *cap;
    request.slow_ns = self->threshold_ns;
    if (source_capture(self->input.live, &request, &cap, &self->error) != 0)
        return NULL;
    symbols_resolve(self->input.names, cap);
    snapshot *taken = NULL;
    if (mark_unread(cap, request.events_to))
        taken = snapshot_create(cap);
    else
        capture_free(cap);
    if (!taken)
        read_fail(&self->error, -ENOMEM, "out of memory");
    return taken;
}

static snapshot *with_findings(observer *self, snapshot *taken) {
    diagnose_options options = {.threshold_ns = self->threshold_ns};
    if (!taken || diagnose(taken->cap, &options, &taken->found) == 0)
        return taken;
    snapshot_release(taken);
    read_fail(&self->error, -ENOMEM, "out of memory");
    return NULL;
}

/* Its lanes, once built, take about as much again as its events. */
static size_t bytes_of(const snapshot *held, bool with_unbuilt_lanes) {
    if (!held)
        return 0;
    size_t bytes =
        held->lanes || with_unbuilt_lanes ? held->cap->events.count * sizeof(trace_event) : 0;
#define ADD_TABLE(type, table) bytes += held->cap->table.count * sizeof(type);
    CAPTURE_TABLES(ADD_TABLE)
#undef ADD_TABLE
    return bytes;
}

static size_t frozen_bytes(const observer *self, bool with_unbuilt_lanes) {
    size_t bytes = 0;
    for (const frozen *each = self->frozen; each < self->frozen + FROZEN_RECORDS; each++)
        bytes += bytes_of(each->detail, with_unbuilt_lanes);
    return bytes;
}

size_t observer_frozen_bytes(const observer *self) {
    return frozen_bytes(self, false);
}

static void fit_budget(observer *self) {
    while (frozen_bytes(self, true) > FROZEN_BYTES) {
        frozen *stalest = NULL;
        for (frozen *each = self->frozen; each < self->frozen + FROZEN_RECORDS; each++)
            if (each->detail && (!stalest || each->detail->used_at < stalest->detail->used_at))
                stalest = each;
        if (!stalest)
            return;
        replace(&stalest->detail, NULL);
    }
}

/* Times come from a calibrated counter, so one instant differs a little between captures. */
static const frozen *record_of(const observer *self, const finding *of) {
    for (const frozen *each = self->frozen; each < self->frozen + FROZEN_RECORDS; each++)
        if (each->key == of->key && each->open == of->open && llabs(each->from - of->from) < MS)
            return each;
    return NULL;
}

/* A finding is frozen when it is first seen, and again when it ends. */
static void freeze_new(observer *self, const diagnosis *found) {
    unsigned left = FREEZES_PER_SAMPLE;
    CAP_EACH(each, found->findings) {
        if (record_of(self, each))
            continue;
        if (!left--)
            return;
        int64_t until = each->open ? 0 : each->to + (each->to - each->from) / 4 + MS;
        snapshot *detail = take(self, (source_request){.parts = PART_EVENTS | PART_BROADCASTS,
                                                       .events_to = until,
                                                       .max_events = FROZEN_EVENTS});
        if (!detail)
            return;
        detail->id = ++self->ids;
        frozen *record = &self->frozen[self->freezes++ % FROZEN_RECORDS];
        snapshot_release(record->detail);
        *record = (frozen){each->key, each->from, each->open, detail};
        fit_budget(self);
    }
}

static snapshot *take_sample(observer *self) {
    source_request request = {.parts = PARTS_DIAGNOSIS, .max_events = RECENT_EVENTS};
    /* The recorder notes only what is over its own threshold; less must be found in the events. */
    const snapshot *last = self->latest[LOOK_SAMPLE];
    if (self->threshold_ns && (!last || self->threshold_ns < last->cap->process.slow_ns))
        request.parts |= PART_EVENTS;
    snapshot *taken = with_findings(self, take(self, request));
    if (taken)
        freeze_new(self, &taken->found);
    return taken;
}

static snapshot *take_pause(observer *self, size_t factor) {
    snapshot **stalest = self->pauses;
    for (snapshot **each = self->pauses; each < self->pauses + PAUSES && *stalest; each++)
        if (!*each || (*each)->used_at < (*stalest)->used_at)
            stalest = each;
    replace(stalest, NULL);
    *stalest = take(self, (source_request){.parts = PART_EVENTS | PART_BROADCASTS,
                                           .max_events = PAUSE_EVENTS * factor});
    if (*stalest)
        (*stalest)->id = ++self->ids;
    return *stalest;
}

snapshot *observer_look(observer *self, look kind) {
    if (self->fixed)
        return self->fixed;
    size_t factor = self->input.guest ? 1 : HOST_FACTOR;
    snapshot **latest = &self->latest[kind];
    if ((kind == LOOK_SAMPLE || kind == LOOK_RECENT) && *latest &&
        clock_ns(CLOCK_MONOTONIC) - (*latest)->taken_at < FRESH_FOR)
        return *latest;
    if (kind == LOOK_KEEP)
        return take_pause(self, factor);
    if (kind == LOOK_SAMPLE) {
        replace(latest, take_sample(self));
        return *latest;
    }
    source_request request = {.parts = PARTS_STATE};
    if (kind == LOOK_RECENT)
        request = (source_request){.parts = PART_EVENTS, .max_events = RECENT_EVENTS};
    if (kind == LOOK_ALL)
        request = (source_request){.parts = PARTS_ALL, .max_events = DOWNLOAD_EVENTS * factor};
    replace(latest, NULL);
    return *latest = take(self, request);
}

const char *observer_error(const observer *self) {
    return self->error.text;
}

snapshot *observer_last_sample(observer *self) {
    return self->fixed ? self->fixed : self->latest[LOOK_SAMPLE];
}

snapshot *observer_kept(observer *self, uint64_t id) {
    snapshot *found = self->fixed && self->fixed->id == id ? self->fixed : NULL;
    for (size_t i = 0; i < PAUSES + FROZEN_RECORDS; i++) {
        snapshot *each = i < PAUSES ? self->pauses[i] : self->frozen[i - PAUSES].detail;
        if (each && each->id == id)
            found = each;
    }
    if (found)
        found->used_at = clock_ns(CLOCK_MONOTONIC);
    return found;
}

const snapshot *observer_frozen(const observer *self, const finding *of) {
    const frozen *record = record_of(self, of);
    return record ? record->detail : self->fixed;
}

void observer_tidy(observer *self) {
    int64_t now = clock_ns(CLOCK_MONOTONIC);
    replace(&self->latest[LOOK_RECENT], NULL);
    replace(&self->latest[LOOK_ALL], NULL);
    for (snapshot **each = self->pauses; each < self->pauses + PAUSES; each++)
        if (*each && now - (*each)->used_at > PAUSE_LASTS)
            replace(each, NULL);
}

void observer_prepare(observer *self) {
    snapshot *fixed = self->fixed;
    if (fixed)
        fixed->indexing = pthread_create(&fixed->indexer, NULL, build_lanes, fixed) == 0;
}

bool observer_is_live(const observer *self) {
    return !self->fixed;
}

static void free_input(server_input input) {
    source_close(input.live);
    symbols_free(input.names);
    capture_free(input.fixed);
}

observer *observer_create(server_input input, int64_t threshold_ns) {
    observer *self = calloc(1, sizeof *self);
    if (!self) {
        free_input(input);
        return NULL;
    }
    self->input = input;
    self->threshold_ns = threshold_ns;
    if (!input.fixed)
        return self;
    self->input.fixed = NULL;
    self->fixed = with_findings(self, snapshot_create(input.fixed));
    if (!self->fixed) {
        observer_destroy(self);
        return NULL;
    }
    self->fixed->id = 1;
    return self;
}

void observer_destroy(observer *self) {
    if (!self)
        return;
    snapshot_release(self->fixed);
    for (look kind = 0; kind <= LOOK_ALL; kind++)
        snapshot_release(self->latest[kind]);
    for (size_t i = 0; i < PAUSES; i++)
        snapshot_release(self->pauses[i]);
    for (size_t i = 0; i < FROZEN_RECORDS; i++)
        snapshot_release(self->frozen[i].detail);
    free_input(self->input);
    free(self);
}
