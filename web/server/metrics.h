/* Prometheus's text format. */
#ifndef ROUSE_WEB_SERVER_METRICS_H
#define ROUSE_WEB_SERVER_METRICS_H

#include "trace/diagnose/diagnose.h"

#include <stdio.h>

/* Returns false if memory ran out. */
bool metrics_write(const capture *cap, const diagnosis *found, FILE *out);

/* The server's own. */
void metrics_write_frozen(size_t bytes, FILE *out);

#endif
