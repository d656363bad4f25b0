#include "web/server/request.h"

#include "web/server/json.h"
#include "web/server/query.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void reply_with(request *self, unsigned status, const char *type, struct MHD_Response *response) {
    if (self->status) {
        if (response)
            MHD_destroy_response(response);
        return;
    }
    if (!response) {
        static const char words[] = "{\"error\":\"out of memory\"}";
        response = MHD_create_response_from_buffer(sizeof words - 1, (void *)words,
                                                   MHD_RESPMEM_PERSISTENT);
        status = MHD_HTTP_SERVICE_UNAVAILABLE;
        type = "application/json";
    }
    self->status = status;
    self->response = response;
    reply_header(self, MHD_HTTP_HEADER_CONTENT_TYPE, type);
}

static ssize_t read_nothing(void *closure, uint64_t position, char *buffer, size_t size) {
    (void)closure, (void)position, (void)buffer, (void)size;
    return MHD_CONTENT_READER_END_OF_STREAM;
}

/* An empty buffer would be announced as "Content-Length: 0", which a GET would belie. Chunks are
 * off because libmicrohttpd 0.9.75 sends the closing one even in reply to HEAD. */
bool reply_if_head(request *self, const char *type) {
    if (!self->is_head)
        return false;
    struct MHD_Response *response =
        MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, 1, read_nothing, NULL, NULL);
    if (response)
        MHD_set_response_options(response, MHD_RF_HTTP_1_0_COMPATIBLE_STRICT, MHD_RO_END);
    reply_with(self, MHD_HTTP_OK, type, response);
    return true;
}

/* A reply that lacks a header, such as its security policy, is not sent: the connection closes. */
void reply_header(request *self, const char *name, const char *value) {
    if (self->response && MHD_add_response_header(self->response, name, value) == MHD_NO) {
        MHD_destroy_response(self->response);
        self->response = NULL;
    }
}

static void send_json(request *self, unsigned status, cJSON *json) {
    char *text = cJSON_PrintUnformatted(json);
    cJSON_Delete(json);
    struct MHD_Response *response =
        text ? MHD_create_response_from_buffer_with_free_callback(strlen(text), text, cJSON_free)
             : NULL;
    if (!response)
        cJSON_free(text);
    reply_with(self, status, "application/json", response);
}

void reply_json(request *self, cJSON *json) {
    send_json(self, MHD_HTTP_OK, json);
}

void reply_error(request *self, unsigned status, const char *format, ...) {
    char words[640];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(words, sizeof words, format, arguments);
    va_end(arguments);
    cJSON *json = json_begin();
    json_text(json, "error", words);
    send_json(self, status, json_finish(json));
}

typedef struct param_check {
    request *request;
    const char *known;
    uint64_t seen; /* a bit for each place in `known` */
} param_check;

static enum MHD_Result check_one(void *closure, enum MHD_ValueKind kind, const char *name,
                                 size_t name_size, const char *value, size_t value_size) {
    (void)kind;
    param_check *check = closure;
    bool known = name_size == 0 || strcmp(name, "token") == 0;
    text_span each = {0};
    uint64_t bit = 0;
    for (const char *list = check->known; !known && span_next_item(&list, &each);) {
        known = span_is(each, (text_span){name, name_size});
        bit = bit ? bit << 1 : 1;
    }
    if (!known)
        reply_error(check->request, MHD_HTTP_BAD_REQUEST,
                    "unknown parameter \"%.64s\"; this endpoint takes: %s", name,
                    check->known[0] ? check->known : "none");
    else if (check->seen & bit) /* a lookup may return any one of them */
        reply_error(check->request, MHD_HTTP_BAD_REQUEST,
                    "parameter \"%.*s\" is given more than once", (int)each.length, each.start);
    else if (value && strlen(value) != value_size)
        reply_error(check->request, MHD_HTTP_BAD_REQUEST, "parameter \"%s\" holds a NUL", name);
    check->seen |= bit;
    return check->request->status ? MHD_NO : MHD_YES;
}

void params_check(request *self, const char *known) {
    param_check check = {.request = self, .known = known};
    MHD_get_connection_values_n(self->client->connection, MHD_GET_ARGUMENT_KIND, check_one, &check);
}

const char *param_text(request *self, const char *name) {
    const char *value =
        MHD_lookup_connection_value(self->client->connection, MHD_GET_ARGUMENT_KIND, name);
    return value && value[0] ? value : NULL;
}

int64_t param_integer(request *self, const char *name, int64_t min, int64_t max, int64_t fallback) {
    const char *text = param_text(self, name);
    int64_t value;
    if (text && query_integer(text, min, max, &value))
        return value;
    if (text)
        reply_error(self, MHD_HTTP_BAD_REQUEST,
                    "parameter \"%s\" must be a whole number from %" PRId64 " to %" PRId64, name,
                    min, max);
    return fallback;
}

int param_choice(request *self, const char *name, const char *choices, int fallback) {
    const char *text = param_text(self, name);
    int index;
    if (text && query_choice(text, choices, &index))
        return index;
    if (text)
        reply_error(self, MHD_HTTP_BAD_REQUEST, "parameter \"%s\" must be one of: %s", name,
                    choices);
    return fallback;
}

int64_t param_time(request *self, const char *name, const snapshot *of, int64_t fallback) {
    const char *text = param_text(self, name);
    int64_t ns;
    if (text && query_time(text, &ns))
        return ns + (ns < 0 ? of->end : of->cap->process.started_at);
    if (text)
        reply_error(self, MHD_HTTP_BAD_REQUEST,
                    "parameter \"%s\" must be a time since recording began, such as 1500000 or "
                    "1.5ms, or a time before the end, such as -2s",
                    name);
    return fallback;
}
