/* One plain client for every server under test, so that only the servers differ. */
#include "tests/bench/harness/bench.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static int connect_to(unsigned port) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons((uint16_t)port)};
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    int on = 1, fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    bench_require(fd >= 0 && connect(fd, (struct sockaddr *)&address, sizeof address) == 0 &&
                      setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) == 0,
                  "cannot connect to the server");
    return fd;
}

void bench_converse(unsigned port, const char *request, const char *reply) {
    size_t count = bench_size(), request_size = strlen(request), reply_size = strlen(reply);
    int *fds = bench_allocate(count, sizeof *fds);
    char *received = bench_allocate(reply_size, 1);
    for (size_t i = 0; i < count; i++)
        fds[i] = connect_to(port);
    BENCH_LOOP(count) {
        for (size_t i = 0; i < count; i++)
            bench_require(send(fds[i], request, request_size, 0) == (ssize_t)request_size,
                          "cannot send the request");
        for (size_t i = 0; i < count; i++)
            bench_require(recv(fds[i], received, reply_size, MSG_WAITALL) == (ssize_t)reply_size &&
                              memcmp(received, reply, reply_size) == 0,
                          "the reply is wrong");
    }
    for (size_t i = 0; i < count; i++)
        close(fds[i]);
    free(received);
    free(fds);
}

void bench_echo_client(unsigned port) {
    char message[BENCH_MESSAGE_SIZE + 1] = "";
    for (int i = 0; i < BENCH_MESSAGE_SIZE; i++)
        message[i] = (char)('0' + i);
    bench_converse(port, message, message);
}
