#include "web/server/stream.h"

#include "web/server/json.h"
#include "web/server/report.h"
#include "web/server/routes.h"

#include <stdlib.h>
#include <string.h>

typedef struct stream {
    client *client;
    char *message; /* NULL once it is sent */
    size_t size, sent;
} stream;

static char *print_and_free(cJSON *json) {
    char *text = cJSON_PrintUnformatted(json);
    cJSON_Delete(json);
    return text;
}

/* NULL if there is no memory. */
static char *compose(observer *from) {
    const snapshot *sample = observer_look(from, LOOK_SAMPLE);
    char *first, *state = NULL, *message;
    int length = -1;
    if (sample) {
        first = print_and_free(served_findings_json(from, sample));
        state = print_and_free(state_json(sample->cap));
        if (first && state)
            length =
                asprintf(&message, "%sevent: findings\ndata: %s\n\nevent: state\ndata: %s\n\n",
                         observer_is_live(from) ? "" : "event: fixed\ndata: {}\n\n", first, state);
    } else {
        cJSON *json = json_begin();
        json_text(json, "error", observer_error(from));
        first = print_and_free(json_finish(json));
        if (first)
            length = asprintf(&message, "event: failure\ndata: %s\n\n", first);
    }
    cJSON_free(first);
    cJSON_free(state);
    return length < 0 ? NULL : message;
}

static void offer(stream *self, char *message) {
    *self = (stream){self->client, message, message ? strlen(message) : 0, 0};
}

static ssize_t read_some(void *closure, uint64_t position, char *buffer, size_t size) {
    (void)position;
    stream *self = closure;
    if (self->client->role == ROLE_DROPPED)
        return MHD_CONTENT_READER_END_OF_STREAM;
    if (!self->message) {
        client_suspend(self->client, -1);
        return 0;
    }
    if (size > self->size - self->sent)
        size = self->size - self->sent;
    memcpy(buffer, self->message + self->sent, size);
    self->sent += size;
    if (self->sent == self->size) {
        free(self->message);
        self->message = NULL;
    }
    return (ssize_t)size;
}

static void finish(void *closure) {
    stream *self = closure;
    if (self->client->feed == self)
        self->client->feed = NULL;
    free(self->message);
    free(self);
}

void stream_reply(request *asked) {
    if (reply_if_head(asked, "text/event-stream"))
        return;
    stream *self = calloc(1, sizeof *self);
    struct MHD_Response *response =
        self ? MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, 16384, read_some, self, finish)
             : NULL;
    if (response) {
        self->client = asked->client;
        offer(self, compose(asked->observer));
        asked->client->feed = self;
        client_set_role(asked->clients, asked->client, ROLE_STREAM);
    } else {
        free(self);
    }
    reply_with(asked, MHD_HTTP_OK, "text/event-stream", response);
    reply_header(asked, "X-Accel-Buffering", "no"); /* or nginx would hold the events back */
}

bool streams_are_open(clients *all) {
    EACH_CLIENT(each, all) {
        if (each->feed)
            return true;
    }
    return false;
}

void streams_update(clients *all, observer *from) {
    char *message = observer_is_live(from) ? compose(from) : strdup(":\n\n");
    EACH_CLIENT(each, all) {
        if (message && each->feed && !each->feed->message) {
            offer(each->feed, strdup(message));
            client_resume(each);
        }
    }
    free(message);
}
