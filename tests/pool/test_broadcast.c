#include "tests/support/harness.h"

#include <pthread.h>
#include <string.h>
#include <unistd.h>

static int check_identity(void *seen, unsigned index, unsigned threads) {
    CHECK((int)index == rouse_worker_index());
    CHECK(threads == rouse_pool_threads(rouse_pool_current()));
    ((int *)seen)[index]++;
    return 0;
}

static int each_worker_runs_once(void *pool) {
    int seen[ROUSE_MAX_THREADS] = {0};
    CHECK(rouse_broadcast(pool, check_identity, seen, NULL) == 0);
    for (unsigned i = 0; i < ROUSE_MAX_THREADS; i++)
        CHECK(seen[i] == (i < rouse_pool_threads(pool)));
    return 0;
}

TEST(works_from_a_thread_a_job_a_task_and_another_pool) {
    rouse_pool *pool = pool_of(4), *other = pool_of(2);
    each_worker_runs_once(pool);
    assert_int_equal(rouse_install(pool, each_worker_runs_once, pool), 0);
    assert_int_equal(rouse_install(other, each_worker_runs_once, pool), 0);
    assert_int_equal(rouse_block_on(pool, each_worker_runs_once, pool), 0);
    assert_int_equal(rouse_block_on(other, each_worker_runs_once, pool), 0);
    rouse_pool_destroy(pool);
    rouse_pool_destroy(other);
}

TEST(reaches_256_workers) {
    rouse_pool *pool = pool_of(256);
    each_worker_runs_once(pool);
    await_all_parked(pool);
    assert_int_equal(rouse_install(pool, each_worker_runs_once, pool), 0);
    assert_int_equal(rouse_pool_destroy(pool), 0);
}

static int panic_on_3_and_7(void *runs, unsigned index, UNUSED unsigned threads) {
    count_run(runs);
    if (index == 3) /* so that the lower one is also the later one */
        AWAIT(*(atomic_int *)runs == 12);
    return index == 3 || index == 7 ? rouse_panic("worker%u", index) : index == 1 ? -EIO : 0;
}

TEST(all_shares_run_and_the_lowest_panic_wins) {
    rouse_pool *pool = pool_of(12);
    atomic_int runs = 0;
    int results[12];
    memset(results, 0x55, sizeof results);
    assert_int_equal(rouse_broadcast(pool, panic_on_3_and_7, &runs, results), ROUSE_EPANIC);
    assert_string_equal(rouse_last_error(), "worker3");
    assert_int_equal(runs, 12);
    int expected[12] = {[1] = -EIO, [3] = ROUSE_EPANIC, [7] = ROUSE_EPANIC};
    assert_memory_equal(results, expected, sizeof results);
    rouse_pool_destroy(pool);
}

static int fail_with_index(UNUSED void *arg, unsigned index, UNUSED unsigned threads) {
    return (int)index;
}

TEST(the_lowest_failure_wins) {
    rouse_pool *pool = pool_of(5);
    for (int i = 0; i < 200; i++)
        assert_error(rouse_broadcast(pool, fail_with_index, NULL, NULL), 1, "status 1");
    rouse_pool_destroy(pool);
}

static int panic_below_2(UNUSED void *arg, unsigned index, UNUSED unsigned threads) {
    return index < 2 ? rouse_panic("share %u broke", index) : 0;
}

static int panic_without_a_handler(void) {
    rouse_pool *pool = POOL(.use_current_thread = true);
    rouse_spawn_broadcast(pool, panic_below_2, NULL, NULL);
    return rouse_pool_destroy(pool);
}

TEST(a_detached_panic_aborts) {
    char output[512];
    assert_int_equal(run_in_child(panic_without_a_handler, output, sizeof output), 134);
    assert_non_null(strstr(output, "share 0 broke"));
}

typedef struct tally {
    atomic_int panics[2];
    atomic_int done;
} tally;

static void count_panic(void *arg, const char *message) {
    ((tally *)arg)->panics[strcmp(message, "share 0 broke") != 0]++;
}

static void count_done(void *arg, int status) {
    tally *counts = arg;
    CHECK(status == ROUSE_EPANIC && strcmp(rouse_last_error(), "share 0 broke") == 0);
    CHECK(counts->panics[0] == 1 && counts->panics[1] == 1);
    counts->done++;
}

TEST(the_handler_gets_each_detached_panic_and_done_follows) {
    tally counts = {0};
    rouse_pool *pool = POOL(.threads = 7, .on_panic = count_panic, .hook_arg = &counts);
    assert_int_equal(rouse_spawn_broadcast(pool, panic_below_2, &counts, count_done), 0);
    rouse_pool_destroy(pool);
    assert_int_equal(counts.done, 1);
}

static int sleep_by_index(void *runs, unsigned index, UNUSED unsigned threads) {
    usleep(index);
    return count_run(runs);
}

TEST(survives_a_second_of_staggered_sleeps) {
    for (int spinning = 0; spinning < 2; spinning++) {
        rouse_pool *pool = POOL(.threads = 7, .disable_spinning = !spinning);
        for (rouse_time end = rouse_now() + ROUSE_SEC(1); rouse_now() < end;) {
            atomic_int runs = 0;
            assert_int_equal(rouse_broadcast(pool, sleep_by_index, &runs, NULL), 0);
            assert_int_equal(runs, 7);
        }
        rouse_pool_destroy(pool);
    }
}

typedef struct mutual {
    rouse_pool *three, *seven;
    bool asleep;
    atomic_int runs;
} mutual;

static int broadcast_into_seven(void *arg, UNUSED unsigned index, UNUSED unsigned threads) {
    mutual *pools = arg;
    return rouse_broadcast(pools->seven, count_share, &pools->runs, NULL);
}

static int broadcast_into_three(void *arg) {
    mutual *pools = arg;
    if (pools->asleep)
        await_all_parked(pools->three);
    return rouse_broadcast(pools->three, broadcast_into_seven, pools, NULL);
}

TEST(pools_of_3_and_7_give_21_runs) {
    mutual pools = {pool_of(3), pool_of(7), false, 0};
    for (int round = 0; round < 40; round++) {
        pools.runs = 0;
        pools.asleep = round % 2;
        if (pools.asleep)
            await_all_parked(pools.seven);
        assert_int_equal(rouse_install(pools.seven, broadcast_into_three, &pools), 0);
        assert_int_equal(pools.runs, 21);
    }
    rouse_pool_destroy(pools.three);
    rouse_pool_destroy(pools.seven);
}

static int meet(void *barrier, UNUSED unsigned index, UNUSED unsigned threads) {
    pthread_barrier_wait(barrier);
    return 0;
}

static void *broadcast_barriers(void *pool) {
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, NULL, rouse_pool_threads(pool));
    for (int i = 0; i < 300; i++)
        CHECK((i % 3 ? rouse_broadcast(pool, meet, &barrier, NULL)
                     : rouse_broadcast_until(pool, meet, &barrier, NULL,
                                             rouse_after(ROUSE_SEC(100)))) == 0);
    pthread_barrier_destroy(&barrier);
    return NULL;
}

TEST(two_threads_with_barriers_in_their_shares_both_finish) {
    rouse_pool *pool = pool_of(4);
    pthread_t other;
    assert_int_equal(pthread_create(&other, NULL, broadcast_barriers, pool), 0);
    broadcast_barriers(pool);
    pthread_join(other, NULL);
    rouse_pool_destroy(pool);
}

static size_t next_expected[3];

static int check_order(void *position, unsigned index, UNUSED unsigned threads) {
    CHECK((size_t)position == next_expected[index]++);
    return 0;
}

TEST(a_backlog_of_broadcasts_keeps_its_order) {
    rouse_pool *pool = pool_of(3);
    gate closed = {0};
    hold_worker(pool, &closed);
    for (size_t i = 0; i < 5000; i++) {
        assert_int_equal(rouse_spawn_broadcast(pool, check_order, (void *)i, NULL), 0);
        if (i == 1000)
            closed.open = true;
    }
    rouse_pool_destroy(pool);
    for (int i = 0; i < 3; i++)
        assert_int_equal(next_expected[i], 5000);
}

static int miss_the_deadline(void *pool) {
    gate closed = {0};
    atomic_int runs = 0;
    int results[3], missed = 0;
    hold_worker(pool, &closed);
    int held = closed.index;
    CHECK(rouse_broadcast_until(pool, count_share, &runs, results, rouse_after(ROUSE_MS(20))) ==
          -ETIMEDOUT);
    CHECK(strstr(rouse_last_error(), "missed the deadline"));
    for (int i = 0; i < 3; i++)
        missed += results[i] == ROUSE_ENOTRUN;
    CHECK(results[held] == ROUSE_ENOTRUN && runs + missed == 3);
    closed.open = true;
    /* The withdrawn share never runs, and the queue still works. */
    each_worker_runs_once(pool);
    CHECK(runs + missed == 3);
    return 0;
}

TEST(a_deadline_withdraws_the_shares_that_have_not_started) {
    rouse_pool *pool = pool_of(3), *other = POOL(.threads = 1, .enable_time = true);
    miss_the_deadline(pool);
    assert_int_equal(rouse_install(pool, miss_the_deadline, pool), 0);
    assert_int_equal(rouse_install(other, miss_the_deadline, pool), 0);
    assert_int_equal(rouse_block_on(other, miss_the_deadline, pool), 0);
    rouse_pool_destroy(pool);
    rouse_pool_destroy(other);
}

typedef struct overrun {
    rouse_deadline deadline;
    int finished;
} overrun;

static int outlast_the_deadline(void *arg, UNUSED unsigned index, UNUSED unsigned threads) {
    overrun *share = arg;
    AWAIT(rouse_now() > share->deadline.at + ROUSE_MS(5));
    share->finished = 1;
    return 0;
}

TEST(a_started_share_is_awaited_past_the_deadline) {
    rouse_pool *pool = pool_of(1);
    for (int status = -1; status != 0;) { /* until the share wins the race to start */
        overrun share = {rouse_after(ROUSE_MS(10)), 0};
        status = rouse_broadcast_until(pool, outlast_the_deadline, &share, NULL, share.deadline);
        assert_int_equal(status, share.finished ? 0 : -ETIMEDOUT);
    }
    rouse_pool_destroy(pool);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_detached_panic_aborts),
        cmocka_unit_test(works_from_a_thread_a_job_a_task_and_another_pool),
        cmocka_unit_test(reaches_256_workers),
        cmocka_unit_test(all_shares_run_and_the_lowest_panic_wins),
        cmocka_unit_test(the_lowest_failure_wins),
        cmocka_unit_test(the_handler_gets_each_detached_panic_and_done_follows),
        cmocka_unit_test(survives_a_second_of_staggered_sleeps),
        cmocka_unit_test(pools_of_3_and_7_give_21_runs),
        cmocka_unit_test(two_threads_with_barriers_in_their_shares_both_finish),
        cmocka_unit_test(a_backlog_of_broadcasts_keeps_its_order),
        cmocka_unit_test(a_deadline_withdraws_the_shares_that_have_not_started),
        cmocka_unit_test(a_started_share_is_awaited_past_the_deadline),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
