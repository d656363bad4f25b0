/* Sockets, signals and processes. */
#include "tests/bench/rouse/cases.h"

#include <netinet/in.h>
#include <signal.h>
#include <string.h>
#include <sys/eventfd.h>

#define CHUNK 65536

static rouse_address address_of(const rouse_io *io) {
    rouse_address address;
    must(rouse_local_address(io, &address));
    return address;
}

static int echo_back(void *connection) {
    char buffer[4096];
    for (ssize_t size; (size = rouse_read(connection, buffer, sizeof buffer, ROUSE_FOREVER)) > 0;)
        if (rouse_write_all(connection, buffer, (size_t)size, ROUSE_FOREVER) != 0)
            break;
    rouse_close(connection);
    return 0;
}

static int accept_all(void *listener) {
    for (rouse_io *connection; rouse_accept(listener, &connection, ROUSE_FOREVER) == 0;)
        must(rouse_task_spawn(NULL, NULL, echo_back, connection));
    return 0;
}

static rouse_address start_echo_server(rouse_pool *pool) {
    rouse_io *listener;
    must(rouse_listen(&listener, "127.0.0.1:0"));
    must(rouse_task_spawn(pool, NULL, accept_all, listener));
    return address_of(listener);
}

static void echo(void) {
    rouse_address address = start_echo_server(start_pool());
    bench_echo_client(ntohs(((struct sockaddr_in *)&address.storage)->sin_port));
}

static int connect_often(void *pool) {
    char text[ROUSE_ADDRESS_SIZE], byte = 'x';
    rouse_address address = start_echo_server(pool);
    rouse_address_text(&address, text);
    BENCH_LOOP(1) {
        rouse_io *io;
        must(rouse_connect(&io, text, ROUSE_FOREVER));
        must(rouse_write_all(io, &byte, 1, ROUSE_FOREVER));
        must(rouse_read_all(io, &byte, 1, ROUSE_FOREVER));
        bench_require(byte == 'x', "the reply is wrong");
        rouse_close(io);
    }
    return 0;
}
TASK_CASE(connections, connect_often)

static int return_datagrams(void *io) {
    rouse_address from;
    for (uint64_t number; rouse_recv_from(io, &number, sizeof number, &from, ROUSE_FOREVER) > 0;)
        rouse_send_to(io, &number, sizeof number, &from, ROUSE_FOREVER);
    return 0;
}

static int send_datagrams(void *pool) {
    rouse_io *server, *client;
    must(rouse_datagram_bind(&server, "127.0.0.1:0"));
    must(rouse_datagram_bind(&client, "127.0.0.1:0"));
    must(rouse_task_spawn(pool, NULL, return_datagrams, server));
    rouse_address to = address_of(server);
    uint64_t number = 0, reply = 0;
    BENCH_LOOP(1) {
        number++;
        rouse_send_to(client, &number, sizeof number, &to, ROUSE_FOREVER);
        rouse_recv_from(client, &reply, sizeof reply, NULL, ROUSE_FOREVER);
        bench_require(reply == number, "the reply is wrong");
    }
    return 0;
}
TASK_CASE(udp, send_datagrams)

static int pour(void *io) {
    static char chunk[CHUNK];
    memset(chunk, 'x', CHUNK);
    struct iovec parts[] = {{chunk, CHUNK / 2}, {chunk + CHUNK / 2, CHUNK / 2}};
    while (rouse_writev(io, parts, 2, ROUSE_FOREVER) > 0) {
    }
    return 0;
}

static int drain(void *pool) {
    static char chunk[CHUNK];
    int fds[2];
    rouse_io *reader, *writer;
    bench_require(socketpair(AF_UNIX, SOCK_STREAM, 0, fds) == 0, "cannot make a socket pair");
    must(rouse_io_open(&reader, fds[0]));
    must(rouse_io_open(&writer, fds[1]));
    must(rouse_task_spawn(pool, NULL, pour, writer));
    BENCH_LOOP(1) {
        chunk[CHUNK - 1] = 0;
        must(rouse_read_all(reader, chunk, CHUNK, ROUSE_FOREVER));
        bench_require(chunk[CHUNK - 1] == 'x', "the data is wrong");
    }
    return 0;
}
TASK_CASE(bulk, drain)

static int await_readiness(void *pool) {
    rouse_io *io;
    (void)pool;
    must(rouse_io_open(&io, eventfd(1, EFD_CLOEXEC)));
    BENCH_LOOP(1) {
        bench_require(rouse_io_wait(io, ROUSE_READABLE, ROUSE_FOREVER) == ROUSE_READABLE,
                      "the descriptor is not readable");
    }
    return 0;
}
TASK_CASE(readiness, await_readiness)

static int look_up(void *pool) {
    (void)pool;
    BENCH_LOOP(1) {
        rouse_address addresses[4];
        bench_require(rouse_resolve("localhost:80", addresses, 4, ROUSE_FOREVER) > 0,
                      "localhost has no address");
    }
    return 0;
}
TASK_CASE(resolve, look_up)

static int raise_signals(void *pool) {
    rouse_signals *listener;
    (void)pool;
    must(rouse_signals_create(&listener, (int[]){SIGUSR1}, 1));
    BENCH_LOOP(1) {
        raise(SIGUSR1);
        bench_require(rouse_signals_wait(listener, ROUSE_FOREVER) == SIGUSR1, "the wrong signal");
    }
    return 0;
}
TASK_CASE(signals, raise_signals)

static int run_children(void *pool) {
    rouse_process_config config = ROUSE_PROCESS_CONFIG_INIT;
    config.argv = (const char *[]){"/bin/true", NULL};
    (void)pool;
    BENCH_LOOP(1) {
        rouse_process *child;
        rouse_exit result;
        must(rouse_process_spawn(&child, &config));
        must(rouse_process_wait(child, ROUSE_FOREVER, &result));
        bench_require(result.code == 0, "the child failed");
        rouse_process_destroy(child);
    }
    return 0;
}
TASK_CASE(process, run_children)

const bench_case io_cases[] = {
    {"echo", echo},      {"connect", connections}, {"udp", udp},
    {"bulk", bulk},      {"readiness", readiness}, {"resolve", resolve},
    {"signal", signals}, {"process", process},     {NULL, NULL},
};
