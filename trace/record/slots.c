/* Slots for pools and threads. A closed one stays readable until enough others have closed. */
#include "trace/record/emit.h"
#include "trace/record/region.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#define KEPT_THREADS 16
#define KEPT_POOLS 4
#define CALLERS_SHARE 4 /* threads that are no workers get at most a quarter of the slots */

_Thread_local rec_thread *record_current;

/* Under region_lock. */
static struct {
    uint64_t serials, closings;
    uint32_t pool_ids, callers;
    uint32_t closed[TABLES];
} counts;

static pthread_key_t exit_key;
static bool have_exit_key;

/* Shared, and so garbled, by whoever finds both the table and the heap full. */
static rec_slot last_resort_thread;
static rec_pool_slot last_resort_pool;

static rec_tenancy *closed_longest(rec_table_id table) {
    rec_tenancy *oldest = NULL;
    for (uint32_t i = 0; i < region_used(table); i++) {
        rec_tenancy *tenancy = region_item(table, i);
        if (tenancy->closed && (!oldest || tenancy->closed < oldest->closed))
            oldest = tenancy;
    }
    return oldest;
}

/* Returns a zeroed slot, which readers skip until it has a serial, or NULL. */
static void *take(rec_table_id table, uint32_t kept) {
    uint32_t used = region_used(table);
    if (counts.closed[table] <= kept && region_reserve(region, table, used + 1) &&
        (table != TABLE_THREADS || region_reserve(region, TABLE_RINGS, used + 1))) {
        region_publish(table, used + 1);
        return region_item(table, used);
    }
    rec_tenancy *slot = counts.closed[table] ? closed_longest(table) : NULL;
    if (slot) {
        counts.closed[table]--;
        __atomic_store_n(&slot->serial, 0, __ATOMIC_SEQ_CST);
        memset(slot, 0, region->tables[table].stride);
    }
    return slot;
}

static void move_in(rec_tenancy *tenancy) {
    __atomic_store_n(&tenancy->serial, ++counts.serials, __ATOMIC_SEQ_CST);
}

static void move_out(rec_table_id table, rec_tenancy *tenancy) {
    __atomic_store_n(&tenancy->closed, ++counts.closings, __ATOMIC_SEQ_CST);
    counts.closed[table]++;
}

static void *zeroed(size_t size) {
    void *memory = aligned_alloc(64, size);
    return memory ? memset(memory, 0, size) : NULL;
}

rec_pool *record_pool_open(const char *name, unsigned threads, bool current_thread, bool enable_io,
                           bool enable_time) {
    int saved = errno;
    recorder_start();
    modules_refresh();
    pthread_mutex_lock(&region_lock);
    rec_pool_slot *slot = take(TABLE_POOLS, KEPT_POOLS);
    if (!slot && (slot = zeroed(sizeof *slot)))
        slot->unseen = true;
    slot = slot ? slot : &last_resort_pool;
    rec_pool *pool = &slot->pool;
    pool->id = ++counts.pool_ids;
    pool->threads = threads;
    pool->current_thread = current_thread;
    pool->enable_io = enable_io;
    pool->enable_time = enable_time;
    name_copy(pool->name, name ? name : "");
    move_in(&slot->tenancy);
    pthread_mutex_unlock(&region_lock);
    gate_name_pool(pool);
    errno = saved;
    return pool;
}

void record_pool_close(rec_pool *pool) {
    rec_pool_slot *slot = pool_slot_of(pool);
    pthread_mutex_lock(&region_lock);
    if (region_holds(slot))
        move_out(TABLE_POOLS, &slot->tenancy);
    else if (slot->unseen)
        free(slot);
    pthread_mutex_unlock(&region_lock);
}

/* Its ring is one event long, and follows it. */
static rec_slot *take_unseen(void) {
    static trace_event last_resort_ring;
    rec_slot *slot = zeroed(sizeof *slot + 64);
    region->lost_threads++;
    region->unseen_threads++;
    if (!slot) {
        last_resort_thread.thread.ring = (uintptr_t)&last_resort_ring;
        return &last_resort_thread;
    }
    slot->unseen = true;
    slot->thread.ring = (uintptr_t)(slot + 1);
    return slot;
}

static rec_slot *take_thread(rec_pool_slot *pool, unsigned index) {
    bool allowed = pool ? region_holds(pool)
                        : counts.callers < region->tables[TABLE_THREADS].capacity / CALLERS_SHARE;
    rec_slot *slot = allowed ? take(TABLE_THREADS, KEPT_THREADS) : NULL;
    if (!slot)
        return take_unseen();
    size_t position = (size_t)(slot - (rec_slot *)region_item(TABLE_THREADS, 0));
    slot->thread.ring = (uintptr_t)region_item(TABLE_RINGS, position);
    slot->thread.ring_mask = region->ring_size - 1;
    slot->pool = pool;
    if (pool)
        RECORD_SET(pool->workers[index], (uint16_t)(position + 1));
    else
        counts.callers++;
    return slot;
}

static rec_thread *open_thread(const rec_pool *pool, unsigned index, const char *name) {
    int saved = errno;
    pthread_mutex_lock(&region_lock);
    rec_slot *slot = take_thread(pool ? pool_slot_of(pool) : NULL, index);
    rec_thread *thread = &slot->thread;
    thread->now = thread->phase_since = ticks_now();
    thread->phase = pool ? PHASE_AWAY : PHASE_RUNNING;
    thread->next_timer = thread->park_deadline = INT64_MAX;
    thread->tid = pool ? 0 : (uint32_t)gettid();
    thread->pool = pool ? pool->id : 0;
    thread->worker = (uint16_t)index;
    name_copy(thread->name, name ? name : "");
    move_in(&slot->tenancy);
    pthread_mutex_unlock(&region_lock);
    errno = saved;
    return thread;
}

static void close_thread(rec_thread *thread) {
    rec_slot *slot = slot_of(thread);
    if (thread->unwritten)
        record_catch_up(thread);
    objects_return(slot);
    pthread_mutex_lock(&region_lock);
    if (region_holds(slot)) {
        counts.callers -= !slot->pool;
        move_out(TABLE_THREADS, &slot->tenancy);
    } else if (slot->unseen) {
        if (region && region->unseen_threads)
            region->unseen_threads--;
        free(slot);
    }
    pthread_mutex_unlock(&region_lock);
}

rec_thread *record_worker_open(const rec_pool *pool, unsigned index, const char *name) {
    return open_thread(pool, index, name);
}

void record_worker_adopt(rec_thread *worker) {
    RECORD_SET(worker->tid, (uint32_t)gettid());
    gate_name_thread(worker);
}

void record_worker_close(rec_thread *worker) {
    close_thread(worker);
}

static void on_thread_exit(void *thread) {
    record_current = NULL;
    close_thread(thread);
}

static void create_exit_key(void) {
    have_exit_key = pthread_key_create(&exit_key, on_thread_exit) == 0;
}

rec_thread *record_thread_open(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    int saved = errno;
    recorder_start();
    pthread_once(&once, create_exit_key);
    char name[RECORD_NAME_SIZE] = "";
    prctl(PR_GET_NAME, name);
    rec_thread *self = record_current = open_thread(NULL, TRACE_NO_WORKER, name);
    if (have_exit_key)
        pthread_setspecific(exit_key, self);
    gate_name_thread(self);
    errno = saved;
    return self;
}

void slots_reset(void) {
    memset(&counts, 0, sizeof counts);
    record_current = NULL;
    if (have_exit_key)
        pthread_setspecific(exit_key, NULL);
}
