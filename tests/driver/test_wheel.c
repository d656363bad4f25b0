/* The wheel against a sorted list. */
#include "runtime/driver/wheel.h"
#include "tests/support/actors.h"

#define ENTRIES 96
#define STEPS 4000
#define LAST_TICK ((uint64_t)INT64_MAX / 1000000 + 1)

typedef struct model {
    wheel wheel;
    timer_entry entries[ENTRIES];
    timer_entry *sorted[ENTRIES];
    uint64_t due_at[ENTRIES]; /* one inserted late is due in order of insertion, as of then */
    unsigned count;
    uint64_t now;
    unsigned short random[3];
} model;

static uint64_t below(model *self, uint64_t limit) {
    return ((uint64_t)nrand48(self->random) << 31 | (uint64_t)nrand48(self->random)) % limit;
}

/* Usually within two ticks of a slot's boundary, at one of the lowest `levels`. */
static uint64_t interesting_tick(model *self, unsigned levels) {
    uint64_t width = UINT64_C(1) << WHEEL_DIGIT_BITS * below(self, levels);
    uint64_t tick = (self->now / width + 1 + below(self, 3)) * width;
    tick = below(self, 4) ? tick + below(self, 5) - (tick > 2 ? 2 : 0) : tick + below(self, width);
    return tick < LAST_TICK ? tick : LAST_TICK;
}

static void forget(model *self, unsigned position) {
    self->count--;
    for (unsigned i = position; i < self->count; i++) {
        self->sorted[i] = self->sorted[i + 1];
        self->due_at[i] = self->due_at[i + 1];
    }
}

static void toggle(model *self, timer_entry *entry) {
    for (unsigned i = 0; i < self->count; i++) {
        if (self->sorted[i] == entry) {
            wheel_remove(&self->wheel, entry);
            forget(self, i);
            return;
        }
    }
    uint64_t tick =
        below(self, 16) ? interesting_tick(self, WHEEL_LEVELS) : below(self, self->now + 1);
    wheel_insert(&self->wheel, entry, tick);
    uint64_t due_at = tick > self->now ? tick : self->now;
    unsigned position = self->count++;
    for (; position > 0 && self->due_at[position - 1] > due_at; position--) {
        self->sorted[position] = self->sorted[position - 1];
        self->due_at[position] = self->due_at[position - 1];
    }
    self->sorted[position] = entry;
    self->due_at[position] = due_at;
}

static void advance(model *self, uint64_t to) {
    if (to > self->now)
        self->now = to;
    wheel_advance(&self->wheel, self->now);
    while (self->count && self->due_at[0] <= self->now) {
        assert_ptr_equal(wheel_pop(&self->wheel), self->sorted[0]);
        forget(self, 0);
    }
    assert_null(wheel_pop(&self->wheel));
}

static void check_next(const model *self) {
    uint64_t next = wheel_next(&self->wheel);
    assert_int_equal(self->wheel.count, self->count);
    if (self->count > 8)
        assert_in_range(next, self->now, self->due_at[0]);
    else
        assert_int_equal(next, self->count ? self->due_at[0] : WHEEL_NEVER);
}

static void run_model(unsigned short seed) {
    static model self;
    self = (model){.random = {seed, 0x5eed, seed}};
    /* From boot, or from just before each level turns over. */
    unsigned level = seed % WHEEL_LEVELS;
    self.now = level ? (UINT64_C(1) << WHEEL_DIGIT_BITS * level) - 1 - below(&self, 60) : 0;
    wheel_init(&self.wheel, self.now);
    unsigned entries = seed % 3 ? ENTRIES : 12;
    unsigned stride = 1 + (unsigned)below(&self, WHEEL_LEVELS - 1);
    for (unsigned step = 0; step < STEPS; step++) {
        uint64_t choice = below(&self, 16);
        if (choice == 0)
            advance(&self, interesting_tick(&self, stride));
        else if (choice == 1 && self.count &&
                 self.due_at[0] >> 6 * stride == self.now >> 6 * stride)
            advance(&self, self.due_at[0] - (self.due_at[0] ? below(&self, 2) : 0));
        else
            toggle(&self, &self.entries[below(&self, entries)]);
        check_next(&self);
    }
    while (self.count) {
        assert_true(wheel_next(&self.wheel) > self.now || self.due_at[0] <= self.now);
        advance(&self, wheel_next(&self.wheel));
    }
}

TEST(matches_a_sorted_list) {
    for (unsigned short seed = 0; seed < 192; seed++)
        run_model(seed);
}

TEST(a_crowded_slot_needs_no_wake_to_cascade) {
    static model self;
    wheel_init(&self.wheel, 5);
    for (unsigned i = 0; i < ENTRIES; i++)
        wheel_insert(&self.wheel, &self.entries[i], 300000 - i * 7);
    for (unsigned i = ENTRIES; i-- > 0;) {
        assert_int_equal(wheel_next(&self.wheel), 300000 - i * 7);
        wheel_advance(&self.wheel, 300000 - i * 7);
        assert_ptr_equal(wheel_pop(&self.wheel), &self.entries[i]);
    }
}

TEST(an_entry_inserted_late_waits_for_the_next_advance) {
    static model self;
    wheel_init(&self.wheel, 100);
    wheel_insert(&self.wheel, self.entries, 7);
    wheel_advance(&self.wheel, 100);
    wheel_insert(&self.wheel, wheel_pop(&self.wheel), 7);
    assert_null(wheel_pop(&self.wheel));
    assert_int_equal(wheel_next(&self.wheel), 100);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(matches_a_sorted_list),
        cmocka_unit_test(a_crowded_slot_needs_no_wake_to_cascade),
        cmocka_unit_test(an_entry_inserted_late_waits_for_the_next_advance),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
