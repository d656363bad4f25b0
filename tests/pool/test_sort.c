/* rouse_sort against qsort on seeded inputs, and against comparators that fight it. */
#include "runtime/pool/sort.h"

#include "tests/support/harness.h"

#include <stdlib.h>

#define LENGTH(array) (sizeof(array) / sizeof *(array))

static rouse_pool *pools[3]; /* of 1, 2 and 5 workers; the last has small stacks */

static uint32_t scramble(uint64_t value) {
    value = (value ^ value >> 31) * UINT64_C(0x9e3779b97f4a7c15);
    return (uint32_t)((value ^ value >> 29) * UINT64_C(0xd6e8feb86659fd93) >> 32);
}

static size_t below(size_t limit) {
    static uint64_t draws;
    return scramble(++draws) % limit;
}

typedef enum pattern {
    RANDOM,
    SORTED,
    REVERSED,
    REVERSED_WITH_TIES,
    EQUAL,
    FEW,
    NEARLY_SORTED,
    NEARLY_REVERSED,
    JITTERED,
    JITTERED_WITH_STRAYS,
    APPENDED,
    ROTATED,
    SAW,
    MIXED_RUNS,
    PATTERNS
} pattern;

/* `period` is between 1 and count. */
static size_t key_for(pattern kind, size_t i, size_t count, size_t period) {
    switch (kind) {
    case SORTED:
        return i;
    case REVERSED:
        return count - i;
    case REVERSED_WITH_TIES:
        return (count - 1 - i) / 5;
    case EQUAL:
        return 7;
    case FEW:
        return below(4);
    case NEARLY_SORTED:
        return below(100) == 0 ? below(count) : i;
    case NEARLY_REVERSED:
        return below(100) == 0 ? below(count) : count - i;
    case JITTERED:
        return i + below(period / 64 + 20);
    case JITTERED_WITH_STRAYS:
        return below(200) == 0 ? below(count) : i + below(20);
    case APPENDED:
        return i < count - count / 50 ? i : below(count);
    case ROTATED:
        return (i + period) % count;
    case SAW:
        return i % period;
    case MIXED_RUNS:
        return (size_t[]){i % period, count - i, i, below(count)}[scramble(i / period + count) % 4];
    default:
        return below(count);
    }
}

typedef struct array {
    unsigned char *memory, *base, *original;
    size_t count, size;
    atomic_bool stray_address;
    atomic_size_t comparisons;
    int (*order)(const struct array *items, const void *a, const void *b, size_t call);
} array;

/* An element starts with up to three bytes of key, the most significant first. */
static size_t key_size(const array *items) {
    return items->size < 3 ? items->size : 3;
}

static int by_key(const array *items, const void *a, const void *b, size_t call) {
    const unsigned char *left = a, *right = b;
    (void)call;
    for (size_t i = 0; i < key_size(items); i++)
        if (left[i] != right[i])
            return left[i] < right[i] ? INT32_MIN : INT32_MAX;
    return 0;
}

static bool is_element(const array *items, const void *address) {
    size_t offset = (uintptr_t)address - (uintptr_t)items->base;
    return offset < items->count * items->size && offset % items->size == 0;
}

/* The count is relaxed, or it would order the workers and hide races from ThreadSanitizer. */
static int compare(const void *a, const void *b, void *arg) {
    array *items = arg;
    if (!is_element(items, a) || !is_element(items, b))
        items->stray_address = true;
    size_t call = atomic_fetch_add_explicit(&items->comparisons, 1, memory_order_relaxed);
    return items->order(items, a, b, call);
}

/* The array ends where its allocation does, so that AddressSanitizer sees any overrun. */
static void fill(array *items, pattern kind, size_t count, size_t size) {
    size_t misalignment = below(2) ? 0 : below(16), period = 1 + below(count / (1 + below(8)) + 1);
    *items = (array){.count = count, .size = size, .order = by_key};
    items->memory = malloc(misalignment + count * size + (count == 0));
    items->base = items->memory + misalignment;
    items->original = malloc(count * size + 1);
    for (size_t i = 0; i < count; i++) {
        size_t key = key_for(kind, i, count, period), keyed = key_size(items);
        for (size_t byte = 0; byte < size; byte++)
            items->original[i * size + byte] =
                (unsigned char)(byte < keyed ? key >> 8 * (keyed - 1 - byte) : below(256));
    }
    memcpy(items->base, items->original, count * size);
}

static int compare_bytes(const void *a, const void *b, void *size) {
    return memcmp(a, b, *(size_t *)size);
}

static void assert_permuted_and_free(array *items) {
    assert_false(items->stray_address);
    qsort_r(items->base, items->count, items->size, compare_bytes, &items->size);
    qsort_r(items->original, items->count, items->size, compare_bytes, &items->size);
    assert_true(memcmp(items->base, items->original, items->count * items->size) == 0);
    free(items->memory);
    free(items->original);
}

static void assert_sorted_and_free(array *items) {
    for (size_t i = 1; i < items->count; i++) {
        const unsigned char *item = items->base + i * items->size;
        if (by_key(items, item - items->size, item, 0) > 0)
            fail_msg("element %zu of %zu, of size %zu, is out of order", i, items->count,
                     items->size);
    }
    assert_permuted_and_free(items);
}

static int sort_in(rouse_pool *pool, array *items) {
    return rouse_sort(pool, items->base, items->count, items->size, compare, items);
}

static size_t check(rouse_pool *pool, pattern kind, size_t count, size_t size) {
    array items;
    fill(&items, kind, count, size);
    assert_int_equal(sort_in(pool, &items), 0);
    assert_sorted_and_free(&items);
    return items.comparisons;
}

static rouse_pool *any_pool(void) {
    return pools[below(LENGTH(pools))];
}

TEST(every_small_count_is_sorted) {
    for (size_t count = 0; count <= SORT_SMALL + 8; count++)
        check(pools[0], below(2) ? RANDOM : (pattern)below(PATTERNS), count, 1 + below(40));
}

TEST(every_size_and_pattern_is_sorted) {
    static const size_t sizes[] = {1, 2, 3, 4, 7, 8, 12, 16, 17, 24, 32, 33, 47, 64, 257, 9000};
    for (size_t i = 0; i < LENGTH(sizes); i++)
        for (pattern kind = 0; kind < PATTERNS; kind++)
            check(any_pool(), kind, (sizes[i] < 1000 ? 600 : 40) + below(40000 / (sizes[i] + 20)),
                  sizes[i]);
}

TEST(large_arrays_are_sorted) {
    for (pattern kind = 0; kind < PATTERNS; kind++)
        check(pools[1 + kind % 2], kind, 10000 + below(10000), (size_t[]){4, 8, 40}[kind % 3]);
}

/* Enough bytes for a stray to be beyond the reach of a local merge, which must then give up. */
TEST(a_trend_that_does_not_hold_is_abandoned) {
    for (int i = 0; i < 3; i++)
        check(pools[i], JITTERED_WITH_STRAYS, 5000, 100);
}

TEST(order_in_the_input_saves_comparisons) {
    static const struct {
        pattern kind;
        size_t percent; /* of the count */
    } budgets[] = {{SORTED, 101},        {REVERSED, 101}, {REVERSED_WITH_TIES, 101},
                   {EQUAL, 101},         {ROTATED, 300},  {APPENDED, 300},
                   {NEARLY_SORTED, 300}, {FEW, 500},      {NEARLY_REVERSED, 300},
                   {JITTERED, 1000},     {RANDOM, 1400}};
    for (size_t i = 0; i < LENGTH(budgets); i++)
        assert_in_range(check(pools[0], budgets[i].kind, 10000, 8), 9999, 100 * budgets[i].percent);
}

#define VICTIMS 8192 /* 2 to the 13th */
#define UNDECIDED VICTIMS

/* It settles on values as late as it can, so that whichever element is the pivot comes out low. */
typedef struct adversary {
    unsigned values[VICTIMS], items[VICTIMS];
    unsigned next_value, suspect;
    size_t comparisons;
} adversary;

static int compare_adversely(const void *a, const void *b, void *arg) {
    adversary *self = arg;
    unsigned left = *(const unsigned *)a, right = *(const unsigned *)b;
    self->comparisons++;
    if (self->values[left] == UNDECIDED && self->values[right] == UNDECIDED)
        self->values[left == self->suspect ? left : right] = self->next_value++;
    if (self->values[left] == UNDECIDED || self->values[right] == UNDECIDED)
        self->suspect = self->values[left] == UNDECIDED ? left : right;
    return (int)self->values[left] - (int)self->values[right];
}

static int face_adversary(void *arg) {
    adversary *self = arg;
    sorter by = {compare_adversely, self, sizeof(unsigned), VICTIMS};
    sort_quick((slice){&by, (char *)self->items, VICTIMS});
    return 0;
}

/* Straight to the quicksort, since the search for runs would be told that all is in order. */
TEST(the_worst_case_is_n_log_n) {
    static adversary foe;
    for (unsigned i = 0; i < VICTIMS; i++) {
        foe.values[i] = UNDECIDED;
        foe.items[i] = i;
    }
    assert_int_equal(rouse_install(pools[0], face_adversary, &foe), 0);
    assert_in_range(foe.comparisons, 2 * VICTIMS * 13, 5 * VICTIMS * 13);
    for (unsigned i = 1; i < VICTIMS; i++)
        assert_true(foe.values[foe.items[i - 1]] < foe.values[foe.items[i]]);
}

static int at_random(const array *items, const void *a, const void *b, size_t call) {
    (void)items, (void)a, (void)b;
    return (int)(scramble(call) % 3) - 1;
}

static int sometimes_wrong(const array *items, const void *a, const void *b, size_t call) {
    return scramble(call) % 1000 == 0 ? at_random(items, a, b, ~call) : by_key(items, a, b, call);
}

static int never_equal(const array *items, const void *a, const void *b, size_t call) {
    return by_key(items, a, b, call) <= 0 ? -1 : 1;
}

/* These are honest for long enough to get past the search for runs. */
static int later_random(const array *items, const void *a, const void *b, size_t call) {
    return call < items->count * 5 / 4 ? by_key(items, a, b, call) : at_random(items, a, b, call);
}

static int later_less(const array *items, const void *a, const void *b, size_t call) {
    return call < items->count * 5 / 4 ? by_key(items, a, b, call) : -1;
}

static int later_greater(const array *items, const void *a, const void *b, size_t call) {
    return call < items->count * 5 / 4 ? by_key(items, a, b, call) : 1;
}

TEST(an_inconsistent_comparator_only_spoils_the_order) {
    int (*const orders[])(const array *, const void *, const void *, size_t) = {
        at_random, sometimes_wrong, never_equal, later_random, later_less, later_greater};
    static const pattern kinds[] = {RANDOM, FEW, NEARLY_SORTED, JITTERED, SAW, MIXED_RUNS};
    for (size_t i = 0; i < LENGTH(orders); i++)
        for (size_t k = 0; k < LENGTH(kinds); k++) {
            array items;
            fill(&items, kinds[k], 2 + below(5000), (size_t[]){3, 8, 16, 40}[below(4)]);
            items.order = orders[i];
            assert_int_equal(sort_in(any_pool(), &items), 0);
            assert_in_range(items.comparisons, 1, 5 * items.count * 13);
            assert_permuted_and_free(&items);
        }
}

static atomic_uint workers_seen;

/* Part of the way into the first partition, it holds its worker until the other has joined in. */
static int await_both_workers(const array *items, const void *a, const void *b, size_t call) {
    workers_seen |= 1U << rouse_worker_index();
    if (call == items->count / 4)
        AWAIT(workers_seen == 3);
    return by_key(items, a, b, call);
}

TEST(even_the_first_partition_is_shared) {
    array items;
    fill(&items, RANDOM, 10000, 8);
    items.order = await_both_workers;
    assert_int_equal(sort_in(pools[1], &items), 0);
    assert_int_equal(workers_seen, 3);
    assert_sorted_and_free(&items);
}

static _Atomic(rouse_pool *) pool_seen;

static int note_pool(const array *items, const void *a, const void *b, size_t call) {
    pool_seen = rouse_pool_current();
    return by_key(items, a, b, call);
}

static int sort_in_default_pool(void *items) {
    return sort_in(NULL, items);
}

static int sort_in_second_pool(void *items) {
    return sort_in(pools[1], items);
}

static int call_directly(rouse_pool *pool, rouse_fn fn, void *arg) {
    (void)pool;
    return fn(arg);
}

TEST(each_caller_gets_the_right_pool) {
    const struct {
        int (*call)(rouse_pool *pool, rouse_fn fn, void *arg);
        rouse_fn sort;
        rouse_pool *expected;
    } cases[] = {{call_directly, sort_in_default_pool, rouse_pool_global()},
                 {rouse_install, sort_in_default_pool, pools[0]},
                 {rouse_block_on, sort_in_default_pool, rouse_pool_global()},
                 {rouse_install, sort_in_second_pool, pools[1]},
                 {rouse_block_on, sort_in_second_pool, pools[1]}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        array items;
        fill(&items, RANDOM, 1000, 8);
        items.order = note_pool;
        assert_int_equal(cases[i].call(pools[0], cases[i].sort, &items), 0);
        assert_ptr_equal(pool_seen, cases[i].expected);
        assert_sorted_and_free(&items);
    }
}

TEST(bad_arguments_are_named) {
    char items[] = "ba";
    assert_error(rouse_sort(pools[0], items, 2, 1, NULL, NULL), ROUSE_ENOTRUN,
                 "comparator is NULL");
    assert_error(rouse_sort(pools[0], items, 2, 0, compare, NULL), ROUSE_ENOTRUN, "size is 0");
    assert_error(rouse_sort(pools[0], NULL, 2, 1, compare, NULL), ROUSE_ENOTRUN, "base is NULL");
    assert_error(rouse_sort(pools[0], items, SIZE_MAX, 1, compare, NULL), ROUSE_ENOTRUN,
                 "check count and size");
    assert_error(rouse_sort(pools[0], items, 4, SIZE_MAX / 4 + 1, compare, NULL), ROUSE_ENOTRUN,
                 "check count");
    assert_string_equal(items, "ba");
    assert_int_equal(rouse_sort(pools[0], NULL, 0, 1, compare, NULL), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_small_count_is_sorted),
        cmocka_unit_test(every_size_and_pattern_is_sorted),
        cmocka_unit_test(large_arrays_are_sorted),
        cmocka_unit_test(a_trend_that_does_not_hold_is_abandoned),
        cmocka_unit_test(order_in_the_input_saves_comparisons),
        cmocka_unit_test(the_worst_case_is_n_log_n),
        cmocka_unit_test(an_inconsistent_comparator_only_spoils_the_order),
        cmocka_unit_test(even_the_first_partition_is_shared),
        cmocka_unit_test(each_caller_gets_the_right_pool),
        cmocka_unit_test(bad_arguments_are_named),
    };
    for (size_t i = 0; i < LENGTH(pools); i++)
        pools[i] = POOL(.threads = (unsigned[]){1, 2, 5}[i], .stack_size = i == 2 ? 64 << 10 : 0);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    for (size_t i = 0; i < LENGTH(pools); i++)
        CHECK(rouse_pool_destroy(pools[i]) == 0);
    return failures;
}
