/* A capture as Chrome's trace event JSON, which Perfetto opens. */
#ifndef ROUSE_WEB_SERVER_EXPORT_H
#define ROUSE_WEB_SERVER_EXPORT_H

#include "trace/read/capture.h"

#include <stdio.h>

/* Give it a capture with PARTS_ALL and its symbols. Returns 0 or a negative errno. */
int export_write(const capture *cap, FILE *out);

#endif
