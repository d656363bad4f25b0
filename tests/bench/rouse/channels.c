/* Channels, between tasks and with a plain thread. A `capacity` of 0 here means unbounded. */
#include "tests/bench/rouse/cases.h"

#include <pthread.h>

static rouse_channel *there, *back;

static void create_channels(void) {
    size_t capacity = bench_option("capacity", 0);
    must(rouse_channel_create(&there, sizeof(uint64_t), capacity ? capacity : ROUSE_UNBOUNDED));
    must(rouse_channel_create(&back, sizeof(uint64_t), capacity ? capacity : ROUSE_UNBOUNDED));
}

static int answer(void *unused) {
    (void)unused;
    for (uint64_t number; rouse_channel_recv(there, &number, ROUSE_FOREVER) == 0;)
        must(rouse_channel_send(back, &number, ROUSE_FOREVER));
    return 0;
}

static void *ask(void *unused) {
    bool timed = bench_option("deadline", 0);
    uint64_t number = 0, reply;
    BENCH_LOOP(1) {
        number++;
        must(rouse_channel_send(there, &number, ROUSE_FOREVER));
        must(rouse_channel_recv(back, &reply, timed ? rouse_after(ROUSE_SEC(10)) : ROUSE_FOREVER));
        bench_require(reply == number, "the reply is wrong");
    }
    rouse_channel_close(there);
    return unused;
}

static void ping_pong(void) {
    pthread_t thread;
    rouse_pool *pool = start_pool();
    create_channels();
    bench_require(pthread_create(&thread, NULL, ask, NULL) == 0, "cannot start a thread");
    must(rouse_block_on(pool, answer, NULL));
    pthread_join(thread, NULL);
}

static int ask_a_task(void *pool) {
    create_channels();
    rouse_task *peer = start_task(answer, pool);
    ask(NULL);
    finish_task(peer);
    return 0;
}
TASK_CASE(round_trip, ask_a_task)

static int produce(void *unused) {
    (void)unused;
    for (uint64_t number = 0; rouse_channel_send(there, &number, ROUSE_FOREVER) == 0;)
        number++;
    return 0;
}

static int consume(void *pool) {
    create_channels();
    rouse_task *producer = start_task(produce, pool);
    uint64_t expected = 0, number;
    BENCH_LOOP(1) {
        must(rouse_channel_recv(there, &number, ROUSE_FOREVER));
        bench_require(number == expected++, "a message was lost or out of order");
    }
    rouse_channel_close(there);
    finish_task(producer);
    return 0;
}
TASK_CASE(stream, consume)

const bench_case channel_cases[] = {
    {"ping_pong", ping_pong},
    {"round_trip", round_trip},
    {"stream", stream},
    {NULL, NULL},
};
