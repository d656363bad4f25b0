/* Turning libbabeltrace2's messages into records. Fields are matched to the catalogue by name, so
 * the trace of an older or newer rouse reads as far as the two agree. */
#ifndef ROUSE_TRACE_READ_LTTNG_DECODE_H
#define ROUSE_TRACE_READ_LTTNG_DECODE_H

#include "trace/read/lttng_wire.h"

#include <babeltrace2/babeltrace.h>

/* It lasts until its process exits. */
typedef struct trace_decoder trace_decoder;

trace_decoder *decoder_create(FILE *to); /* NULL if there is no memory */
void decoder_take(trace_decoder *self, const bt_message *message);
/* A clock plugin replaced the clock with one that does not count nanoseconds. */
bool decoder_met_foreign_clock(const trace_decoder *self);
/* Sends WIRE_END, or returns false if memory ran out on the way. */
bool decoder_finish(trace_decoder *self);

/* Sends a rouse:name_* event; `subject` is what follows that prefix. */
void decode_name(FILE *to, const char *subject, const bt_field *payload, int64_t time);

#endif
