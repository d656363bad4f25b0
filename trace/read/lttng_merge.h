/* Running a trace's decoders side by side, and merging what they send. */
#ifndef ROUSE_TRACE_READ_LTTNG_MERGE_H
#define ROUSE_TRACE_READ_LTTNG_MERGE_H

#include "trace/read/lttng_build.h"

/* Runs in a child, for stream `share` and every `shares`-th after it. It ends with WIRE_END or
 * WIRE_FAILURE. */
typedef void decode_fn(const void *arg, unsigned share, unsigned shares, FILE *to);

/* Returns 0 or a negative errno. */
int merge_decoders(decode_fn *decode, const void *arg, trace_builder *builder, read_error *error);

#endif
