/* Jobs that hold workers in a live process: while it lasts, and long afterwards. */
#include "tests/diagnose/examine.h"
#include "trace/diagnose/diagnose.h"

#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static atomic_int runs, arrivals;
static sem_t release;

/* Each test blames a function of its own, which the linker must not merge with another. */
#define BLOCKING_JOB(name)              \
    static int name(void *unused) {     \
        rouse_mark(#name, 0);           \
        arrivals++;                     \
        CHECK(sem_wait(&release) == 0); \
        return do_nothing(unused);      \
    }

static void start(rouse_pool *pool, rouse_fn job, void *arg) {
    int before = arrivals;
    CHECK(rouse_spawn(pool, job, arg) == 0);
    AWAIT(arrivals > before);
}

static void let_go(unsigned jobs) {
    while (jobs--)
        sem_post(&release);
}

static void settle(rouse_pool *pool) {
    CHECK(rouse_broadcast(pool, count_share, &runs, NULL) == 0);
}

BLOCKING_JOB(rare_stall)
BLOCKING_JOB(common_stall)

static void stall_a_broadcast(rouse_pool *pool, rouse_fn job, rouse_time duration) {
    start(pool, job, NULL);
    CHECK(rouse_spawn_broadcast(pool, count_share, &runs, NULL) == 0);
    rouse_sleep(duration);
    let_go(1);
    settle(pool);
}

static int spawn_many(rouse_scope *scope, void *depth) {
    for (int i = 0; depth && i < 200; i++)
        CHECK(rouse_scope_spawn(scope, spawn_many, NULL) == 0);
    return 0;
}

/* The rings of events and of broadcasts wrap many times over, and small stalls abound. */
TEST(the_cause_of_a_stall_outlives_any_amount_of_traffic) {
    rouse_pool *pool = pool_of(2);
    CHECK(rouse_set_slow_threshold(ROUSE_US(200)) == 0);
    stall_a_broadcast(pool, rare_stall, ROUSE_MS(450));
    rouse_time stalled_until = rouse_now();
    for (int i = 0; i < 100; i++)
        stall_a_broadcast(pool, common_stall, ROUSE_US(300));
    for (int i = 0; i < 8500; i++) {
        settle(pool);
        rouse_mark("traffic", i);
        if (i % 100 == 0)
            CHECK(rouse_scope_run(pool, spawn_many, pool) == 0);
    }
    capture *cap = capture_self((source_request){.parts = PARTS_ALL});
    CAP_EACH(event, cap->events)
        assert_true((int64_t)event->time > stalled_until);
    capture_free(cap);
    examine();
    const finding *rare = finding_of(FINDING_SLOW_BROADCAST, false, (uintptr_t)rare_stall);
    assert_non_null(rare);
    assert_int_equal(rare->cause, CAUSE_BLOCKED_JOB);
    assert_true(rare->to - rare->from >= ROUSE_MS(450));
    uint64_t repeats = 0;
    CAP_EACH(found, examined.findings)
        repeats += found->function == (uintptr_t)common_stall ? found->count : 0;
    assert_true(repeats > 1);
    CHECK(rouse_set_slow_threshold(ROUSE_MS(10)) == 0);
    rouse_pool_destroy(pool);
}

static atomic_bool second_phase_over;

static void compute_for(rouse_time cpu_time) {
    struct timespec start, now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
    do
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    while (ROUSE_SEC(now.tv_sec - start.tv_sec) + now.tv_nsec - start.tv_nsec < cpu_time);
}

static int compute_then_sleep(void *first_phase) {
    compute_for(*(rouse_time *)first_phase);
    arrivals++;
    return sem_wait(&release);
}

static int sleep_then_compute(void *first_phase) {
    rouse_sleep(*(rouse_time *)first_phase);
    arrivals++;
    while (!second_phase_over) {
    }
    return sem_wait(&release);
}

TEST(a_job_with_two_phases_is_never_blamed_for_the_earlier_one) {
    rouse_pool *pool = pool_of(1);
    for (rouse_time first = ROUSE_MS(4); first <= ROUSE_MS(100); first *= 5)
        for (int sleeps_last = 0; sleeps_last < 2; sleeps_last++) {
            rouse_fn job = sleeps_last ? compute_then_sleep : sleep_then_compute;
            second_phase_over = false;
            start(pool, job, &first);
            CHECK(rouse_spawn_broadcast(pool, count_share, &runs, NULL) == 0);
            rouse_sleep(ROUSE_MS(15));
            examine();
            const finding *open = finding_of(FINDING_SLOW_BROADCAST, true, (uintptr_t)job);
            assert_non_null(open);
            assert_int_not_equal(open->cause, sleeps_last ? CAUSE_BUSY_JOB : CAUSE_BLOCKED_JOB);
            let_go(1);
            second_phase_over = true;
            settle(pool);
        }
    examine();
    assert_non_null(finding_of(FINDING_SLOW_BROADCAST, false, (uintptr_t)compute_then_sleep));
    CAP_EACH(found, examined.findings) {
        assert_false(found->function == (uintptr_t)compute_then_sleep &&
                     found->cause == CAUSE_BUSY_JOB);
        assert_false(found->function == (uintptr_t)sleep_then_compute &&
                     found->cause == CAUSE_BLOCKED_JOB);
    }
    rouse_pool_destroy(pool);
}

BLOCKING_JOB(miss_the_deadline)

TEST(a_withdrawn_share_still_names_what_held_its_worker) {
    rouse_pool *pool = pool_of(1);
    start(pool, miss_the_deadline, NULL);
    assert_int_equal(
        rouse_broadcast_until(pool, count_share, &runs, NULL, rouse_after(ROUSE_MS(200))),
        -ETIMEDOUT);
    examine();
    const finding *found = finding_of(FINDING_SLOW_BROADCAST, false, (uintptr_t)miss_the_deadline);
    assert_non_null(found);
    assert_non_null(strstr(found->summary, "missed the deadline"));
    let_go(1);
    rouse_pool_destroy(pool);
}

BLOCKING_JOB(harmless)
BLOCKING_JOB(starving)
BLOCKING_JOB(awaited)

static int idle_task(void *mail) {
    arrivals++;
    return rouse_notify_wait(mail, ROUSE_FOREVER);
}

static int await_other_pool(void *pool) {
    return rouse_install(pool, awaited, NULL);
}

/* These share one test because each takes a second to ripen. */
TEST(a_blocked_job_is_a_finding_once_something_depends_on_it) {
    rouse_pool *calm = pool_of(2), *full = pool_of(2), *called = pool_of(2), *caller = pool_of(1);
    start(calm, harmless, NULL);
    start(full, starving, NULL);
    start(full, starving, NULL);
    CHECK(rouse_spawn(full, do_nothing, NULL) == 0);
    start(caller, await_other_pool, called);
    const finding *found =
        await_finding(FINDING_STARVED_POOL, true, CAUSE_BLOCKED_JOB, (uintptr_t)starving);
    assert_non_null(strstr(found->summary, "1 job queued"));
    assert_non_null(strstr(found->evidence.items[1], "Worker 1 has been"));
    found = await_finding(FINDING_STALLED_WORKER, true, CAUSE_BLOCKED_JOB, (uintptr_t)awaited);
    assert_non_null(strstr(found->summary, "waits for it"));
    CAP_EACH(any, examined.findings)
        assert_int_not_equal(any->function, (uintptr_t)harmless);
    assert_true(examined.remarks.count > 0);
    let_go(4);
    rouse_pool *pools[] = {calm, full, caller, called};
    for (size_t i = 0; i < 4; i++)
        rouse_pool_destroy(pools[i]);
}

BLOCKING_JOB(beside_a_task)

TEST(a_stall_begins_when_a_task_has_to_wait) {
    rouse_pool *pool = pool_of(1);
    rouse_notify *mail;
    int before = arrivals;
    CHECK(rouse_notify_create(&mail) == 0);
    CHECK(rouse_task_spawn(pool, NULL, idle_task, mail) == 0);
    AWAIT(arrivals > before);
    rouse_time began = rouse_now();
    start(pool, beside_a_task, NULL);
    rouse_sleep(ROUSE_MS(20));
    examine();
    if (rouse_now() - began < ROUSE_SEC(1))
        assert_null(finding_of(FINDING_STALLED_WORKER, true, 0));
    rouse_notify_one(mail);
    await_finding(FINDING_STALLED_WORKER, true, CAUSE_BLOCKED_JOB, (uintptr_t)beside_a_task);
    assert_never(FINDING_LOST_WAKEUP);
    let_go(1);
    settle(pool);
    examine();
    assert_non_null(finding_of(FINDING_STALLED_WORKER, false, (uintptr_t)beside_a_task));
    rouse_pool_destroy(pool);
    rouse_notify_destroy(mail);
}

typedef struct crossing {
    rouse_mutex *first, *second;
    rouse_deadline patience;
} crossing;

static int lock_crosswise(void *arg) {
    const crossing *plan = arg;
    int both = (arrivals | 1) + 1;
    CHECK(rouse_mutex_lock(plan->first, ROUSE_FOREVER) == 0);
    arrivals++;
    AWAIT(arrivals >= both);
    return rouse_mutex_lock(plan->second, plan->patience);
}

static void cross_two_mutexes(crossing plans[2], rouse_deadline patience) {
    rouse_pool *pool = pool_of(2);
    CHECK(rouse_mutex_create(&plans[0].first) == 0 && rouse_mutex_create(&plans[0].second) == 0);
    plans[0].patience = patience;
    plans[1] = (crossing){plans[0].second, plans[0].first, ROUSE_FOREVER};
    start(pool, lock_crosswise, &plans[0]);
    start(pool, lock_crosswise, &plans[1]);
}

static int deadlock_only_without_a_deadline(void) {
    static crossing timed[2], endless[2];
    cross_two_mutexes(timed, rouse_after(ROUSE_SEC(1000)));
    AWAIT((examine(), examined.remarks.count == 2)); /* both have long been held */
    CHECK(!finding_of(FINDING_DEADLOCK, true, 0));
    cross_two_mutexes(endless, ROUSE_FOREVER);
    return await_finding(FINDING_DEADLOCK, true, CAUSE_BLOCKED_JOB, (uintptr_t)lock_crosswise)
               ->chain.count != 2;
}

TEST(two_jobs_that_cross_mutexes_deadlock_unless_one_has_a_deadline) {
    char output[4096];
    if (run_in_child(deadlock_only_without_a_deadline, output, sizeof output) != 0)
        fail_msg("%s", output);
}

static int compute_through_a_stop(void *unused) {
    arrivals++;
    while (!second_phase_over) {
    }
    return do_nothing(unused);
}

/* Parked, and asleep as the kernel sees it. */
static unsigned sleeping_workers(void) {
    capture *cap = capture_self((source_request){.parts = PARTS_STATE});
    unsigned count = 0;
    CAP_EACH(thread, cap->threads) {
        char text[256];
        snprintf(text, sizeof text, "/proc/self/task/%u/stat", thread->tid);
        FILE *file = fopen(text, "re");
        CHECK(file && fgets(text, sizeof text, file));
        fclose(file);
        count += thread->phase == PHASE_BLOCKED && strstr(text, ") S ");
    }
    capture_free(cap);
    return count;
}

/* The stop lasts three times as long as all that came before it, however slow that was. */
static int stop_in_mid_broadcast(void) {
    rouse_time began = rouse_now();
    rouse_pool *pool = pool_of(3);
    AWAIT(sleeping_workers() == 3);
    start(pool, compute_through_a_stop, NULL);
    AWAIT(sleeping_workers() == 2);
    CHECK(rouse_spawn_broadcast(pool, count_share, &runs, NULL) == 0);
    AWAIT(runs == 2 && sleeping_workers() == 2);
    pid_t self = getpid(), stopper = fork();
    if (stopper == 0) {
        kill(self, SIGSTOP);
        usleep((useconds_t)((rouse_now() - began) * 3 / 1000 + 300000));
        _exit(kill(self, SIGCONT));
    }
    CHECK(waitpid(stopper, NULL, 0) == stopper);
    for (int over = 0; over < 2; over++) {
        examine();
        const finding *found =
            finding_of(FINDING_SLOW_BROADCAST, !over, (uintptr_t)compute_through_a_stop);
        CHECK(found);
        CHECK(found->cause != CAUSE_BLOCKED_JOB);
        second_phase_over = true;
        AWAIT(runs == 3);
        await_all_parked(pool);
    }
    return 0;
}

TEST(a_busy_job_is_not_called_blocked_because_the_process_was_stopped) {
    char output[4096];
    if (run_in_child(stop_in_mid_broadcast, output, sizeof output) != 0)
        fail_msg("%s", output);
}

int main(void) {
    sem_init(&release, 0, 0);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_busy_job_is_not_called_blocked_because_the_process_was_stopped),
        cmocka_unit_test(two_jobs_that_cross_mutexes_deadlock_unless_one_has_a_deadline),
        cmocka_unit_test(the_cause_of_a_stall_outlives_any_amount_of_traffic),
        cmocka_unit_test(a_job_with_two_phases_is_never_blamed_for_the_earlier_one),
        cmocka_unit_test(a_withdrawn_share_still_names_what_held_its_worker),
        cmocka_unit_test(a_blocked_job_is_a_finding_once_something_depends_on_it),
        cmocka_unit_test(a_stall_begins_when_a_task_has_to_wait),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
