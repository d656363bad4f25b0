/* Addresses and sockets, on the loopback interface only. */
#include "runtime/task/address.h"
#include "tests/driver/sockets.h"
#include "trace/record/recorder.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <sys/resource.h>

static const char *abstract_name(const char *label, char text[ROUSE_ADDRESS_SIZE]) {
    (void)snprintf(text, ROUSE_ADDRESS_SIZE, "unix:@rouse-test-%d-%s", getpid(), label);
    return text;
}
#define ABSTRACT(label) abstract_name(label, (char[ROUSE_ADDRESS_SIZE]){0})

static void must_parse(const char *typed, const char *meant) {
    parsed_address parsed;
    char text[ROUSE_ADDRESS_SIZE];
    CHECK_OK(address_parse(typed, &parsed));
    assert_string_equal(rouse_address_text(&parsed.exact, text), meant);
}

THREAD_TEST(addresses_parse_as_typed) {
    must_parse("127.0.0.1:80", "127.0.0.1:80");
    must_parse(" 127.0.0.1:065535\r\n", "127.0.0.1:65535");
    must_parse("[0:0::1]:0", "[::1]:0");
    must_parse("UNIX:/run/a b:c\n", "unix:/run/a b:c");
    must_parse("unix:@name", "unix:@name");

    parsed_address parsed;
    CHECK_OK(address_parse("localhost:80", &parsed));
    CHECK(parsed.exact.size == 0 && parsed.port == 80 && strcmp(parsed.host, "localhost") == 0);
    const char *refused[][2] = {
        {"", "HOST:PORT"},        {"8080", "HOST:PORT"},
        {"[::1]", "HOST:PORT"},   {":80", "127.0.0.1"},
        {"[]:80", "127.0.0.1"},   {"::1:80", "brackets"},
        {"localhost:", "port"},   {"localhost:65536", "port"},
        {"localhost:-1", "port"}, {"localhost:99999999999999999999", "port"},
        {"127.0.0.256:1", "IP"},  {"127.0.0.010:1", "IP"},
        {"8080:80", "IP"},        {"[localhost]:1", "IP"},
        {"local host:1", "name"}, {"tcp://localhost:1", "scheme"},
        {"unix:", "PATH"},        {NULL, "NULL"}};
    for (size_t i = 0; i < sizeof refused / sizeof *refused; i++)
        CHECK_FAILS(address_parse(refused[i][0], &parsed), -EINVAL, refused[i][1]);

    char text[400];
    (void)snprintf(text, sizeof text, "unix:%0107d", 0);
    must_parse(text, text);
    (void)snprintf(text, sizeof text, "unix:%0108d", 0);
    CHECK_FAILS(address_parse(text, &parsed), -EINVAL, "107");
    (void)snprintf(text, sizeof text, "a%0255d:1", 0);
    CHECK_FAILS(address_parse(text, &parsed), -EINVAL, "255");
    return 0;
}

ANY_CALLER_TEST(localhost_is_looked_up) {
    rouse_address found[4];
    char text[ROUSE_ADDRESS_SIZE];
    int count = rouse_resolve("localhost:81", found, 4, PATIENTLY);
    CHECK(count >= 1);
    for (int i = 0; i < count; i++) {
        rouse_address_text(&found[i], text);
        CHECK(strcmp(text, "127.0.0.1:81") == 0 || strcmp(text, "[::1]:81") == 0);
    }
    CHECK_EQ(rouse_resolve("localhost:81", found, 1, PATIENTLY), 1);

    /* Whichever of its addresses comes first, the one with the listener is reached. */
    endpoint server = listening("127.0.0.1:0");
    rouse_io *client;
    (void)snprintf(text, sizeof text, "localhost%s", strchr(server.address, ':'));
    CHECK_OK(rouse_connect(&client, text, PATIENTLY));
    rouse_close(client);
    rouse_close(server.io);
    return 0;
}

static bool has_ipv6(void) {
    rouse_io *io;
    bool has = rouse_datagram_bind(&io, "[::1]:0") == 0;
    rouse_close(io);
    if (!has)
        printf("leaving out IPv6: %s\n", rouse_last_error());
    return has;
}

static void check_stream(const char *address) {
    rouse_io *ends[2];
    connect_pair(address, ends);
    rouse_address local, peer;
    CHECK_OK(rouse_local_address(ends[1], &local));
    CHECK_OK(rouse_peer_address(ends[0], &peer));
    CHECK_OK(memcmp(&local.storage, &peer.storage, local.size));
    for (int i = 0; i < 2; i++) {
        int fd = rouse_io_fd(ends[i]), no_delay = 0;
        CHECK_EQ(fcntl(fd, F_GETFD), FD_CLOEXEC);
        getsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &no_delay, &(socklen_t){sizeof no_delay});
        CHECK_EQ(no_delay, local.storage.ss_family != AF_UNIX);
    }
    actor server;
    actor_start(&server, AS_TASK, echo, ends[1]);
    must_echo(ends[0]);
    CHECK_OK(rouse_shutdown_write(ends[0]));
    CHECK_EQ(read_one_byte(ends[0]), 0);
    CHECK_OK(actor_finish(&server));
    rouse_close(ends[0]);
}

ANY_CALLER_TEST(streams_work_in_each_family) {
    check_stream("127.0.0.1:0");
    if (has_ipv6())
        check_stream("[::1]:0");
    check_stream(ABSTRACT("stream"));

    char folder[] = "/tmp/rouse-XXXXXX", address[64];
    CHECK(mkdtemp(folder));
    (void)snprintf(address, sizeof address, "unix:%s/socket", folder);
    check_stream(address);
    rouse_io *again;
    CHECK_FAILS(rouse_listen(&again, address), -EADDRINUSE, "remove the file");
    return unlink(address + strlen("unix:")) | rmdir(folder);
}

static void check_datagrams(const char *server_address, const char *client_address) {
    endpoint server, client;
    CHECK_OK(rouse_datagram_bind(&server.io, server_address));
    CHECK_OK(rouse_datagram_bind(&client.io, client_address));
    note_address(&server);
    note_address(&client);
    rouse_address to, from;
    char bytes[4], text[ROUSE_ADDRESS_SIZE];
    CHECK_EQ(rouse_resolve(server.address, &to, 1, PATIENTLY), 1);
    CHECK_EQ(rouse_recv_from(server.io, bytes, 4, &from, rouse_after(ROUSE_MS(1))), -ETIMEDOUT);

    CHECK_EQ(rouse_send_to(client.io, "ab", 2, &to, PATIENTLY), 2);
    CHECK_EQ(rouse_send_to(client.io, "", 0, &to, PATIENTLY), 0);
    CHECK_EQ(rouse_send_to(client.io, "too long", 8, &to, PATIENTLY), 8);
    CHECK_EQ(rouse_recv_from(server.io, bytes, 4, &from, PATIENTLY), 2);
    CHECK_OK(strcmp(rouse_address_text(&from, text), client.address));
    CHECK_EQ(rouse_recv_from(server.io, bytes, 4, NULL, PATIENTLY), 0);
    CHECK_FAILS(rouse_recv_from(server.io, bytes, 4, NULL, PATIENTLY), -EMSGSIZE, "larger buffer");
    rouse_close(client.io);

    CHECK_OK(rouse_datagram_connect(&client.io, server.address, PATIENTLY));
    CHECK_EQ(rouse_write(client.io, "abc", 3, PATIENTLY), 3);
    CHECK_EQ(rouse_recv_from(server.io, bytes, 4, &from, PATIENTLY), 3);
    CHECK_EQ(from.storage.ss_family, to.storage.ss_family);
    rouse_close(client.io);
    rouse_close(server.io);
}

ANY_CALLER_TEST(datagrams_work_in_each_family) {
    check_datagrams("127.0.0.1:0", "127.0.0.1:0");
    if (has_ipv6())
        check_datagrams("[::1]:0", "[::1]:0");
    check_datagrams(ABSTRACT("server"), ABSTRACT("client"));
    return 0;
}

static int send_to_full_queue(void *address) {
    rouse_io *io;
    rouse_address to;
    CHECK_OK(rouse_datagram_bind(&io, ABSTRACT("latecomer")));
    CHECK_EQ(rouse_resolve(address, &to, 1, PATIENTLY), 1);
    rouse_time start = rouse_now();
    uint64_t steps = record_self()->finished;
    int size = (int)rouse_send_to(io, "x", 1, &to, ROUSE_FOREVER);
    CHECK((rouse_time)(record_self()->finished - steps) <=
          2 + (rouse_now() - start) / ROUSE_MS(10));
    rouse_close(io);
    return size;
}

THREAD_TEST(a_unix_datagram_waits_for_room_that_others_took) {
    endpoint server;
    rouse_io *hog;
    CHECK_OK(rouse_datagram_bind(&server.io, ABSTRACT("crowded")));
    note_address(&server);
    for (actor_kind kind = 0; kind < ACTOR_KINDS; kind++) {
        /* Until a fresh socket, whose own buffer is empty, cannot send either. */
        for (int sent = 1; sent; rouse_close(hog)) {
            CHECK_OK(rouse_datagram_connect(&hog, server.address, PATIENTLY));
            for (sent = 0; rouse_write(hog, "x", 1, rouse_at(0)) == 1;)
                sent++;
        }
        actor sender;
        actor_start(&sender, kind, send_to_full_queue, server.address);
        actor_await_waiting(&sender);
        usleep(5000); /* time in which to spin */
        CHECK_EQ(read_one_byte(server.io), 1);
        CHECK_EQ(actor_finish(&sender), 1);
    }
    rouse_close(server.io);
    return 0;
}

ANY_CALLER_TEST(failures_name_the_address) {
    endpoint server = listening("127.0.0.1:0");
    rouse_io *io;
    CHECK_FAILS(rouse_listen(&io, server.address), -EADDRINUSE, server.address);
    CHECK_EQ(rouse_accept(server.io, &io, rouse_after(ROUSE_MS(1))), -ETIMEDOUT);
    rouse_close(server.io);

    /* Bound, so the port stays ours, but not listening. */
    rouse_address any;
    CHECK_EQ(rouse_resolve("127.0.0.1:0", &any, 1, PATIENTLY), 1);
    CHECK_OK(rouse_io_open(&server.io, socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)));
    CHECK_OK(bind(rouse_io_fd(server.io), (struct sockaddr *)&any.storage, any.size));
    note_address(&server);
    CHECK_FAILS(rouse_connect(&io, server.address, PATIENTLY), -ECONNREFUSED, server.address);
    CHECK(!io);
    rouse_close(server.io);
    return 0;
}

static int connect_and_close(void *address) {
    rouse_io *io;
    int status = rouse_connect(&io, address, ROUSE_FOREVER);
    rouse_close(io);
    return status;
}

TASK_TEST(a_connect_waits_for_room_in_a_unix_backlog, paused_pool()) {
    endpoint server = listening(ABSTRACT("backlog"));
    CHECK_OK(listen(rouse_io_fd(server.io), 0));
    CHECK_OK(connect_and_close(server.address));
    rouse_io *io;
    CHECK_EQ(rouse_connect(&io, server.address, rouse_after(ROUSE_MS(35))), -ETIMEDOUT);
    rouse_task *client = spawned(connect_and_close, server.address);
    CHECK_OK(rouse_sleep(ROUSE_MS(50)));
    CHECK_OK(rouse_accept(server.io, &io, PATIENTLY));
    CHECK_OK(joined(client));
    rouse_close(io);
    rouse_close(server.io);
    return 0;
}

static int accept_with_a_full_table(void *arg) {
    endpoint *server = arg;
    struct rlimit limit;
    CHECK_OK(getrlimit(RLIMIT_NOFILE, &limit));
    CHECK_OK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, limit.rlim_max}));
    rouse_io *io;
    int64_t start = monotonic_ns();
    for (int i = 0; i < 4; i++)
        CHECK_FAILS(rouse_accept(server->io, &io, ROUSE_FOREVER), -EMFILE, "ulimit -n");
    CHECK(monotonic_ns() - start >= ROUSE_MS(30));

    /* No new connection comes, so there is no new edge. */
    CHECK_OK(setrlimit(RLIMIT_NOFILE, &limit));
    CHECK_OK(rouse_accept(server->io, &io, ROUSE_FOREVER));
    rouse_close(io);
    return 0;
}

THREAD_TEST(a_full_table_gives_an_error_no_spin_and_recovery) {
    endpoint server = listening("127.0.0.1:0");
    for (int with_time = 0; with_time < 2; with_time++) {
        rouse_pool_config config = service_config(1);
        config.enable_time = with_time;
        CHECK_OK(connect_and_close(server.address));
        run_and_destroy(pool_with(config), accept_with_a_full_table, &server);
    }
    rouse_close(server.io);
    return 0;
}

#define WORKERS 4
#define CLIENTS 40

static atomic_int served_by[WORKERS];

static int count_and_echo(void *io) {
    served_by[rouse_worker_index()]++;
    return echo(io);
}

static int accept_all(void *listener) {
    for (rouse_io *io; rouse_accept(listener, &io, ROUSE_FOREVER) == 0;)
        CHECK_OK(rouse_task_spawn(NULL, NULL, count_and_echo, io));
    return 0;
}

static int report_worker_after_a_sleep(UNUSED void *arg) {
    CHECK_OK(rouse_sleep(ROUSE_MS(1)));
    return rouse_worker_index();
}

THREAD_TEST(connections_spread_over_the_workers) {
    rouse_pool *pool = service_pool(WORKERS);
    endpoint server = listening("127.0.0.1:0");
    rouse_io *clients[CLIENTS];
    CHECK_OK(rouse_task_spawn(pool, NULL, accept_all, server.io));
    for (int i = 0; i < CLIENTS; i++) {
        CHECK_OK(rouse_connect(&clients[i], server.address, PATIENTLY));
        must_echo(clients[i]);
    }
    for (int i = 0; i < WORKERS; i++)
        CHECK(served_by[i] >= CLIENTS / WORKERS / 2);
    CHECK_OK(rouse_pool_destroy(pool));
    for (int i = 0; i < CLIENTS; i++)
        rouse_close(clients[i]);
    rouse_close(server.io);
    return 0;
}

static int greet_then_echo(void *io) {
    char index = (char)rouse_worker_index();
    CHECK_OK(rouse_write_all(io, &index, 1, ROUSE_FOREVER));
    return echo(io);
}

THREAD_TEST(a_blocked_worker_holds_up_only_its_own_tasks) {
    rouse_pool *pool = service_pool(WORKERS);
    rouse_io *pairs[12][2];
    char home[12];
    for (int i = 0; i < 12; i++) {
        tcp_pair(pairs[i]);
        CHECK_OK(rouse_task_spawn(pool, NULL, greet_then_echo, pairs[i][1]));
        CHECK_OK(rouse_read_all(pairs[i][0], &home[i], 1, PATIENTLY));
    }
    gate held = {0};
    hold_worker(pool, &held);
    for (int i = 0; i < 12; i++) {
        if (home[i] != held.index)
            must_echo(pairs[i][0]);
        CHECK(rouse_block_on(pool, report_worker_after_a_sleep, NULL) != held.index);
    }
    held.open = true;
    for (int i = 0; i < 12; i++) {
        must_echo(pairs[i][0]);
        rouse_close(pairs[i][0]);
    }
    return rouse_pool_destroy(pool);
}

TASK_TEST(a_send_that_may_not_wait_needs_no_timers, POOL(.threads = 1, .enable_io = true)) {
    char name[64];
    (void)snprintf(name, sizeof name, "unix:@rouse-full-%d", getpid());
    rouse_io *receiver, *sender;
    rouse_address to;
    CHECK_OK(rouse_datagram_bind(&receiver, name));
    CHECK_OK(rouse_local_address(receiver, &to));
    CHECK_OK(rouse_io_open(&sender, socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0)));
    ssize_t sent;
    while ((sent = rouse_send_to(sender, "x", 1, &to, rouse_at(0))) == 1) {
    }
    CHECK_EQ(sent, -ETIMEDOUT);
    rouse_close(sender);
    rouse_close(receiver);
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(addresses_parse_as_typed),
        cmocka_unit_test(localhost_is_looked_up),
        cmocka_unit_test(streams_work_in_each_family),
        cmocka_unit_test(datagrams_work_in_each_family),
        cmocka_unit_test(a_unix_datagram_waits_for_room_that_others_took),
        cmocka_unit_test(failures_name_the_address),
        cmocka_unit_test(a_connect_waits_for_room_in_a_unix_backlog),
        cmocka_unit_test(a_full_table_gives_an_error_no_spin_and_recovery),
        cmocka_unit_test(connections_spread_over_the_workers),
        cmocka_unit_test(a_blocked_worker_holds_up_only_its_own_tasks),
        cmocka_unit_test(a_send_that_may_not_wait_needs_no_timers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
