#include "tests/support/harness.h"

#include "runtime/sched/deque.h"
#include "trace/record/recorder.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define JOBS 200000

static deque jobs;
static job items[JOBS];
static atomic_int taken[JOBS];
static int pushed;

/* Starts near the end of the indices, so that every test wraps around. */
static void begin(bool has_process_fence) {
    recorder_start();
    memset(&jobs, 0, sizeof jobs);
    memset(taken, 0, sizeof taken);
    pushed = 0;
    assert_int_equal(deque_init(&jobs, false, has_process_fence && process_fence_register()), 0);
    jobs.bottom = jobs.limit = UINT32_MAX - 2;
    jobs.word = (uint64_t)jobs.bottom << 32;
}

static void push(int count) {
    while (count-- > 0 && pushed < JOBS) {
        CHECK(deque_has_room(&jobs));
        if (deque_push(&jobs, &items[pushed++]))
            deque_publish(&jobs);
    }
}

static job *pop(void) {
    bool published;
    job *item;
    if (!deque_pop_private(&jobs, &item))
        item = deque_pop_contended(&jobs, &published);
    if (item)
        taken[item - items]++;
    return item;
}

static void *steal(UNUSED void *arg) {
    deque_loot loot;
    if (deque_steal(&jobs, 1, DEQUE_BATCH, &loot) != OUTCOME_FOUND)
        return NULL;
    for (unsigned i = 0; i < loot.count; i++)
        taken[loot.jobs[i] - items]++;
    return loot.jobs[0];
}

static void end(void) {
    while (pop()) {
    }
    for (int i = 0; i < pushed; i++)
        if (taken[i] != 1)
            fail_msg("job %d was taken %d times", i, taken[i]);
    deque_destroy(&jobs);
}

TEST(the_owner_takes_the_newest_and_a_thief_the_oldest_even_if_private) {
    begin(true);
    push(6);
    assert_ptr_equal(pop(), &items[5]);
    for (int i = 0; i < 5; i++)
        assert_ptr_equal(steal(NULL), &items[i]);
    assert_null(steal(NULL));
    assert_null(pop());
    assert_false(deque_shows_work(&jobs));
    end();
}

TEST(without_a_process_fence_nothing_is_private) {
    begin(false);
    push(10);
    assert_int_equal((uint32_t)jobs.word, 10);
    end();
}

/* A thief is held at `point` while the owner pops, pushes, and pops again. */
static void race(rouse_point point, int before, int pops, int pushes, int later_pops) {
    pthread_t thief;
    begin(true);
    push(before);
    if (before >= DEQUE_BATCH)
        deque_publish(&jobs);
    if (point == ROUSE_POINT_FORCE) {
        while (jobs.word & DEQUE_COUNT)
            steal(NULL);
        if (!(jobs.word & DEQUE_PRIVATE)) { /* the kernel has no membarrier */
            end();
            return;
        }
    }
    trap_point(point, 1);
    assert_int_equal(pthread_create(&thief, NULL, steal, NULL), 0);
    await_trapped();
    while (pops--)
        pop();
    push(pushes);
    if (pushes >= DEQUE_BATCH)
        deque_publish(&jobs);
    while (later_pops--)
        pop();
    release_point();
    pthread_join(thief, NULL);
    end();
}

TEST(a_held_thief_never_doubles_or_loses_a_job) {
    static const int counts[] = {0, 1, 2, 3, 70, 100, 600};
    for (int pops = 0; pops < 7; pops++)
        for (int pushes = 0; pushes < 7; pushes++) {
            race(ROUSE_POINT_STEAL, 1, counts[pops], counts[pushes], 0);
            race(ROUSE_POINT_STEAL, 2, counts[pops], counts[pushes], pops % 2);
            race(ROUSE_POINT_STEAL, 100, counts[pops], counts[pushes], 0);
            race(ROUSE_POINT_FORCE, 5, counts[pops], counts[pushes], pushes % 3);
        }
}

static atomic_bool stop;

static void *steal_until_stopped(UNUSED void *arg) {
    while (!stop)
        steal(NULL);
    return NULL;
}

TEST(random_use_beside_two_thieves_takes_each_job_once) {
    for (unsigned seed = 1; seed <= 4; seed++) {
        unsigned random = seed;
        pthread_t thieves[2];
        begin(seed > 1);
        stop = false;
        for (int i = 0; i < 2; i++)
            assert_int_equal(pthread_create(&thieves[i], NULL, steal_until_stopped, NULL), 0);
        while (pushed < JOBS) {
            int burst = rand_r(&random) % 200 ? 5 : 400;
            push(rand_r(&random) % burst);
            for (int pops = rand_r(&random) % burst; pops > 0; pops--)
                pop();
        }
        stop = true;
        for (int i = 0; i < 2; i++)
            pthread_join(thieves[i], NULL);
        end();
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_owner_takes_the_newest_and_a_thief_the_oldest_even_if_private),
        cmocka_unit_test(without_a_process_fence_nothing_is_private),
        cmocka_unit_test(a_held_thief_never_doubles_or_loses_a_job),
        cmocka_unit_test(random_use_beside_two_thieves_takes_each_job_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
