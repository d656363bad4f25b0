/* Saved captures: .rouse files. docs/command.md describes the format. */
#ifndef ROUSE_TRACE_READ_SAVED_H
#define ROUSE_TRACE_READ_SAVED_H

#include "trace/read/capture.h"

#include <stdio.h>

#define SAVED_MAGIC "ROUSECAP" /* the first 8 bytes */
#define SAVED_VERSION 1
#define SAVED_MAX_BYTES (UINT64_C(8) << 30)

/* Writes to any stream, such as one from open_memstream. Returns 0 or a negative errno. */
int saved_write(const capture *cap, FILE *to);

/* Reads and validates a whole capture. The stream need not be seekable, and memory grows only with
 * the bytes that really arrive. Errors are as in source.h, and -EFBIG. */
int saved_read(FILE *from, capture **taken, read_error *error);

#endif
