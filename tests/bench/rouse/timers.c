/* Timers, sleeps and intervals. */
#include "tests/bench/rouse/cases.h"

#define FIRINGS 10

static void never(void *unused) {
    (void)unused;
    bench_fail("a timer fired early");
}

static rouse_timer *start_timer(rouse_time at) {
    rouse_timer *timer;
    must(rouse_timer_create(NULL, &timer, never, NULL));
    must(rouse_timer_reset(timer, rouse_at(at)));
    return timer;
}

/* `size` others are armed, and the first of them is earlier. */
static int insert_and_cancel(void *pool) {
    rouse_time first = rouse_now() + ROUSE_SEC(600);
    for (size_t i = 0, size = bench_size(); i < size; i++)
        start_timer(first + ROUSE_MS((rouse_time)i));
    rouse_timer *timer;
    must(rouse_timer_create(pool, &timer, never, NULL));
    uint16_t offset = 0;
    BENCH_LOOP(1) {
        offset += 7919;
        must(rouse_timer_reset(timer, rouse_at(first + ROUSE_MS(1 + offset))));
        bench_require(rouse_timer_cancel(timer) == ROUSE_TIMER_PENDING, "the timer was not set");
    }
    return 0;
}
TASK_CASE(timer_cancel, insert_and_cancel)

typedef struct repeater {
    rouse_timer *timer;
    int left;
} repeater;

static size_t repeating;
static rouse_notify *all_fired;

static void fire(void *arg) {
    repeater *self = arg;
    bench_count();
    if (--self->left > 0)
        must(rouse_timer_reset(self->timer, rouse_after(ROUSE_MS(1))));
    else if (--repeating == 0)
        rouse_notify_one(all_fired);
}

static int fire_callbacks(void *pool) {
    size_t size = bench_size();
    repeater *all = bench_allocate(size, sizeof *all);
    must(rouse_notify_create(&all_fired));
    for (size_t i = 0; i < size; i++)
        must(rouse_timer_create(pool, &all[i].timer, fire, &all[i]));
    BENCH_LOOP(size * FIRINGS) {
        repeating = size;
        for (size_t i = 0; i < size; i++) {
            all[i].left = FIRINGS;
            must(rouse_timer_reset(all[i].timer, rouse_after(ROUSE_MS(1))));
        }
        must(rouse_notify_wait(all_fired, ROUSE_FOREVER));
    }
    bench_await_counts(1);
    return 0;
}
TASK_CASE(timer_fire, fire_callbacks)

static int sleep_often(void *unused) {
    for (int i = 0; i < FIRINGS; i++) {
        must(rouse_sleep(ROUSE_MS(1)));
        count_job(unused);
    }
    return 0;
}

static int wake_sleepers(void *pool) {
    size_t size = bench_size();
    BENCH_LOOP(size * FIRINGS) {
        run_tasks(size, sleep_often, pool);
    }
    bench_await_counts(1);
    return 0;
}
TASK_CASE(timer_sleep, wake_sleepers)

static int tick(void *pool) {
    rouse_interval *interval;
    (void)pool;
    if (bench_option("paused", 0))
        must(rouse_clock_pause());
    must(rouse_interval_create(&interval, ROUSE_MS(1), ROUSE_MISSED_BURST));
    BENCH_LOOP(1) {
        rouse_time due;
        must(rouse_interval_tick(interval, ROUSE_FOREVER, &due));
        bench_require(rouse_now() >= due, "a tick came early");
    }
    return 0;
}
TASK_CASE(interval, tick)

const bench_case time_cases[] = {
    {"timer_cancel", timer_cancel},
    {"timer_fire", timer_fire},
    {"timer_sleep", timer_sleep},
    {"interval", interval},
    {NULL, NULL},
};
