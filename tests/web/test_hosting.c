/* Starting and stopping the server, and its manners in the host's process. */
#include "tests/support/harness.h"

#include <fcntl.h>
#include <rouse/rouse.h>
#include <rouse/web.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static char folder[] = "/tmp/rouse-web-XXXXXX";
static rouse_web *web;

#define START(...) \
    rouse_web_start(&web, &(rouse_web_config){.size = sizeof(rouse_web_config), __VA_ARGS__})

static void assert_refused(int status, int code, const char *words) {
    assert_int_equal(status, code);
    assert_null(web);
    if (!strstr(rouse_web_last_error(), words))
        fail_msg("\"%s\" lacks \"%s\"", rouse_web_last_error(), words);
}

static void write_file(const char *path, const char *text) {
    FILE *file = fopen(path, "we");
    assert_true(fputs(text, file) >= 0 && fclose(file) == 0);
}

static const struct sockaddr_un socket_name = {AF_UNIX, "web.sock"};

static void assert_answers(int fd) {
    static const char request[] = "GET /api/v1/state HTTP/1.1\r\nHost: localhost\r\n\r\n";
    char reply[13] = "";
    assert_int_equal(write(fd, request, sizeof request - 1), sizeof request - 1);
    assert_int_equal(recv(fd, reply, sizeof reply - 1, MSG_WAITALL), sizeof reply - 1);
    assert_string_equal(reply, "HTTP/1.1 200");
}

static int connect_to_server(int fd) {
    assert_int_equal(connect(fd, (const struct sockaddr *)&socket_name, sizeof socket_name), 0);
    return fd;
}

static int new_socket(void) {
    return socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
}

static void assert_serving(void) {
    int fd = connect_to_server(new_socket());
    assert_answers(fd);
    close(fd);
}

TEST(bad_configurations_name_the_fix) {
    assert_refused(rouse_web_start(&web, &(rouse_web_config){0}), -EINVAL, "ROUSE_WEB_CONFIG_INIT");
    assert_refused(rouse_web_start(NULL, NULL), -EINVAL, "store");
    assert_refused(START(.listen = "everywhere"), -EINVAL, "HOST:PORT");
    assert_refused(START(.listen = "unix:missing/web.sock"), -ENOENT, "missing/web.sock");
    assert_refused(START(.token = " "), -EINVAL, "1 to 256");
    assert_refused(START(.token = "two words"), -EINVAL, "letters");
    assert_refused(START(.token = "a", .token_file = "b"), -EINVAL, "not both");
    assert_refused(START(.token_file = "missing"), -ENOENT, "token file missing");
    assert_refused(START(.token_file = "/dev/zero"), -EINVAL, "1 to 256");
    assert_refused(START(.threshold = -1), -EINVAL, "threshold");
    rouse_web_stop(NULL);
}

TEST(a_port_in_use_is_refused_and_tokens_differ) {
    rouse_web *first;
    assert_int_equal(rouse_web_start(&first, NULL), 0);
    char address[64];
    assert_int_equal(sscanf(rouse_web_url(first), "http://%63[^/]", address), 1);
    assert_refused(START(.listen = address), -EADDRINUSE, "port 0");
    assert_int_equal(START(.listen = "127.0.0.1:0"), 0);
    assert_string_not_equal(strchr(rouse_web_url(web), '?'), strchr(rouse_web_url(first), '?'));
    rouse_web_stop(web);
    rouse_web_stop(first);
}

TEST(a_token_file_may_end_in_any_newline) {
    write_file("token", "s3cret\r\n");
    assert_int_equal(START(.token_file = "token"), 0);
    assert_string_equal(strchr(rouse_web_url(web), '?'), "?token=s3cret");
    rouse_web_stop(web);
    unlink("token");
}

TEST(only_an_abandoned_socket_is_replaced) {
    write_file("web.sock", "precious");
    assert_refused(START(.listen = "unix:web.sock"), -EADDRINUSE, "web.sock");
    assert_int_equal(unlink("web.sock"), 0);

    int dead = new_socket();
    assert_int_equal(bind(dead, (const struct sockaddr *)&socket_name, sizeof socket_name), 0);
    close(dead);
    assert_int_equal(START(.listen = "unix:web.sock"), 0);
    rouse_web *first = web;
    assert_refused(START(.listen = "unix:web.sock"), -EADDRINUSE, "web.sock");
    assert_serving();
    rouse_web_stop(first);
}

static int count_descriptors(bool inheritable) {
    int count = 0;
    for (int fd = 0; fd < 256; fd++) {
        int flags = fcntl(fd, F_GETFD);
        count += flags >= 0 && !(inheritable && flags & FD_CLOEXEC);
    }
    return count;
}

TEST(descriptors_are_private_and_all_come_back) {
    int all = count_descriptors(false), inheritable = count_descriptors(true);
    assert_int_equal(START(.listen = "unix:web.sock"), 0);
    int fd = connect_to_server(new_socket());
    assert_answers(fd);
    assert_int_equal(count_descriptors(true), inheritable);
    rouse_web_stop(web);
    close(fd);
    assert_int_equal(count_descriptors(false), all);
}

/* A server thread that left SIGUSR1 unblocked would take it, and the process would die. */
TEST(the_hosts_signals_are_left_alone) {
    assert_int_equal(START(.listen = "unix:web.sock"), 0);
    assert_serving();
    sigset_t wanted, before;
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &wanted, &before);
    assert_false(sigismember(&before, SIGUSR1));
    kill(getpid(), SIGUSR1);
    assert_serving();
    assert_int_equal(sigwaitinfo(&wanted, NULL), SIGUSR1);
    rouse_web_stop(web);
}

static int stop_server(void) {
    rouse_web_stop(web);
    _exit(0);
}

TEST(a_forked_child_cannot_stop_its_parents_server) {
    assert_int_equal(START(.listen = "unix:web.sock"), 0);
    char output[256];
    assert_int_equal(run_in_child(stop_server, output, sizeof output), 0);
    assert_serving();
    rouse_web_stop(web);
}

TEST(it_recovers_from_a_full_descriptor_table) {
    assert_int_equal(START(.listen = "unix:web.sock"), 0);
    int fd = new_socket();
    struct rlimit usual;
    getrlimit(RLIMIT_NOFILE, &usual);
    struct rlimit none = {3, usual.rlim_max};
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &none), 0);
    connect_to_server(fd);
    usleep(20000); /* usually enough for an accept to fail; the outcome must be the same */
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &usual), 0);
    assert_answers(fd);
    close(fd);
    rouse_web_stop(web);
}

static int empty_share(void *unused, unsigned index, unsigned threads) {
    (void)unused, (void)index, (void)threads;
    return 0;
}

/* exit does what fflush(NULL) does. If that waited for the client, which here is this very thread,
 * the download would time out and be cut short. */
TEST(flushing_every_stream_does_not_wait_for_a_download) {
    rouse_pool *pool;
    rouse_pool_config config = ROUSE_POOL_CONFIG_INIT;
    config.threads = 4;
    assert_int_equal(rouse_pool_create(&pool, &config), 0);
    for (int i = 0; i < 1000; i++)
        assert_int_equal(rouse_broadcast(pool, empty_share, NULL, NULL), 0);
    assert_int_equal(START(.listen = "unix:web.sock"), 0);
    int fd = connect_to_server(new_socket());
    assert_true(dprintf(fd, "GET /api/v1/export HTTP/1.0\r\nHost: localhost\r\n\r\n") > 0);
    static char reply[16 << 20];
    size_t size = 0;
    for (ssize_t got; (got = read(fd, reply + size, 16384)) > 0; size += (size_t)got) {
        assert_true(size < sizeof reply / 2);
        usleep(1000); /* lets the writer get ahead; the outcome must be the same */
        assert_int_equal(fflush(NULL), 0);
    }
    assert_true(size > 1 << 20); /* more than the sockets on the way can hold */
    assert_string_equal(reply + size - 5, "}\n]}\n");
    close(fd);
    rouse_web_stop(web);
    assert_int_equal(rouse_pool_destroy(pool), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_configurations_name_the_fix),
        cmocka_unit_test(a_port_in_use_is_refused_and_tokens_differ),
        cmocka_unit_test(a_token_file_may_end_in_any_newline),
        cmocka_unit_test(only_an_abandoned_socket_is_replaced),
        cmocka_unit_test(descriptors_are_private_and_all_come_back),
        cmocka_unit_test(the_hosts_signals_are_left_alone),
        cmocka_unit_test(a_forked_child_cannot_stop_its_parents_server),
        cmocka_unit_test(flushing_every_stream_does_not_wait_for_a_download),
        cmocka_unit_test(it_recovers_from_a_full_descriptor_table)};
    CHECK(mkdtemp(folder) && chdir(folder) == 0);
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    CHECK(rmdir(folder) == 0);
    return failed;
}
