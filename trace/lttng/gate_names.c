/* Telling a trace the names that the recorder holds as state. */
#include "trace/lttng/gate.h"
#include "trace/lttng/gate_provider.h"
#include "trace/record/region.h"

#include <errno.h>

/* A session enables its events a moment before it takes any, so the first names may be dropped.
 * Repeats therefore start close together, and spread out to one a second. */
#define FIRST_INTERVAL_NS 4000000
#define LAST_INTERVAL_NS 1000000000

#define NAME(call, ...)                             \
    do {                                            \
        const provider *module = gate_provider;     \
        int saved = errno;                          \
        if (module)                                 \
            module->call(gate_origin, __VA_ARGS__); \
        errno = saved;                              \
    } while (0)

void gate_name_pool(const rec_pool *pool) {
    NAME(name_pool, pool);
}

void gate_name_thread(const rec_thread *thread) {
    NAME(name_thread, thread);
}

void gate_name_text(uint32_t name, const char *text) {
    NAME(name_text, name, text);
}

static bool is_live(const rec_tenancy *tenancy) {
    return tenancy->serial && !tenancy->closed;
}

static void name_everything(const provider *module, provider_silence silence) {
    module->name_process(gate_origin, region, silence);
    for (uint32_t i = 0; i < region_used(TABLE_POOLS); i++) {
        const rec_pool_slot *slot = region_item(TABLE_POOLS, i);
        if (is_live(&slot->tenancy))
            module->name_pool(gate_origin, &slot->pool);
    }
    for (uint32_t i = 0; i < region_used(TABLE_THREADS); i++) {
        const rec_slot *slot = region_item(TABLE_THREADS, i);
        if (is_live(&slot->tenancy))
            module->name_thread(gate_origin, &slot->thread);
    }
    for (uint32_t i = 1; i < region_used(TABLE_NAMES); i++)
        module->name_text(gate_origin, i, region_item(TABLE_NAMES, i));
    for (uint32_t i = 0; i < region_used(TABLE_MODULES); i++) {
        const rec_module *object = region_item(TABLE_MODULES, i);
        if (__atomic_load_n(&object->end, __ATOMIC_SEQ_CST))
            module->name_object(gate_origin, object);
    }
}

/* Written under region_lock, which also keeps the slots from changing hands. */
static struct {
    _Atomic uintptr_t audience;
    int64_t heard_at; /* when a session was last known to be recording */
    int64_t named_at, interval;
    uint32_t modules;
    provider_silence silence;
} repeats;

static void repeat_if_due(const provider *module, uintptr_t audience, bool hasten) {
    int64_t now = monotonic_ns();
    if (audience && !repeats.audience && repeats.heard_at)
        repeats.silence = (provider_silence){repeats.heard_at, now};
    bool changed = audience != repeats.audience || repeats.modules != region_used(TABLE_MODULES);
    repeats.audience = audience;
    if (!audience)
        return;
    repeats.heard_at = now;
    if (!changed && now - repeats.named_at < (hasten ? FIRST_INTERVAL_NS : repeats.interval))
        return;
    repeats.named_at = now;
    repeats.modules = region_used(TABLE_MODULES);
    repeats.interval = changed ? FIRST_INTERVAL_NS : repeats.interval * 4;
    if (repeats.interval > LAST_INTERVAL_NS)
        repeats.interval = LAST_INTERVAL_NS;
    name_everything(module, repeats.silence);
}

/* Whoever finds the lock taken leaves it to a later caller. */
static void repeat(bool hasten) {
    const provider *module = gate_provider;
    if (!module || !region || (!module->audience() && !repeats.audience) ||
        pthread_mutex_trylock(&region_lock) != 0)
        return;
    int saved = errno;
    repeat_if_due(module, module->audience(), hasten);
    pthread_mutex_unlock(&region_lock);
    errno = saved;
}

void gate_repeat_names(void) {
    repeat(false);
}

void gate_hasten_names(void) {
    repeat(true);
}
