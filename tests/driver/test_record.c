/* What the drivers and the mutex leave in the recorder. */
#include "runtime/task/context.h"
#include "runtime/task/task.h"
#include "tests/support/actors.h"

#include <signal.h>

static const trace_event *latest(trace_kind kind) {
    const rec_thread *trace = record_self();
    const trace_event *ring = (const trace_event *)(uintptr_t)trace->ring;
    uint64_t index = trace->head;
    do
        CHECK(index > 0);
    while (ring[--index & trace->ring_mask].kind != kind);
    return &ring[index & trace->ring_mask];
}

static void ignore(UNUSED void *arg) {
}

TASK_TEST(timers_are_counted_and_the_next_is_known, service_pool(CURRENT_THREAD)) {
    const rec_thread *trace = record_self();
    rouse_time later = (rouse_now() / ROUSE_SEC(1) + 1000) * ROUSE_SEC(1);
    rouse_timer *timers[2];
    for (int i = 0; i < 2; i++) {
        CHECK_OK(rouse_timer_create(NULL, &timers[i], ignore, NULL));
        CHECK_OK(rouse_timer_reset(timers[i], rouse_at(later - ROUSE_SEC(i))));
        CHECK(trace->timers == 1U + (unsigned)i && trace->next_timer == later - ROUSE_SEC(i));
    }
    rouse_timer_destroy(timers[1]);
    CHECK(trace->timers == 1 && trace->next_timer == later);

    CHECK_OK(rouse_clock_pause());
    CHECK_OK(rouse_sleep(ROUSE_MS(5)));
    CHECK(trace->timers == 1 && trace->next_timer == INT64_MAX);
    CHECK_EQ(latest(EVENT_timers_fired)->c, 1);
    CHECK_EQ(latest(EVENT_park)->e, BOTTOM_EPOLL);
    CHECK_EQ(latest(EVENT_park_end)->e, ENDED_TIMEOUT);
    rouse_timer_destroy(timers[0]);
    return (int)trace->timers;
}

static void raise_signal(UNUSED void *arg, UNUSED unsigned index) {
    CHECK_EQ(record_self()->descriptors, 1);
    CHECK_OK(raise(SIGUSR1));
}

static int await_signal(void *signals) {
    while (record_self()->parks == 0)
        CHECK_EQ(rouse_signals_wait(signals, ROUSE_FOREVER), SIGUSR1);
    CHECK_EQ(record_self()->park_ended, ENDED_SIGNAL);
    CHECK_EQ(latest(EVENT_signal_received)->c, SIGUSR1);
    return (int)record_self()->descriptors;
}

THREAD_TEST(a_signal_ends_a_park) {
    rouse_signals *signals;
    CHECK_OK(rouse_signals_create(&signals, (int[]){SIGUSR1}, 1));
    rouse_pool *pool =
        POOL(.use_current_thread = true, .enable_io = true, .on_thread_park = raise_signal);
    CHECK_OK(rouse_block_on(pool, await_signal, signals));
    CHECK_OK(rouse_pool_destroy(pool));
    rouse_signals_destroy(signals);
    return 0;
}

ANY_CALLER_TEST(a_child_starts_and_exits) {
    rouse_process *process;
    rouse_process_config config = ROUSE_PROCESS_CONFIG_INIT;
    config.argv = (const char *[]){"false", NULL};
    CHECK_OK(rouse_process_spawn(&process, &config));
    CHECK_OK(rouse_process_wait(process, PATIENTLY, NULL));
    CHECK_EQ(latest(EVENT_process_spawn)->c, rouse_process_id(process));
    CHECK_EQ(latest(EVENT_process_exit)->c, rouse_process_id(process));
    CHECK_EQ(latest(EVENT_process_exit)->a, 1);
    rouse_process_destroy(process);
    return 0;
}

static int wait_in_vain(void *mutex) {
    CHECK_EQ(rouse_mutex_lock(mutex, rouse_after(ROUSE_MS(1))), -ETIMEDOUT);
    return 0;
}

TASK_TEST(a_mutex_names_its_holder_and_its_waiters_name_it, paused_pool()) {
    rouse_mutex *mutex;
    CHECK_OK(rouse_mutex_create(&mutex));
    CHECK_OK(rouse_mutex_lock(mutex, ROUSE_FOREVER));
    CHECK_EQ(latest(EVENT_mutex_holder)->a, (uintptr_t)mutex);
    CHECK_EQ(latest(EVENT_mutex_holder)->b, task_current_id());
    rouse_task *waiter = spawned(wait_in_vain, mutex);
    CHECK_OK(rouse_task_yield());
    CHECK(waiter->trace->wait == WAIT_MUTEX && waiter->trace->object == (uintptr_t)mutex);
    CHECK_OK(joined(waiter));
    CHECK_OK(rouse_mutex_unlock(mutex));
    CHECK_EQ(latest(EVENT_mutex_holder)->b, 0);
    rouse_mutex_destroy(mutex);
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(timers_are_counted_and_the_next_is_known),
        cmocka_unit_test(a_signal_ends_a_park),
        cmocka_unit_test(a_child_starts_and_exits),
        cmocka_unit_test(a_mutex_names_its_holder_and_its_waiters_name_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
