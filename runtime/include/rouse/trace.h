/* Your own spans and marks, shown in the timeline and sent to LTTng. Names are copied and cut to
 * 63 bytes. They should come from a small set: past the table's size, new ones show as unnamed. */
#ifndef ROUSE_TRACE_H
#define ROUSE_TRACE_H

#include <rouse/base.h>

/* Spans nest within one task or thread. End each with the name that began it. */
ROUSE_API void rouse_span_begin(const char *name);
ROUSE_API void rouse_span_end(const char *name);
ROUSE_API void rouse_mark(const char *name, int64_t value);

/* From what duration the recorder keeps a broadcast or a stall, with its blame. Default 10 ms. */
ROUSE_API int rouse_set_slow_threshold(rouse_time threshold);

#endif
