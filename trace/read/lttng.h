/* Reading LTTng traces, through libbabeltrace2. Only the command links this. */
#ifndef ROUSE_TRACE_READ_LTTNG_H
#define ROUSE_TRACE_READ_LTTNG_H

#include "trace/read/capture.h"

/* The size on disk of all the traces that one call reads. */
#define LTTNG_MAX_BYTES (UINT64_C(4) << 30)

/* Beside a trace, `rouse record` leaves a saved capture for each process, with its symbols and the
 * time until which it was alive. The number is the pid that the process itself sees. */
#define LTTNG_NOTES_FILE "%s/symbols-%u.rouse"

typedef CAP_TABLE(capture *) capture_list;

/* Appends a capture for each process in the traces under `folder`, or only for those that had the
 * given pid unless that is 0. Chunks and snapshots of one session count as one trace. Errors are as
 * in source.h; also -ENODATA if there is no event of rouse's, and -EFBIG. */
int lttng_read(const char *folder, uint32_t pid, capture_list *captures, read_error *error);

#endif
