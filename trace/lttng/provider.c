/* The provider module: the tracepoints, their probes, and the table that the runtime calls. */
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "trace/lttng/provider_events.h"

#include <dlfcn.h>
#include <string.h>

#define IF_TRACED_ALERT(code) code
#define IF_TRACED_COARSE(code) code
#define IF_TRACED_FINE(code) code
#define IF_TRACED_STEP(code) code
#define IF_TRACED_FOLD(code)

#define EMIT(name, level, fields, text)                                            \
    IF_TRACED_##level(case EVENT_##name                                            \
                      : lttng_ust_do_tracepoint(rouse, name, origin, self, event); \
                      break;)

static void emit(provider_origin origin, const rec_thread *self, const trace_event *event) {
    switch (event->kind) {
        TRACE_EVENTS(EMIT, , )
    default:
        break;
    }
}

/* LTTng replaces a tracepoint's array of probes whenever a session starts or stops recording it,
 * which the enabled flag does not show for a second session. */
static uintptr_t audience(void) {
    if (!lttng_ust_tracepoint_enabled(rouse, name_pool))
        return 0;
    return (uintptr_t)__atomic_load_n(&lttng_ust_tracepoint_rouse___name_pool.probes,
                                      __ATOMIC_RELAXED);
}

static void name_pool(provider_origin origin, const rec_pool *pool) {
    lttng_ust_tracepoint(rouse, name_pool, origin, pool);
}

static void name_thread(provider_origin origin, const rec_thread *thread) {
    lttng_ust_tracepoint(rouse, name_thread, origin, thread);
}

static void name_text(provider_origin origin, uint32_t name, const char *text) {
    lttng_ust_tracepoint(rouse, name_text, origin, name, text);
}

static void name_process(provider_origin origin, const rec_header *header,
                         provider_silence silence) {
    lttng_ust_tracepoint(rouse, name_process, origin, header, silence);
}

static void name_object(provider_origin origin, const rec_module *module) {
    lttng_ust_tracepoint(rouse, name_object, origin, module);
}

static bool fork_is_wrapped(void) {
    Dl_info owner;
    return dladdr(dlsym(RTLD_DEFAULT, "fork"), &owner) && strstr(owner.dli_fname, "lttng-ust-fork");
}

#define FLAG(name, level, fields, text) \
    IF_TRACED_##level(table.flags[EVENT_##name] = &lttng_ust_tracepoint_rouse___##name.state;)

__attribute__((visibility("default"))) provider_open_fn rouse_provider_open;

const provider *rouse_provider_open(unsigned version, unsigned kinds) {
    static provider table = {.emit = emit,
                             .audience = audience,
                             .name_pool = name_pool,
                             .name_thread = name_thread,
                             .name_text = name_text,
                             .name_process = name_process,
                             .name_object = name_object};
    provider_cancel_destructors();
    if (version != PROVIDER_VERSION || kinds != EVENT_KINDS)
        return NULL;
    table.follows_fork = fork_is_wrapped();
    TRACE_EVENTS(FLAG, , )
    return &table;
}
