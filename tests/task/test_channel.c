/* Channels. */
#include "tests/support/actors.h"

static rouse_channel *channel_of(size_t message_size, size_t capacity) {
    rouse_channel *channel;
    CHECK_OK(rouse_channel_create(&channel, message_size, capacity));
    return channel;
}

ANY_CALLER_TEST(a_closed_channel_drains_in_order) {
    rouse_channel *channel = channel_of(3, 2);
    char message[3];
    CHECK_EQ(rouse_channel_try_recv(channel, message), -EAGAIN);
    CHECK_EQ(rouse_channel_recv(channel, message, rouse_at(INT64_MIN + 1)), -ETIMEDOUT);
    CHECK_OK(rouse_channel_send(channel, "ab", ROUSE_FOREVER));
    CHECK_OK(rouse_channel_try_send(channel, "cd"));
    CHECK_EQ(rouse_channel_try_send(channel, "ef"), -EAGAIN);
    CHECK_FAILS(rouse_channel_send(channel, "ef", rouse_after(ROUSE_MS(1))), -ETIMEDOUT,
                "deadline");
    rouse_channel_close(channel);
    CHECK_FAILS(rouse_channel_send(channel, "ef", ROUSE_FOREVER), -EPIPE, "closed");
    CHECK(rouse_channel_recv(channel, message, ROUSE_FOREVER) == 0 && !strcmp(message, "ab"));
    CHECK(rouse_channel_try_recv(channel, message) == 0 && !strcmp(message, "cd"));
    CHECK_FAILS(rouse_channel_recv(channel, message, ROUSE_FOREVER), -EPIPE, "closed");
    rouse_channel_destroy(channel);
    return 0;
}

THREAD_TEST(an_unbounded_channel_keeps_order_as_it_grows_and_shrinks) {
    rouse_channel *channel = channel_of(sizeof(long), ROUSE_UNBOUNDED);
    long sent = 0, expected = 0, got;
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < 300000; i++, sent++) {
            CHECK_OK(rouse_channel_try_send(channel, &sent));
            if (i % 3 == 2)
                CHECK(rouse_channel_try_recv(channel, &got) == 0 && got == expected++);
        }
        while (rouse_channel_try_recv(channel, &got) == 0)
            CHECK_EQ(got, expected++);
        CHECK_EQ(expected, sent);
    }
    rouse_channel_destroy(channel);
    return 0;
}

THREAD_TEST(odd_sizes_work_or_are_refused) {
    rouse_channel *channel = channel_of(0, 1);
    CHECK_OK(rouse_channel_try_send(channel, NULL));
    CHECK_EQ(rouse_channel_try_send(channel, NULL), -EAGAIN);
    CHECK_OK(rouse_channel_try_recv(channel, NULL));
    rouse_channel_destroy(channel);
    CHECK_FAILS(rouse_channel_create(&channel, 16, SIZE_MAX / 2), -ENOMEM, "capacity");
    CHECK_EQ(rouse_channel_try_send(channel, "x"), -EINVAL);
    CHECK_EQ(rouse_channel_create(NULL, 1, 1), -EINVAL);
    return 0;
}

/* Every sequence of these steps, on one thread under a paused clock. */
enum {
    SEND,
    RECEIVE,
    TIME_OUT,
    CANCEL_OLDEST,
    CANCEL_NEWEST,
    CLOSE,
    STEP_KINDS
};
#define STEPS 5

typedef struct party {
    rouse_channel *channel;
    rouse_task *task;
    bool sends;
    int message;
} party;

static int take_part(void *arg) {
    party *self = arg;
    rouse_deadline deadline = rouse_after(ROUSE_MS(1));
    return self->sends ? rouse_channel_send(self->channel, &self->message, deadline)
                       : rouse_channel_recv(self->channel, &self->message, deadline);
}

static void check_accounts(rouse_channel *channel, party *parties, int count) {
    int balance[STEPS] = {0}, message;
    for (party *each = parties; each < parties + count; each++) {
        int status = joined(each->task);
        CHECK(status == 0 || status == -ETIMEDOUT || status == -ECANCELED || status == -EPIPE);
        if (status == 0)
            balance[each->message] += each->sends ? 1 : -1;
    }
    while (rouse_channel_try_recv(channel, &message) == 0)
        balance[message]--;
    for (int i = 0; i < STEPS; i++)
        CHECK_EQ(balance[i], 0);
}

/* Without `settles`, a step comes before the tasks have acted on the one before. */
static void play(unsigned sequence, size_t capacity, bool settles) {
    rouse_channel *channel = channel_of(sizeof(int), capacity);
    party parties[STEPS];
    int count = 0;
    for (int i = 0; i < STEPS; i++, sequence /= STEP_KINDS) {
        unsigned step = sequence % STEP_KINDS;
        if (step == SEND || step == RECEIVE) {
            parties[count] = (party){channel, NULL, step == SEND, count};
            parties[count].task = spawned(take_part, &parties[count]);
            count++;
        } else if (step == TIME_OUT) {
            CHECK_OK(rouse_clock_advance(ROUSE_MS(1)));
        } else if (step == CLOSE) {
            rouse_channel_close(channel);
        } else if (count) {
            rouse_task_cancel(parties[step == CANCEL_OLDEST ? 0 : count - 1].task);
        }
        if (settles || count < 2)
            CHECK_OK(rouse_task_yield());
    }
    check_accounts(channel, parties, count);
    rouse_channel_destroy(channel);
}

TASK_TEST(no_order_of_steps_loses_or_doubles_a_message, paused_pool()) {
    unsigned sequences = 1;
    for (int i = 0; i < STEPS; i++)
        sequences *= STEP_KINDS;
    /* Under ThreadSanitizer each task costs a thousand times as much. */
    for (unsigned sequence = 0; sequence < sequences; sequence += UNDER_TSAN ? 47 : 1) {
        for (size_t variant = 0; variant < 4; variant++)
            play(sequence, variant / 2, variant % 2);
    }
    return 0;
}

static int receive_late(void *channel) {
    int message = 0;
    CHECK_OK(rouse_channel_recv(channel, &message, rouse_after(ROUSE_MS(1))));
    return message;
}

static void send_seven(void *channel) {
    CHECK_OK(rouse_channel_try_send(channel, &(int){7}));
}

TASK_TEST(a_receiver_served_after_its_timeout_fired_keeps_the_message, paused_pool()) {
    rouse_channel *channel = channel_of(sizeof(int), 0);
    rouse_task *receiver = spawned(receive_late, channel);
    CHECK_OK(rouse_task_yield());
    rouse_timer *sender;
    CHECK_OK(rouse_timer_create(NULL, &sender, send_seven, channel));
    CHECK_OK(rouse_timer_reset(sender, rouse_after(ROUSE_MS(1))));
    CHECK_EQ(joined(receiver), 7);
    rouse_timer_destroy(sender);
    rouse_channel_destroy(channel);
    return 0;
}

#define MESSAGES 3000

typedef struct traffic {
    rouse_channel *channel;
    atomic_int senders;
    atomic_int received[ACTOR_KINDS][MESSAGES];
} traffic;

/* Often so short that it passes just as the other side arrives. */
static rouse_deadline hurried(int turn) {
    return rouse_after(turn % 64 ? turn % 8 * 1000 : ROUSE_SEC(60));
}

static int send_all(void *arg) {
    traffic *self = arg;
    int message[2] = {self->senders++, 0};
    for (int turn = 0; message[1] < MESSAGES; turn++) {
        int status = rouse_channel_send(self->channel, message, hurried(turn));
        CHECK(status == 0 || status == -ETIMEDOUT);
        message[1] += status == 0;
    }
    return 0;
}

static int receive_all(void *arg) {
    traffic *self = arg;
    int message[2], status, next[ACTOR_KINDS] = {0};
    for (int turn = 0;
         (status = rouse_channel_recv(self->channel, message, hurried(turn))) != -EPIPE; turn++) {
        if (status == -ETIMEDOUT)
            continue;
        CHECK(status == 0 && message[1] >= next[message[0]]);
        next[message[0]] = message[1] + 1;
        self->received[message[0]][message[1]]++;
    }
    return 0;
}

THREAD_TEST(tasks_jobs_and_threads_share_a_channel) {
    size_t capacities[] = {0, 1, 7, ROUSE_UNBOUNDED};
    for (int i = 0; i < 4; i++) {
        traffic *self = calloc(1, sizeof *self);
        self->channel = channel_of(sizeof(int[2]), capacities[i]);
        actor senders[ACTOR_KINDS], receivers[ACTOR_KINDS];
        for (actor_kind kind = 0; kind < ACTOR_KINDS; kind++) {
            actor_start(&senders[kind], kind, send_all, self);
            actor_start(&receivers[kind], kind, receive_all, self);
        }
        for (actor_kind kind = 0; kind < ACTOR_KINDS; kind++)
            CHECK_OK(actor_finish(&senders[kind]));
        rouse_channel_close(self->channel);
        for (actor_kind kind = 0; kind < ACTOR_KINDS; kind++)
            CHECK_OK(actor_finish(&receivers[kind]));
        for (int n = 0; n < ACTOR_KINDS * MESSAGES; n++)
            CHECK_EQ(self->received[n / MESSAGES][n % MESSAGES], 1);
        rouse_channel_destroy(self->channel);
        free(self);
    }
    return 0;
}

static int produce(void *channel) {
    for (int i = 1; i <= 100; i++)
        CHECK_OK(rouse_channel_send(channel, &i, ROUSE_FOREVER));
    rouse_channel_close(channel);
    return 0;
}

static int consume(void *channel) {
    int sum = 0;
    for (int message; rouse_channel_recv(channel, &message, ROUSE_FOREVER) == 0;)
        sum += message;
    return sum != 5050;
}

static int join_producer_and_consumer(void *channel) {
    return rouse_join(produce, channel, consume, channel);
}

THREAD_TEST(two_jobs_share_one_slot) {
    rouse_pool *pool = pool_of(2);
    rouse_channel *channel = channel_of(sizeof(int), 1);
    CHECK_OK(rouse_install(pool, join_producer_and_consumer, channel));
    rouse_channel_destroy(channel);
    return rouse_pool_destroy(pool);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_closed_channel_drains_in_order),
        cmocka_unit_test(an_unbounded_channel_keeps_order_as_it_grows_and_shrinks),
        cmocka_unit_test(odd_sizes_work_or_are_refused),
        cmocka_unit_test(no_order_of_steps_loses_or_doubles_a_message),
        cmocka_unit_test(a_receiver_served_after_its_timeout_fired_keeps_the_message),
        cmocka_unit_test(tasks_jobs_and_threads_share_a_channel),
        cmocka_unit_test(two_jobs_share_one_slot),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
