#include "client.h"

#include "commands.h"
#include "settings.h"

#include <stdlib.h>
#include <string.h>

#define READ_SIZE 4096
#define FLUSH_SIZE 65536

typedef struct client {
    rouse_io *connection;
    buffer in;
    buffer out;
} client;

static rouse_deadline patience(void) {
    return rouse_after(ROUSE_SEC(current_settings->idle_seconds));
}

static bool receive(client *self) {
    buffer *in = &self->in;
    if (!buffer_reserve(in, READ_SIZE))
        return false;
    ssize_t size =
        rouse_read(self->connection, in->bytes + in->size, in->capacity - in->size, patience());
    in->size += size > 0 ? (size_t)size : 0;
    return size > 0;
}

static bool flush(client *self) {
    size_t size = self->out.size;
    self->out.size = 0;
    return !self->out.failed &&
           (!size || rouse_write_all(self->connection, self->out.bytes, size, patience()) == 0);
}

/* Answers every complete request, with one write for all of them. Returns false to hang up. */
static bool answer(client *self) {
    text rest = {self->in.bytes, self->in.size};
    for (bool stays = true; stays;) {
        request asked;
        ssize_t size = request_parse(rest, &asked);
        bool too_large = (size ? size : (ssize_t)rest.size) > current_settings->max_request_bytes;
        if (size < 0 || too_large) {
            reply_line(&self->out, too_large ? "-ERR the request is larger than max-request-bytes"
                                             : "-ERR the request is malformed");
            break;
        }
        if (size == 0) {
            if (rest.bytes != self->in.bytes)
                memmove(self->in.bytes, rest.bytes, rest.size);
            self->in.size = rest.size;
            return flush(self);
        }
        rest = (text){rest.bytes + size, rest.size - (size_t)size};
        stays = command_run(&asked, &self->out);
        if (self->out.size >= FLUSH_SIZE && !flush(self))
            return false;
    }
    flush(self);
    return false;
}

int client_serve(void *connection) {
    client self = {.connection = connection};
    worker_statistics.connections++;
    while (receive(&self) && answer(&self)) {
    }
    rouse_close(self.connection);
    free(self.in.bytes);
    free(self.out.bytes);
    return 0;
}
