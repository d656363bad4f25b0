/* Reading, writing, readiness and closing. */
#include "runtime/driver/io.h"
#include "runtime/sched/pool.h"
#include "tests/driver/sockets.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>

#define LARGE ((size_t)4 << 20)

static void open_pair(const int fds[2], rouse_io *ends[2]) {
    CHECK_OK(rouse_io_open(&ends[0], fds[0]));
    CHECK_OK(rouse_io_open(&ends[1], fds[1]));
}

static void pipe_pair(rouse_io *ends[2]) {
    int fds[2];
    CHECK_OK(pipe2(fds, O_CLOEXEC));
    open_pair(fds, ends);
}

static void unix_pair(rouse_io *ends[2]) {
    int fds[2];
    CHECK_OK(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, fds));
    open_pair(fds, ends);
}

/* Each is read at 0 and written at 1. */
static void (*const stream_kinds[])(rouse_io *ends[2]) = {pipe_pair, unix_pair, tcp_pair};
#define FOR_EACH_STREAM(ends) \
    for (int stream = 0; stream < 3 && (stream_kinds[stream](ends), true); stream++)

static void await_kernel(const rouse_io *io, short events) {
    CHECK_EQ(poll(&(struct pollfd){rouse_io_fd(io), events, 0}, 1, 60000), 1);
}

static int write_large(void *io) {
    unsigned char *bytes = malloc(LARGE);
    for (size_t i = 0; i < LARGE; i += 1021)
        memset(bytes + i, (int)(i % 251), LARGE - i < 1021 ? LARGE - i : 1021);
    int status = rouse_write_all(io, bytes, LARGE, ROUSE_FOREVER);
    free(bytes);
    return status;
}

static void read_large(rouse_io *io) {
    unsigned char *bytes = malloc(LARGE);
    CHECK_OK(rouse_read_all(io, bytes, LARGE, PATIENTLY));
    for (size_t i = 0; i < LARGE; i += 1021)
        CHECK_EQ(bytes[i], i % 251);
    free(bytes);
}

ANY_CALLER_TEST(more_than_a_buffer_arrives_whole) {
    rouse_io *ends[2];
    FOR_EACH_STREAM(ends) {
        actor writer;
        actor_start(&writer, (actor_kind)stream, write_large, ends[1]);
        read_large(ends[0]);
        CHECK_OK(actor_finish(&writer));
        close_pair(ends);
    }
    return 0;
}

ANY_CALLER_TEST(vectors_ends_and_timeouts) {
    rouse_io *ends[2];
    FOR_EACH_STREAM(ends) {
        char first[2], rest[8];
        CHECK_EQ(rouse_read(ends[0], rest, 0, ROUSE_FOREVER), 0);
        CHECK_EQ(rouse_read(ends[0], rest, 1, rouse_at(INT64_MIN)), -ETIMEDOUT);
        rouse_deadline deadline = rouse_after(ROUSE_MS(1));
        CHECK_EQ(rouse_read(ends[0], rest, 1, deadline), -ETIMEDOUT);
        CHECK(rouse_now() >= deadline.at);

        CHECK_EQ(rouse_writev(ends[1], (struct iovec[]){{"abc", 3}, {"de", 2}}, 2, PATIENTLY), 5);
        CHECK_EQ(rouse_readv(ends[0], (struct iovec[]){{first, 2}, {rest, 8}}, 2, PATIENTLY), 5);
        CHECK(memcmp(first, "ab", 2) == 0 && memcmp(rest, "cde", 3) == 0);

        CHECK_EQ(rouse_write(ends[1], "f", 1, PATIENTLY), 1);
        rouse_close(ends[1]);
        CHECK_FAILS(rouse_read_all(ends[0], rest, 3, PATIENTLY), -ENODATA, "2 bytes early");
        CHECK_EQ(rouse_read(ends[0], rest, 1, PATIENTLY), 0);
        rouse_close(ends[0]);
    }
    return 0;
}

static int write_to_closed_peers(UNUSED void *arg) {
    rouse_io *ends[2];
    FOR_EACH_STREAM(ends) {
        rouse_close(ends[0]);
        AWAIT(rouse_write(ends[1], "x", 1, PATIENTLY) == -EPIPE);
        CHECK_EQ(rouse_writev(ends[1], (struct iovec[]){{"a", 1}, {"b", 1}}, 2, PATIENTLY), -EPIPE);
        sigset_t pending;
        sigpending(&pending);
        CHECK(!sigismember(&pending, SIGPIPE));
        rouse_close(ends[1]);
    }
    return 0;
}

THREAD_TEST(a_closed_peer_gives_epipe_and_no_signal) {
    CHECK(signal(SIGPIPE, SIG_DFL) != SIG_ERR);
    run_as_each_kind(write_to_closed_peers, NULL);
    run_and_destroy(service_pool(CURRENT_THREAD), write_to_closed_peers, NULL);
    return 0;
}

/* Leaves the worker believing that the socket is empty. */
static void drain_with_a_short_read(rouse_io *ends[2]) {
    char bytes[8];
    CHECK_EQ(rouse_read(ends[0], bytes, 8, rouse_after(ROUSE_MS(1))), -ETIMEDOUT);
    CHECK_EQ(rouse_write(ends[1], "a", 1, PATIENTLY), 1);
    CHECK_EQ(rouse_read(ends[0], bytes, 8, PATIENTLY), 1);
}

static int send_then_close(void *ends) {
    rouse_io *writer = ((rouse_io **)ends)[1];
    CHECK_EQ(rouse_write(writer, "bc", 2, PATIENTLY), 2);
    CHECK_OK(rouse_shutdown_write(writer));
    await_kernel(((rouse_io **)ends)[0], POLLRDHUP);
    return 0;
}

static int send_around_urgent_byte(void *ends) {
    int fd = rouse_io_fd(((rouse_io **)ends)[1]);
    CHECK_EQ(send(fd, "bc!", 3, MSG_OOB), 3);
    CHECK_EQ(send(fd, "d", 1, 0), 1);
    return 0;
}

TASK_TEST(a_short_read_hides_nothing, service_pool(CURRENT_THREAD)) {
    rouse_fn senders[] = {send_then_close, send_around_urgent_byte};
    for (int i = 0; i < 2; i++) {
        rouse_io *ends[2];
        char bytes[8];
        tcp_pair(ends);
        drain_with_a_short_read(ends);
        CHECK_EQ(rouse_write(ends[1], "x", 1, PATIENTLY), 1);
        await_kernel(ends[0], POLLIN);
        CHECK_EQ(rouse_read(ends[0], bytes, 8, rouse_at(0)), 1);

        /* One edge stands for the data and for what follows it. */
        rouse_task *sender = spawned(senders[i], ends);
        CHECK_EQ(rouse_read(ends[0], bytes, 8, ROUSE_FOREVER), 2);
        CHECK_EQ(rouse_read(ends[0], bytes, 8, ROUSE_FOREVER), i);
        CHECK_OK(joined(sender));
        close_pair(ends);
    }
    return 0;
}

ANY_CALLER_TEST(readiness_is_a_level) {
    rouse_io *ends[2];
    unix_pair(ends);
    int both = ROUSE_READABLE | ROUSE_WRITABLE;
    CHECK_EQ(rouse_io_wait(ends[0], both, PATIENTLY), ROUSE_WRITABLE);
    CHECK_EQ(rouse_io_wait(ends[0], ROUSE_READABLE, rouse_after(ROUSE_MS(1))), -ETIMEDOUT);
    CHECK_EQ(rouse_fd_wait(rouse_io_fd(ends[0]), ROUSE_READABLE, rouse_after(1000)), -ETIMEDOUT);
    CHECK_EQ(rouse_write(ends[1], "x", 1, PATIENTLY), 1);
    CHECK_EQ(rouse_io_wait(ends[0], both, PATIENTLY), both);
    CHECK_EQ(rouse_fd_wait(rouse_io_fd(ends[0]), ROUSE_READABLE, PATIENTLY), ROUSE_READABLE);
    CHECK_EQ(rouse_io_wait(ends[0], 2, PATIENTLY), -EINVAL);
    CHECK_EQ(rouse_fd_wait(-1, ROUSE_READABLE, PATIENTLY), -EBADF);
    close_pair(ends);
    return 0;
}

static int await_foreign(void *fd) {
    return rouse_fd_wait(*(int *)fd, ROUSE_READABLE, ROUSE_FOREVER);
}

TASK_TEST(tasks_share_a_foreign_descriptor_and_leave_it_alone, service_pool(1)) {
    int fds[2];
    CHECK_OK(pipe2(fds, O_CLOEXEC));
    rouse_task *first = spawned(await_foreign, fds), *second = spawned(await_foreign, fds);
    CHECK_OK(rouse_task_yield());
    CHECK_EQ(write(fds[1], "x", 1), 1);
    CHECK_EQ(joined(first), ROUSE_READABLE);
    CHECK_EQ(joined(second), ROUSE_READABLE);
    CHECK_EQ(fcntl(fds[0], F_GETFL) & O_NONBLOCK, 0);
    return close(fds[0]) | close(fds[1]);
}

ANY_CALLER_TEST(regular_files_work) {
    rouse_io *file;
    char bytes[8];
    CHECK_OK(rouse_io_open(&file, memfd_create("file", MFD_CLOEXEC)));
    CHECK_OK(rouse_write_all(file, "abc", 3, PATIENTLY));
    CHECK_EQ(lseek(rouse_io_fd(file), 1, SEEK_SET), 1);
    CHECK_EQ(rouse_read(file, bytes, 8, PATIENTLY), 2);
    CHECK_FAILS(rouse_read_all(file, bytes, 8, PATIENTLY), -ENODATA, "8 bytes early");
    CHECK_EQ(rouse_fd_wait(rouse_io_fd(file), ROUSE_READABLE, PATIENTLY), ROUSE_READABLE);
    rouse_close(file);
    CHECK_FAILS(rouse_io_open(&file, -1), -EBADF, "cannot adopt");
    CHECK_EQ(rouse_read(file, bytes, 8, PATIENTLY), -EINVAL);
    return 0;
}

TASK_TEST(a_worker_that_never_waits_still_frees_its_old_watches, service_pool(1)) {
    int fds[2], kept = 0;
    CHECK_OK(pipe2(fds, O_CLOEXEC));
    for (int i = 0; i < 2000; i++) {
        CHECK_EQ(rouse_fd_wait(fds[0], ROUSE_READABLE, rouse_at(0)), -ETIMEDOUT);
        CHECK_OK(rouse_task_yield());
    }
    for (const io_watch *each = this_thread.worker->driver.remote->retired; each;
         each = each->next_retired)
        kept++;
    CHECK(kept < 200);
    return close(fds[0]) | close(fds[1]);
}

TASK_TEST(a_file_read_that_gets_no_thread_says_so, service_pool(1)) {
    rouse_io *file;
    CHECK_OK(rouse_io_open(&file, memfd_create("file", MFD_CLOEXEC)));
    /* No address space holds such a stack, so pthread_create gives EAGAIN. */
    pthread_attr_t usual, huge;
    CHECK_OK(pthread_getattr_default_np(&usual) | pthread_attr_init(&huge));
    CHECK_OK(pthread_attr_setstacksize(&huge, (size_t)1 << 60) | pthread_setattr_default_np(&huge));
    CHECK_FAILS(read_one_byte(file), -ENOMEM, "thread");
    CHECK_OK(pthread_setattr_default_np(&usual));
    CHECK_EQ(read_one_byte(file), 0);
    rouse_close(file);
    return pthread_attr_destroy(&usual) | pthread_attr_destroy(&huge);
}

static void start_readers(actor readers[ACTOR_KINDS + 1], rouse_io *io) {
    for (int i = 0; i <= ACTOR_KINDS; i++) {
        actor_start(&readers[i], (actor_kind)(i % ACTOR_KINDS), read_one_byte, io);
        actor_await_waiting(&readers[i]);
    }
}

THREAD_TEST(waiters_anywhere_share_a_descriptor_until_it_closes) {
    rouse_io *ends[2];
    actor readers[ACTOR_KINDS + 1];
    tcp_pair(ends);
    start_readers(readers, ends[0]);
    CHECK_OK(rouse_write_all(ends[1], "abcd", 4, PATIENTLY));
    for (int i = 0; i <= ACTOR_KINDS; i++)
        CHECK_EQ(actor_finish(&readers[i]), 1);

    start_readers(readers, ends[0]);
    rouse_close(ends[0]);
    for (int i = 0; i <= ACTOR_KINDS; i++)
        CHECK_EQ(actor_finish(&readers[i]), -EBADF);
    CHECK_EQ(read_one_byte(ends[1]), 0);
    rouse_close(ends[1]);
    return 0;
}

typedef struct usurper {
    rouse_io *first[2], *second[2], *reused[2];
} usurper;

static int usurp(void *arg) {
    usurper *self = arg;
    CHECK_EQ(read_one_byte(self->first[0]), 1);
    int number = rouse_io_fd(self->second[0]);
    unix_pair(self->reused);
    rouse_close(self->second[0]);
    rouse_io *heir;
    CHECK_OK(rouse_io_open(&heir, fcntl(rouse_io_fd(self->reused[0]), F_DUPFD_CLOEXEC, number)));
    CHECK_EQ(rouse_io_fd(heir), number);
    uint64_t steps = this_thread.worker->trace->finished;
    int status = rouse_io_wait(heir, ROUSE_READABLE, rouse_after(ROUSE_SEC(1)));
    /* Only this step and the old owner's: a stray event would have added one. */
    CHECK_EQ(this_thread.worker->trace->finished - steps, 2);
    rouse_close(heir);
    return status;
}

static int make_both_ready(UNUSED void *arg) {
    usurper self;
    unix_pair(self.first);
    unix_pair(self.second);
    rouse_task *first = spawned(usurp, &self), *second = spawned(read_one_byte, self.second[0]);
    CHECK_OK(rouse_task_yield());
    CHECK_EQ(rouse_write(self.first[1], "x", 1, PATIENTLY), 1);
    CHECK_EQ(rouse_write(self.second[1], "x", 1, PATIENTLY), 1);
    CHECK_EQ(joined(first), -ETIMEDOUT);
    CHECK_EQ(joined(second), -EBADF);
    close_pair(self.first);
    close_pair(self.reused);
    rouse_close(self.second[1]);
    return 0;
}

THREAD_TEST(no_event_reaches_the_new_owner_of_a_number) {
    /* With room for one event, the second is still in the kernel at the close. */
    for (unsigned nevents = 1; nevents <= 2; nevents++) {
        rouse_pool_config config = service_config(CURRENT_THREAD);
        config.start_paused = true;
        config.nevents = config.nevents_busy = nevents;
        run_and_destroy(pool_with(config), make_both_ready, NULL);
    }
    return 0;
}

/* With a paused clock, a sleep takes one park unless an event comes first. */
static void must_be_idle(void) {
    uint64_t parks = this_thread.worker->trace->parks;
    CHECK_OK(rouse_sleep(ROUSE_SEC(1)));
    CHECK_EQ(this_thread.worker->trace->parks - parks, 1);
}

static int watch_briefly(void *io) {
    CHECK_EQ(rouse_io_wait(io, ROUSE_READABLE, rouse_after(ROUSE_MS(20))), -ETIMEDOUT);
    return 0;
}

TASK_TEST(a_duplicate_of_a_closed_socket_leaves_the_loop_idle, paused_pool()) {
    rouse_io *ends[2];
    unix_pair(ends);
    watch_briefly(ends[0]);
    int duplicate = dup(rouse_io_fd(ends[0]));
    rouse_close(ends[0]);
    CHECK_EQ(rouse_write(ends[1], "x", 1, PATIENTLY), 1);
    must_be_idle();
    rouse_close(ends[1]);
    return close(duplicate);
}

TASK_TEST(a_worker_that_handed_a_socket_over_stays_idle, paused_pool()) {
    rouse_io *ends[2];
    unix_pair(ends);
    watch_briefly(ends[0]);
    actor heir;
    actor_start(&heir, AS_TASK, read_one_byte, ends[0]);
    actor_await_waiting(&heir);
    CHECK_EQ(rouse_write(ends[1], "xy", 2, PATIENTLY), 2);
    must_be_idle();
    CHECK_EQ(actor_finish(&heir), 1);
    close_pair(ends);
    return 0;
}

TASK_TEST(a_writer_waits_quietly_on_a_half_closed_socket, paused_pool()) {
    rouse_io *ends[2];
    unix_pair(ends);
    watch_briefly(ends[1]);
    CHECK_OK(rouse_shutdown_write(ends[0]));
    rouse_task *writer = spawned(write_large, ends[1]);
    CHECK_OK(rouse_sleep(ROUSE_SEC(1)));
    uint64_t steps = this_thread.worker->trace->finished;
    must_be_idle();
    CHECK_EQ(this_thread.worker->trace->finished - steps, 1);
    read_large(ends[0]);
    CHECK_OK(joined(writer));
    close_pair(ends);
    return 0;
}

THREAD_TEST(a_forked_child_closes_only_its_own_copy) {
    rouse_io *ends[2];
    unix_pair(ends);
    actor reader;
    actor_start(&reader, AS_TASK, read_one_byte, ends[0]);
    actor_await_waiting(&reader);
    pid_t pid = fork();
    if (pid == 0) {
        close_pair(ends);
        _exit(0);
    }
    int status;
    CHECK_EQ(waitpid(pid, &status, 0), pid);
    CHECK_OK(status);
    CHECK_EQ(rouse_write(ends[1], "x", 1, PATIENTLY), 1);
    CHECK_EQ(actor_finish(&reader), 1);
    close_pair(ends);
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(more_than_a_buffer_arrives_whole),
        cmocka_unit_test(vectors_ends_and_timeouts),
        cmocka_unit_test(a_closed_peer_gives_epipe_and_no_signal),
        cmocka_unit_test(a_short_read_hides_nothing),
        cmocka_unit_test(readiness_is_a_level),
        cmocka_unit_test(tasks_share_a_foreign_descriptor_and_leave_it_alone),
        cmocka_unit_test(regular_files_work),
        cmocka_unit_test(a_worker_that_never_waits_still_frees_its_old_watches),
        cmocka_unit_test(a_file_read_that_gets_no_thread_says_so),
        cmocka_unit_test(waiters_anywhere_share_a_descriptor_until_it_closes),
        cmocka_unit_test(no_event_reaches_the_new_owner_of_a_number),
        cmocka_unit_test(a_duplicate_of_a_closed_socket_leaves_the_loop_idle),
        cmocka_unit_test(a_worker_that_handed_a_socket_over_stays_idle),
        cmocka_unit_test(a_writer_waits_quietly_on_a_half_closed_socket),
        cmocka_unit_test(a_forked_child_closes_only_its_own_copy),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
