/* The JSON that the server sends and the command prints; web/openapi.yaml describes it.
 *
 * Give these a capture with its symbols. Instants are nanoseconds since recording began. Each
 * returns NULL if memory ran out; the caller frees the result with cJSON_Delete or json_write. */
#ifndef ROUSE_WEB_SERVER_REPORT_H
#define ROUSE_WEB_SERVER_REPORT_H

#include "trace/diagnose/diagnose.h"

#include <cjson/cJSON.h>
#include <stdio.h>

cJSON *state_json(const capture *cap);
/* A finding whose thread is in the capture's `stacks` gets its "stack". */
cJSON *findings_json(const capture *cap, const diagnosis *found);

/* Prints `json`, indented and with a final newline, and frees it. No control character reaches
 * `out` unescaped. Returns 0 or a negative errno; -ENOMEM for NULL. */
int json_write(cJSON *json, FILE *out);

#endif
