/* What the provider module hands to the runtime. Neither side links against the other. */
#ifndef ROUSE_TRACE_LTTNG_PROVIDER_H
#define ROUSE_TRACE_LTTNG_PROVIDER_H

#include "trace/record/layout.h"

#include <stdbool.h>

/* Changes with this interface, and with the recorder's structs, which the probes read. */
#define PROVIDER_VERSION (1 << 16 | RECORD_VERSION)
#define PROVIDER_ENTRY "rouse_provider_open"

typedef struct provider_origin {
    uint32_t pid;
    uint16_t instance; /* see lane.h */
} provider_origin;

/* The latest time in which the process ran with no session recording it; zeroes for none. */
typedef struct provider_silence {
    int64_t from, to;
} provider_silence;

typedef struct provider {
    /* LTTng's own fork wrapper is loaded, so a child registers with the daemon as itself. */
    bool follows_fork;
    /* Each tracepoint's enabled flag; NULL for an event that is no tracepoint. */
    const volatile int *flags[EVENT_KINDS];
    void (*emit)(provider_origin origin, const rec_thread *self, const trace_event *event);

    /* 0 while no session records names. Otherwise it changes as sessions come and go. */
    uintptr_t (*audience)(void);
    void (*name_pool)(provider_origin origin, const rec_pool *pool);
    void (*name_thread)(provider_origin origin, const rec_thread *thread);
    void (*name_text)(provider_origin origin, uint32_t name, const char *text);
    void (*name_process)(provider_origin origin, const rec_header *header,
                         provider_silence silence);
    void (*name_object)(provider_origin origin, const rec_module *module);
} provider;

/* Returns NULL if the caller was built with another version or another catalogue. */
typedef const provider *provider_open_fn(unsigned version, unsigned kinds);

/* Stops the destructors of this module, and of the LTTng libraries that came in with it. */
void provider_cancel_destructors(void);

#endif
