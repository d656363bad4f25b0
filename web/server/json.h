/* Building JSON with cJSON, less its traps: integers are exact, names become valid text, and an
 * allocation that fails anywhere fails the whole document at json_finish.
 *
 * Keys must be constants. A NULL key appends to an array. A parent may be NULL after a failure. */
#ifndef ROUSE_WEB_SERVER_JSON_H
#define ROUSE_WEB_SERVER_JSON_H

#include "trace/read/capture.h"

#include <cjson/cJSON.h>

cJSON *json_begin(void);
cJSON *json_finish(cJSON *root); /* frees it and returns NULL if it is incomplete */
void json_give_up(void);         /* for a caller whose own allocation failed */

cJSON *json_object(cJSON *parent, const char *key);
cJSON *json_array(cJSON *parent, const char *key);
void json_null(cJSON *parent, const char *key);
void json_bool(cJSON *parent, const char *key, bool value);
void json_int(cJSON *parent, const char *key, int64_t value);
void json_uint(cJSON *parent, const char *key, uint64_t value);
void json_hex(cJSON *parent, const char *key, uint64_t value);        /* a string */
void json_word(cJSON *parent, const char *key, const char *constant); /* one of ours */
void json_text(cJSON *parent, const char *key, const char *bytes);    /* null for NULL */

/* Each of these gives null for the capture's "none". */
void json_id(cJSON *parent, const char *key, uint64_t id);
void json_name(cJSON *parent, const char *key, const char *bytes);
void json_worker(cJSON *parent, const char *key, unsigned worker);
void json_pool(cJSON *parent, const char *key, const capture *cap, uint64_t pool);
void json_instant(cJSON *parent, const char *key, const capture *cap, int64_t time);
/* Adds "function" and "location". */
void json_function(cJSON *parent, const capture *cap, uint64_t address);
void json_symbol(cJSON *parent, const capture *cap, const cap_symbol *symbol, uint64_t address);

/* A long array of integers. A cJSON node for each would cost twenty times as much. */
typedef CAP_TABLE(char) json_column;
void column_add(json_column *column, int64_t value);
void json_add_column(cJSON *parent, const char *key, json_column *column); /* and frees it */

#endif
