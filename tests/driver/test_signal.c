/* Listening for signals. */
#include "tests/support/actors.h"

#include <signal.h>

static rouse_signals *listener_for(int number) {
    rouse_signals *signals;
    CHECK_OK(rouse_signals_create(&signals, &number, 1));
    return signals;
}

static int await_signal(void *signals) {
    return rouse_signals_wait(signals, ROUSE_FOREVER);
}

THREAD_TEST(every_listener_in_every_pool_gets_the_signal) {
    rouse_signals *listeners[2 * ACTOR_KINDS], *deaf = listener_for(SIGUSR2);
    actor waiters[2 * ACTOR_KINDS];
    for (int i = 0; i < 2 * ACTOR_KINDS; i++) {
        listeners[i] = listener_for(SIGUSR1);
        actor_start(&waiters[i], (actor_kind)(i % ACTOR_KINDS), await_signal, listeners[i]);
        actor_await_waiting(&waiters[i]);
    }
    CHECK_OK(raise(SIGUSR1));
    for (int i = 0; i < 2 * ACTOR_KINDS; i++) {
        CHECK_EQ(actor_finish(&waiters[i]), SIGUSR1);
        rouse_signals_destroy(listeners[i]);
    }
    CHECK_EQ(rouse_signals_wait(deaf, rouse_at(0)), -ETIMEDOUT);
    rouse_signals_destroy(deaf);
    return 0;
}

TASK_TEST(repeats_merge_and_a_flood_hides_nothing, paused_pool()) {
    rouse_signals *signals;
    CHECK_OK(rouse_signals_create(&signals, (int[]){SIGHUP, SIGRTMIN, SIGHUP}, 3));
    CHECK_OK(raise(SIGHUP) | raise(SIGHUP) | raise(SIGRTMIN));
    CHECK_EQ(await_signal(signals), SIGHUP);
    CHECK_OK(raise(SIGHUP));
    CHECK_EQ(await_signal(signals), SIGRTMIN);
    CHECK_EQ(await_signal(signals), SIGHUP);
    CHECK_EQ(rouse_signals_wait(signals, rouse_after(ROUSE_SEC(1))), -ETIMEDOUT);

    rouse_task *first = spawned(await_signal, signals), *second = spawned(await_signal, signals);
    CHECK_OK(rouse_task_yield());
    CHECK_OK(raise(SIGHUP) | raise(SIGRTMIN));
    CHECK_EQ(joined(first) + joined(second), SIGHUP + SIGRTMIN);
    rouse_signals_destroy(signals);
    return 0;
}

static atomic_int host_calls;

static void host_handler(UNUSED int number) {
    host_calls++;
}

static int die_of_sigint(void) {
    rouse_signals_destroy(listener_for(SIGINT));
    return raise(SIGINT);
}

THREAD_TEST(the_earlier_disposition_comes_back_with_the_last_listener) {
    CHECK(signal(SIGINT, host_handler) != SIG_ERR);
    rouse_signals *first = listener_for(SIGINT), *second = listener_for(SIGINT);
    rouse_signals_destroy(first);
    CHECK_OK(raise(SIGINT));
    CHECK_EQ(await_signal(second), SIGINT);
    CHECK_EQ(host_calls, 0);
    rouse_signals_destroy(second);
    CHECK_OK(raise(SIGINT));
    CHECK_EQ(host_calls, 1);

    /* What the host installs in the meantime stays. */
    first = listener_for(SIGINT);
    CHECK(signal(SIGINT, SIG_DFL) != SIG_ERR);
    rouse_signals_destroy(first);
    CHECK_EQ(run_in_child(die_of_sigint, NULL, 0), 128 + SIGINT);
    return 0;
}

static rouse_signals *inherited;

static int start_afresh(void) {
    CHECK_FAILS(rouse_signals_wait(inherited, ROUSE_FOREVER), -ECHILD, "fork");
    rouse_signals *own = listener_for(SIGUSR1);
    rouse_signals_destroy(inherited);
    CHECK_OK(raise(SIGUSR1));
    CHECK_EQ(await_signal(own), SIGUSR1);
    return raise(SIGTERM);
}

THREAD_TEST(a_forked_child_has_no_listeners) {
    CHECK_OK(rouse_signals_create(&inherited, (int[]){SIGTERM, SIGUSR1}, 2));
    CHECK_EQ(run_in_child(start_afresh, NULL, 0), 128 + SIGTERM);
    CHECK_EQ(rouse_signals_wait(inherited, rouse_at(0)), -ETIMEDOUT);
    rouse_signals_destroy(inherited);
    return 0;
}

static bool terminates_newborns;

/* Registered first, so in a child it runs before the signal layer's own fork handler. */
static void terminate_newborn(void) {
    if (terminates_newborns)
        CHECK_OK(raise(SIGTERM));
}

static int survive(void) {
    return 0;
}

THREAD_TEST(a_child_that_is_signalled_at_birth_does_not_swallow_it) {
    rouse_signals *signals = listener_for(SIGTERM);
    terminates_newborns = true;
    CHECK_EQ(run_in_child(survive, NULL, 0), 128 + SIGTERM);
    terminates_newborns = false;
    CHECK_OK(raise(SIGTERM));
    CHECK_EQ(rouse_signals_wait(signals, rouse_at(0)), SIGTERM);
    rouse_signals_destroy(signals);
    return 0;
}

static int raise_until(void *done) {
    while (!*(atomic_bool *)done)
        CHECK_OK(raise(SIGUSR1));
    return 0;
}

THREAD_TEST(listeners_come_and_go_during_a_flood) {
    rouse_signals *steady = listener_for(SIGUSR1);
    atomic_bool done = false;
    actor flood;
    actor_start(&flood, AS_THREAD, raise_until, &done);
    for (int i = 0; i < 100; i++) {
        rouse_signals *brief = listener_for(SIGUSR1);
        CHECK_EQ(await_signal(brief), SIGUSR1);
        rouse_signals_destroy(brief);
    }
    done = true;
    CHECK_OK(actor_finish(&flood));
    rouse_signals_destroy(steady);
    return 0;
}

THREAD_TEST(signals_that_cannot_wait_are_refused) {
    rouse_signals *signals;
    CHECK_FAILS(rouse_signals_create(&signals, (int[]){SIGHUP, SIGKILL}, 2), -EINVAL, "caught");
    CHECK_FAILS(rouse_signals_create(&signals, (int[]){SIGSEGV}, 1), -EINVAL, "fault");
    CHECK_FAILS(rouse_signals_create(&signals, (int[]){SIGTRAP}, 1), -EINVAL, "fault");
    CHECK_FAILS(rouse_signals_create(&signals, (int[]){0}, 1), -EINVAL, "not a signal");
    CHECK_FAILS(rouse_signals_create(&signals, (int[]){65}, 1), -EINVAL, "not a signal");
    CHECK_EQ(rouse_signals_create(&signals, NULL, 0), -EINVAL);
    CHECK(signal(SIGHUP, SIG_DFL) == SIG_DFL);
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_listener_in_every_pool_gets_the_signal),
        cmocka_unit_test(repeats_merge_and_a_flood_hides_nothing),
        cmocka_unit_test(the_earlier_disposition_comes_back_with_the_last_listener),
        cmocka_unit_test(a_forked_child_has_no_listeners),
        cmocka_unit_test(a_child_that_is_signalled_at_birth_does_not_swallow_it),
        cmocka_unit_test(listeners_come_and_go_during_a_flood),
        cmocka_unit_test(signals_that_cannot_wait_are_refused),
    };
    pthread_atfork(NULL, NULL, terminate_newborn);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
