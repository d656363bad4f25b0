/* Writes the first inputs for the recorder's and the saved captures' targets: this process's own
 * recorder, with something of everything in it, shrunk so that most bytes matter. */
#include "tests/fuzz/fuzz.h"
#include "trace/read/saved.h"
#include "trace/read/source.h"
#include "trace/read/symbols.h"
#include "trace/record/region.h"

#include <rouse/rouse.h>
#include <string.h>
#include <unistd.h>

#define RING 64
#define MAX_MODULES 2

static rouse_mutex *mutex;

static int nap(void *arg, unsigned index, unsigned threads) {
    (void)arg, (void)threads;
    return index ? usleep(15000) : 0;
}

static int nap_in_job(void *arg) {
    return nap(arg, 1, 1);
}

static int want_mutex(void *arg) {
    (void)arg;
    return rouse_mutex_lock(mutex, ROUSE_FOREVER);
}

static int doze(void *arg) {
    (void)arg;
    return rouse_sleep(ROUSE_SEC(3600));
}

static void make_history(void) {
    rouse_pool_config config = ROUSE_POOL_CONFIG_INIT;
    config.threads = 2;
    config.enable_time = true;
    rouse_pool *pool;
    REQUIRE(rouse_pool_create(&pool, &config) == 0 && rouse_mutex_create(&mutex) == 0);
    REQUIRE(rouse_mutex_lock(mutex, ROUSE_FOREVER) == 0);
    rouse_task_spawn_named(pool, NULL, "dozer", doze, NULL);
    rouse_task_spawn(pool, NULL, want_mutex, NULL);
    rouse_span_begin("history");
    rouse_spawn(pool, nap_in_job, NULL);
    usleep(1000);
    rouse_broadcast(pool, nap, NULL, NULL);
    rouse_span_end("history");
    rouse_spawn(pool, want_mutex, NULL);
    usleep(1000);
    rouse_spawn_broadcast(pool, nap, NULL, NULL);
    usleep(30000);
}

static void write_ring(FILE *file, size_t index) {
    const rec_slot *slot = region_item(TABLE_THREADS, index);
    const trace_event *ring = region_item(TABLE_RINGS, index);
    trace_event latest[RING] = {0};
    uint64_t head = slot->thread.head;
    for (uint64_t i = head < RING ? 0 : head - RING; i < head; i++)
        latest[i % RING] = ring[i & slot->thread.ring_mask];
    fwrite(latest, sizeof latest, 1, file);
}

static bool is_worth_keeping(rec_table_id id, uint32_t index) {
    const void *item = region_item(id, index);
    if (id == TABLE_DELAYS || id == TABLE_BROADCASTS)
        return ((const rec_note *)item)->sequence != 0;
    if (id == TABLE_OBJECTS)
        return ((const rec_object *)item)->state != OBJECT_FREE;
    return id != TABLE_MODULES || index < MAX_MODULES;
}

static uint32_t write_table(FILE *file, rec_table_id id) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < region_used(id == TABLE_RINGS ? TABLE_THREADS : id); i++) {
        if (!is_worth_keeping(id, i))
            continue;
        if (id == TABLE_RINGS)
            write_ring(file, i);
        else
            fwrite(region_item(id, i), region->tables[id].stride, 1, file);
        count++;
    }
    return count;
}

static void write_recorder(const char *path) {
    FILE *file = fopen(path, "we");
    rec_header header = *region;
    header.ring_size = RING;
    REQUIRE(file && fseek(file, sizeof header, SEEK_SET) == 0);
    for (rec_table_id id = 0; id < TABLES; id++) {
        rec_table *table = &header.tables[id];
        table->offset = (uint64_t)ftell(file);
        table->stride = record_stride(id, RING);
        table->used = table->capacity = write_table(file, id);
    }
    header.size = (uint64_t)ftell(file);
    rewind(file);
    REQUIRE(fwrite(&header, sizeof header, 1, file) == 1 && fclose(file) == 0);
}

static void write_saved(const capture *cap, const char *path) {
    FILE *file = fopen(path, "we");
    REQUIRE(file && saved_write(cap, file) == 0 && fclose(file) == 0);
}

int main(void) {
    make_history();
    write_recorder("recorder/seed");
    source *file;
    capture *cap;
    read_error error;
    REQUIRE(source_open_file(&file, "recorder/seed", &error) == 0);
    REQUIRE(source_capture(file, &(source_request){.parts = PARTS_ALL}, &cap, &error) == 0);
    REQUIRE(cap->events.count && cap->tasks.count && cap->broadcasts.count);
    symbols_resolve(symbols_create(NULL), cap);
    cap->process.origin = ORIGIN_LIVE;
    cap->process.status = STATUS_RUNNING;
    write_saved(cap, "saved/live");
    cap->process.origin = ORIGIN_LTTNG;
    cap->process.status = STATUS_UNKNOWN;
    write_saved(cap, "saved/trace");
    _exit(0);
}
