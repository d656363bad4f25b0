#include "web/server/json.h"

#include "web/server/report.h"
#include "web/server/text.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS_SIZE 24

static _Thread_local bool failed;

static cJSON *attach(cJSON *parent, const char *key, cJSON *item) {
    if (key ? cJSON_AddItemToObjectCS(parent, key, item) : cJSON_AddItemToArray(parent, item))
        return item;
    cJSON_Delete(item);
    failed = true;
    return NULL;
}

cJSON *json_begin(void) {
    failed = false;
    return cJSON_CreateObject();
}

cJSON *json_finish(cJSON *root) {
    if (!failed)
        return root;
    cJSON_Delete(root);
    return NULL;
}

void json_give_up(void) {
    failed = true;
}

cJSON *json_object(cJSON *parent, const char *key) {
    return attach(parent, key, cJSON_CreateObject());
}

cJSON *json_array(cJSON *parent, const char *key) {
    return attach(parent, key, cJSON_CreateArray());
}

void json_null(cJSON *parent, const char *key) {
    attach(parent, key, cJSON_CreateNull());
}

void json_bool(cJSON *parent, const char *key, bool value) {
    attach(parent, key, cJSON_CreateBool(value));
}

/* Both write backwards from `end`, and return where the number starts. */
static char *unsigned_digits(char *end, uint64_t value) {
    do
        *--end = (char)('0' + value % 10);
    while (value /= 10);
    return end;
}

static char *signed_digits(char *end, int64_t value) {
    char *start = unsigned_digits(end, value < 0 ? -(uint64_t)value : (uint64_t)value);
    if (value < 0)
        *--start = '-';
    return start;
}

void json_int(cJSON *parent, const char *key, int64_t value) {
    char text[DIGITS_SIZE] = {0};
    attach(parent, key, cJSON_CreateRaw(signed_digits(text + sizeof text - 1, value)));
}

void json_uint(cJSON *parent, const char *key, uint64_t value) {
    char text[DIGITS_SIZE] = {0};
    attach(parent, key, cJSON_CreateRaw(unsigned_digits(text + sizeof text - 1, value)));
}

void json_hex(cJSON *parent, const char *key, uint64_t value) {
    char text[DIGITS_SIZE];
    (void)snprintf(text, sizeof text, "0x%" PRIx64, value);
    attach(parent, key, cJSON_CreateString(text));
}

void json_word(cJSON *parent, const char *key, const char *constant) {
    attach(parent, key, cJSON_CreateStringReference(constant));
}

void json_text(cJSON *parent, const char *key, const char *bytes) {
    if (!bytes) {
        json_null(parent, key);
        return;
    }
    char *text = text_clean(bytes);
    attach(parent, key, text ? cJSON_CreateString(text) : NULL);
    free(text);
}

void json_id(cJSON *parent, const char *key, uint64_t id) {
    if (id)
        json_uint(parent, key, id);
    else
        json_null(parent, key);
}

void json_name(cJSON *parent, const char *key, const char *bytes) {
    json_text(parent, key, bytes[0] ? bytes : NULL);
}

void json_worker(cJSON *parent, const char *key, unsigned worker) {
    if (worker != TRACE_NO_WORKER)
        json_uint(parent, key, worker);
    else
        json_null(parent, key);
}

void json_pool(cJSON *parent, const char *key, const capture *cap, uint64_t pool) {
    const cap_pool *found = capture_pool(cap, pool);
    json_text(parent, key, found ? found->name : NULL);
}

void json_instant(cJSON *parent, const char *key, const capture *cap, int64_t time) {
    if (time > 0 && time != INT64_MAX)
        json_int(parent, key, time - cap->process.started_at);
    else
        json_null(parent, key);
}

void json_symbol(cJSON *parent, const capture *cap, const cap_symbol *symbol, uint64_t address) {
    char text[CAP_LABEL_SIZE];
    json_name(parent, "function",
              symbol && symbol->function ? capture_text(cap, symbol->function)
                                         : capture_function(cap, address, text));
    if (symbol && symbol->file)
        (void)snprintf(text, sizeof text, "%s:%u", basename(capture_text(cap, symbol->file)),
                       symbol->line);
    json_text(parent, "location", symbol && symbol->file ? text : NULL);
}

void json_function(cJSON *parent, const capture *cap, uint64_t address) {
    json_symbol(parent, cap, capture_symbol(cap, address), address);
}

static void column_append(json_column *column, const char *text, size_t length) {
    char *to = TABLE_ADD(*column, length, &failed);
    if (to)
        memcpy(to, text, length);
}

void column_add(json_column *column, int64_t value) {
    char text[DIGITS_SIZE], *end = text + sizeof text, *start = signed_digits(end, value);
    *--start = column->count ? ',' : '[';
    column_append(column, start, (size_t)(end - start));
}

void json_add_column(cJSON *parent, const char *key, json_column *column) {
    if (!column->count)
        column_append(column, "[", 1);
    column_append(column, "]", sizeof "]");
    attach(parent, key, failed ? NULL : cJSON_CreateRaw(column->items));
    free(column->items);
    *column = (json_column){0};
}

int json_write(cJSON *json, FILE *out) {
    char *text = cJSON_Print(json);
    cJSON_Delete(json);
    if (!text)
        return -ENOMEM;
    int status = fprintf(out, "%s\n", text) < 0 ? -errno : 0;
    cJSON_free(text);
    return status;
}
