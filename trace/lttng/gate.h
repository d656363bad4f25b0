/* The runtime's side of LTTng. The tracepoints live in the provider module, so librouse needs
 * nothing of LTTng's to build or run. */
#ifndef ROUSE_TRACE_LTTNG_GATE_H
#define ROUSE_TRACE_LTTNG_GATE_H

#include "trace/events.h"
#include "trace/record/state.h"

#include <stdbool.h>

/* For each event, its tracepoint's enabled flag; a constant zero while there is no provider. */
extern __attribute__((visibility("hidden"))) const volatile int *gate_flags[EVENT_KINDS];

static inline bool gate_is_open(trace_kind kind) {
    return __builtin_expect(*__atomic_load_n(&gate_flags[kind], __ATOMIC_RELAXED) != 0, 0);
}

/* Loads the provider, once, unless ROUSE_LTTNG=0 or it cannot be had. In a forked child of a
 * process that had loaded it, the gates stay closed unless LTTng's own fork wrapper is preloaded.
 */
void gate_load(void);

/* Fires the tracepoint, adding the pid and the tid of `self`. Keeps errno. */
__attribute__((cold)) void gate_emit(const rec_thread *self, trace_kind kind, uint64_t a,
                                     uint64_t b, uint32_t c, uint32_t d_and_e);

/* Names are state in the recorder, but events in a trace. Each of these does nothing unless a
 * session records names, and keeps errno. Call one when its subject gets its name or tid. */
void gate_name_pool(const rec_pool *pool);
void gate_name_thread(const rec_thread *thread);
void gate_name_text(uint32_t name, const char *text);

/* For traces that begin late: names everything again, idle workers too, if that is due. It is, for
 * one caller in the process, as a session starts and then once a second. */
void gate_repeat_names(void);

#endif
