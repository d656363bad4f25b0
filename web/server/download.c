#include "web/server/download.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#define BLOCK_SIZE (64 * 1024)

/* The pipe is a pair of sockets, because shutdown works even if a forked child holds copies. */
typedef struct download {
    client *client;
    snapshot *of;
    download_writer writer;
    int reading;
    FILE *writing;
    pthread_t thread;
    _Atomic bool whole;
    char buffer[BLOCK_SIZE];
} download;

/* It inherits the server's signal mask, so a reader that has left raises no SIGPIPE. */
static void *write_all(void *arg) {
    download *self = arg;
    self->whole = self->writer(self->of->cap, self->writing) == 0 && fflush(self->writing) == 0;
    shutdown(fileno(self->writing), SHUT_WR);
    (void)fclose(self->writing);
    return NULL;
}

static ssize_t read_some(void *closure, uint64_t position, char *buffer, size_t size) {
    (void)position;
    download *self = closure;
    ssize_t got =
        self->client->role == ROLE_DROPPED ? 0 : recv(self->reading, buffer, size, MSG_DONTWAIT);
    if (got > 0)
        return got;
    if (got < 0 && errno == EAGAIN) {
        client_suspend(self->client, self->reading);
        return 0;
    }
    if (got < 0 || !self->whole)
        client_drop(self->client);
    return MHD_CONTENT_READER_END_OF_STREAM;
}

static void finish(void *closure) {
    download *self = closure;
    shutdown(self->reading, SHUT_RDWR);
    close(self->reading);
    pthread_join(self->thread, NULL);
    snapshot_release(self->of);
    free(self);
}

static int start(download *self) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return errno;
    self->reading = ends[0];
    self->writing = fdopen(ends[1], "w");
    if (self->writing)
        (void)setvbuf(self->writing, self->buffer, _IOFBF, sizeof self->buffer);
    int error = self->writing ? pthread_create(&self->thread, NULL, write_all, self) : ENOMEM;
    if (error) {
        (void)(self->writing ? fclose(self->writing) : close(ends[1]));
        close(ends[0]);
    }
    return error;
}

void download_reply(request *asked, snapshot *of, download_writer writer, const char *type) {
    if (reply_if_head(asked, type))
        return;
    download *self = malloc(sizeof *self);
    if (self)
        *self = (download){.client = asked->client, .of = of, .writer = writer};
    int error = self ? start(self) : ENOMEM;
    if (error) {
        free(self);
        errno = error;
        reply_error(asked, MHD_HTTP_SERVICE_UNAVAILABLE, "cannot start the download: %m");
        return;
    }
    snapshot_retain(of);
    client_set_role(asked->clients, asked->client, ROLE_DOWNLOAD);
    struct MHD_Response *response =
        MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, BLOCK_SIZE, read_some, self, finish);
    if (!response)
        finish(self);
    reply_with(asked, MHD_HTTP_OK, type, response);
}
