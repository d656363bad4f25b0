/* What the gate's own files share. */
#ifndef ROUSE_TRACE_LTTNG_GATE_PROVIDER_H
#define ROUSE_TRACE_LTTNG_GATE_PROVIDER_H

#include "trace/lttng/provider.h"

/* NULL while the gates are closed. The origin is written before it is set. */
extern __attribute__((visibility("hidden"))) const provider *_Atomic gate_provider;
extern __attribute__((visibility("hidden"))) provider_origin gate_origin;

/* Names everything now, unless that was done a moment ago. */
void gate_hasten_names(void);

#endif
