/* What the provider module hands to the runtime. Neither side links against the other. */
#ifndef ROUSE_TRACE_LTTNG_PROVIDER_H
#define ROUSE_TRACE_LTTNG_PROVIDER_H

#include "trace/record/state.h"

#include <stdbool.h>

/* Changes with this interface and with the identity fields of rec_thread and rec_pool. */
#define PROVIDER_VERSION 1
#define PROVIDER_ENTRY "rouse_provider_open"

typedef struct provider {
    /* LTTng's own fork wrapper is loaded, so a child registers with the daemon as itself. */
    bool follows_fork;
    /* Each tracepoint's enabled flag; NULL for an event that is no tracepoint. */
    const volatile int *flags[EVENT_KINDS];
    void (*emit)(uint32_t pid, const rec_thread *self, const trace_event *event);

    /* 0 while no session records names. Otherwise it changes as sessions come and go. */
    uintptr_t (*audience)(void);
    void (*name_pool)(uint32_t pid, const rec_pool *pool);
    void (*name_thread)(uint32_t pid, const rec_thread *thread);
    void (*name_text)(uint32_t pid, uint32_t name, const char *text);
    void (*name_process)(uint32_t pid, const char *program, int64_t slow_ns);
    void (*name_object)(uint32_t pid, const char *path, uint64_t bias, uint64_t start, uint64_t end,
                        const uint8_t *build_id, uint32_t build_id_size);
} provider;

/* Returns NULL if the caller was built with another version or another catalogue. */
typedef const provider *provider_open_fn(unsigned version, unsigned kinds);

/* Stops the destructors of this module, and of the LTTng libraries that came in with it. */
void provider_cancel_destructors(void);

#endif
