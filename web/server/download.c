#include "web/server/download.h"

#include <errno.h>
#include <pthread.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#define BLOCK_SIZE (64 * 1024)

/* The pipe is a pair of sockets, because shutdown works even if a forked child holds copies. */
typedef struct download {
    client *client;
    snapshot *of;
    download_writer writer;
    int reading, writing;
    FILE *stream;
    pthread_t thread;
    _Atomic bool whole;
    size_t buffered;
    char buffer[BLOCK_SIZE];
} download;

/* The thread inherits the server's signal mask, so a reader that has left raises no SIGPIPE. */
static bool drain(download *self) {
    for (size_t sent = 0; sent < self->buffered;) {
        ssize_t more = write(self->writing, self->buffer + sent, self->buffered - sent);
        if (more < 0)
            return false;
        sent += (size_t)more;
    }
    self->buffered = 0;
    return true;
}

static ssize_t append(void *cookie, const char *bytes, size_t size) {
    download *self = cookie;
    for (size_t done = 0, part; done < size; done += part) {
        if (self->buffered == BLOCK_SIZE && !drain(self))
            return 0;
        part = MIN(size - done, BLOCK_SIZE - self->buffered);
        memcpy(self->buffer + self->buffered, bytes + done, part);
        self->buffered += part;
    }
    return (ssize_t)size;
}

/* The program's exit and fflush(NULL) visit every stream, as does a forked child's. So this one has
 * no lock to wait for and no bytes to flush, or they would wait on our client. */
static FILE *open_stream(download *self) {
    FILE *stream = fopencookie(self, "w", (cookie_io_functions_t){.write = append});
    if (stream) {
        (void)setvbuf(stream, NULL, _IONBF, 0);
        __fsetlocking(stream, FSETLOCKING_BYCALLER);
    }
    return stream;
}

static void *write_all(void *arg) {
    download *self = arg;
    self->whole = self->writer(self->of->cap, self->stream) == 0 && drain(self);
    shutdown(self->writing, SHUT_WR);
    close(self->writing);
    (void)fclose(self->stream);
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
    self->writing = ends[1];
    self->stream = open_stream(self);
    int error = self->stream ? pthread_create(&self->thread, NULL, write_all, self) : ENOMEM;
    if (error) {
        if (self->stream)
            (void)fclose(self->stream);
        close(ends[0]);
        close(ends[1]);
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
