/* libuv, on its default loop. */
#include "tests/bench/harness/bench.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <uv.h>

#define FIRINGS 10

static uv_loop_t *loop;

static void must(int status) {
    if (status < 0)
        bench_fail(uv_strerror(status));
}

static void run_loop(void *unused) {
    (void)unused;
    uv_run(loop, UV_RUN_DEFAULT);
}

static void run_loop_beside(void) {
    uv_thread_t thread;
    must(uv_thread_create(&thread, run_loop, NULL));
}

static _Atomic uint64_t question, reply;
static uv_sem_t answered;

static void answer(uv_async_t *async) {
    (void)async;
    reply = question;
    uv_sem_post(&answered);
}

static void ping_pong(void) {
    static uv_async_t async;
    must(uv_sem_init(&answered, 0));
    must(uv_async_init(loop, &async, answer));
    run_loop_beside();
    BENCH_LOOP(1) {
        question++;
        must(uv_async_send(&async));
        uv_sem_wait(&answered);
        bench_require(reply == question, "the reply is wrong");
    }
}

static uv_timer_t *create_timers(size_t count) {
    uv_timer_t *timers = bench_allocate(count, sizeof *timers);
    for (size_t i = 0; i < count; i++)
        must(uv_timer_init(loop, &timers[i]));
    return timers;
}

static void never(uv_timer_t *timer) {
    (void)timer;
    bench_fail("a timer fired early");
}

static void timer_cancel(void) {
    size_t size = bench_size();
    uv_timer_t *timers = create_timers(size + 1);
    for (size_t i = 0; i < size; i++)
        must(uv_timer_start(&timers[i], never, 600000 + i, 0));
    uint16_t offset = 0;
    BENCH_LOOP(1) {
        offset += 7919;
        must(uv_timer_start(&timers[size], never, 600001 + offset, 0));
        must(uv_timer_stop(&timers[size]));
    }
}

static void fire(uv_timer_t *timer) {
    int *left = timer->data;
    bench_count();
    if (--*left > 0)
        must(uv_timer_start(timer, fire, 1, 0));
}

static void timer_fire(void) {
    size_t size = bench_size();
    uv_timer_t *timers = create_timers(size);
    int *left = bench_allocate(size, sizeof *left);
    BENCH_LOOP(size * FIRINGS) {
        for (size_t i = 0; i < size; i++) {
            left[i] = FIRINGS;
            timers[i].data = &left[i];
            must(uv_timer_start(&timers[i], fire, 1, 0));
        }
        run_loop(NULL);
    }
    bench_await_counts(1);
}

static void lend_buffer(uv_handle_t *handle, size_t suggested, uv_buf_t *buffer) {
    static char shared[4096];
    (void)handle, (void)suggested;
    *buffer = uv_buf_init(shared, sizeof shared);
}

static void free_handle(uv_handle_t *handle) {
    free(handle);
}

/* libuv's quickest way to write. The client sends too little for it to fall short. */
static void echo_back(uv_stream_t *stream, ssize_t size, const uv_buf_t *buffer) {
    uv_buf_t received = {buffer->base, (size_t)size};
    if (size < 0)
        uv_close((uv_handle_t *)stream, free_handle);
    else if (size > 0)
        bench_require(uv_try_write(stream, &received, 1) == size, "the write fell short");
}

static void accept_one(uv_stream_t *listener, int status) {
    uv_tcp_t *connection = bench_allocate(1, sizeof *connection);
    must(status);
    must(uv_tcp_init(loop, connection));
    must(uv_accept(listener, (uv_stream_t *)connection));
    must(uv_tcp_nodelay(connection, 1));
    must(uv_read_start((uv_stream_t *)connection, lend_buffer, echo_back));
}

static void echo(void) {
    static uv_tcp_t listener;
    struct sockaddr_in address;
    must(uv_ip4_addr("127.0.0.1", 0, &address));
    must(uv_tcp_init(loop, &listener));
    must(uv_tcp_bind(&listener, (struct sockaddr *)&address, 0));
    must(uv_listen((uv_stream_t *)&listener, SOMAXCONN, accept_one));
    must(uv_tcp_getsockname(&listener, (struct sockaddr *)&address, &(int){sizeof address}));
    run_loop_beside();
    bench_echo_client(ntohs(address.sin_port));
}

static void count_work(uv_work_t *work) {
    (void)work;
    bench_count();
}

static void blocking(void) {
    BENCH_LOOP(1) {
        uv_work_t work;
        must(uv_queue_work(loop, &work, count_work, NULL));
        run_loop(NULL);
    }
    bench_await_counts(1);
}

static void check_exit(uv_process_t *child, int64_t code, int signal) {
    bench_require(code == 0 && signal == 0, "the child failed");
    uv_close((uv_handle_t *)child, NULL);
}

static void process(void) {
    char *args[] = {"/bin/true", NULL};
    uv_process_options_t options = {.exit_cb = check_exit, .file = args[0], .args = args};
    BENCH_LOOP(1) {
        uv_process_t child;
        must(uv_spawn(loop, &child, &options));
        run_loop(NULL);
    }
}

int main(int argc, char **argv) {
    static const bench_case cases[] = {
        {"ping_pong", ping_pong},
        {"timer_cancel", timer_cancel},
        {"timer_fire", timer_fire},
        {"echo", echo},
        {"blocking", blocking},
        {"process", process},
        {NULL, NULL},
    };
    loop = uv_default_loop();
    return bench_main(argc, argv, cases);
}
