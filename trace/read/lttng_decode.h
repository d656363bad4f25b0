/* Turning libbabeltrace2's messages into events, names and gaps. Fields are matched to the
 * catalogue by name, so the trace of an older or newer rouse reads as far as the two agree. */
#ifndef ROUSE_TRACE_READ_LTTNG_DECODE_H
#define ROUSE_TRACE_READ_LTTNG_DECODE_H

#include "trace/read/lttng_build.h"

#include <babeltrace2/babeltrace.h>

typedef struct trace_decoder trace_decoder;

trace_decoder *decoder_create(trace_builder *builder); /* NULL if there is no memory */
void decoder_take(trace_decoder *self, const bt_message *message);
/* Tells the builder what only the whole trace shows, and frees the decoder. */
void decoder_finish(trace_decoder *self);

/* Applies a rouse:name_* event; `subject` is what follows that prefix. */
void decode_name(trace_builder *builder, const char *subject, const bt_field *payload,
                 int64_t time);

#endif
