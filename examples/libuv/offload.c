#include "offload.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct errand {
    uv_async_t finished;
    pthread_mutex_t sending;
    rouse_fn work;
    offload_done_fn done;
    void *arg;
    int status;
    char error[256];
} errand;

static int run_work(void *arg) {
    errand *self = arg;
    return self->work(self->arg);
}

/* On the worker. uv_async_send is the one libuv call that another thread may make. */
static void send_status(void *arg, int status) {
    errand *self = arg;
    pthread_mutex_lock(&self->sending);
    self->status = status;
    if (status != 0)
        snprintf(self->error, sizeof self->error, "%s", rouse_last_error());
    uv_async_send(&self->finished);
    pthread_mutex_unlock(&self->sending);
}

static void free_errand(uv_handle_t *handle) {
    errand *self = handle->data;
    pthread_mutex_destroy(&self->sending);
    free(self);
}

/* Back on the loop, which may get here before the worker is out of uv_async_send. */
static void receive_status(uv_async_t *handle) {
    errand *self = handle->data;
    pthread_mutex_lock(&self->sending);
    pthread_mutex_unlock(&self->sending);
    self->done(self->arg, self->status, self->error);
    uv_close((uv_handle_t *)handle, free_errand);
}

void offload(uv_loop_t *loop, rouse_pool *pool, const char *name, rouse_fn work,
             offload_done_fn done, void *arg) {
    errand *self = calloc(1, sizeof *self);
    int status = self ? uv_async_init(loop, &self->finished, receive_status) : UV_ENOMEM;
    if (status != 0) {
        free(self);
        done(arg, status, uv_strerror(status));
        return;
    }
    pthread_mutex_init(&self->sending, NULL);
    self->finished.data = self;
    self->work = work;
    self->done = done;
    self->arg = arg;
    status = rouse_spawn_named(pool, name, run_work, self, send_status);
    if (status != 0)
        send_status(self, status);
}
