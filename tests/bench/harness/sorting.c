/* Inputs to sort. Each is new, or the branch predictor would learn a small one by heart. */
#include "tests/bench/harness/bench.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define WORD_SIZE 24

static uint64_t random_key(void) {
    static uint64_t state = 1;
    state = state * UINT64_C(6364136223846793005) + 1;
    return state >> 32;
}

static uint64_t ascending(size_t index, size_t count) {
    (void)count;
    return index;
}

static uint64_t descending(size_t index, size_t count) {
    return count - index;
}

static uint64_t shuffled(size_t index, size_t count) {
    (void)index, (void)count;
    return random_key();
}

static uint64_t few_distinct(size_t index, size_t count) {
    return shuffled(index, count) % 16;
}

static uint64_t nearly_sorted(size_t index, size_t count) {
    return random_key() % 100 == 0 ? random_key() % count : index;
}

static uint64_t appended(size_t index, size_t count) {
    return index < count - count / 20 ? index : random_key() % count;
}

static uint64_t organ_pipe(size_t index, size_t count) {
    return index < count / 2 ? index : count - index;
}

static uint64_t sawtooth(size_t index, size_t count) {
    return index % (count / 10 + 1);
}

static uint64_t skewed(size_t index, size_t count) {
    return count / (shuffled(index, count) % count + 1);
}

static uint64_t jittered(size_t index, size_t count) {
    return index + shuffled(index, count) % 50;
}

static uint64_t batches(size_t index, size_t count) {
    return index % 1000 * 1000 + shuffled(index, count) % 1000;
}

static uint64_t nearly_reversed(size_t index, size_t count) {
    return count - nearly_sorted(index, count);
}

typedef uint64_t (*pattern_fn)(size_t index, size_t count);

static pattern_fn chosen_pattern(void) {
    static const struct {
        const char *name;
        pattern_fn key;
    } patterns[] = {{"random", shuffled},         {"strings", shuffled}, {"sorted", ascending},
                    {"reversed", descending},     {"few", few_distinct}, {"nearly", nearly_sorted},
                    {"appended", appended},       {"pipe", organ_pipe},  {"saw", sawtooth},
                    {"skewed", skewed},           {"jitter", jittered},  {"batches", batches},
                    {"backward", nearly_reversed}};
    for (size_t i = 0; i < sizeof patterns / sizeof *patterns; i++)
        if (strcmp(patterns[i].name, bench_text_option("input", "random")) == 0)
            return patterns[i].key;
    bench_fail("no such input");
}

static bool sorting_strings(void) {
    return strcmp(bench_text_option("input", ""), "strings") == 0;
}

/* An element starts with its key, and the rest is payload. */
static int compare_keys(const void *a, const void *b, void *arg) {
    (void)arg;
    uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;
    return (left > right) - (left < right);
}

static int compare_strings(const void *a, const void *b, void *arg) {
    (void)arg;
    return strcmp(*(char *const *)a, *(char *const *)b);
}

bench_compare_fn bench_comparator(void) {
    return sorting_strings() ? compare_strings : compare_keys;
}

size_t bench_width(void) {
    size_t width = bench_option("width", 8);
    bench_require(width > 0 && width % sizeof(uint32_t) == 0, "width must be a multiple of 4");
    return sorting_strings() ? sizeof(char *) : width;
}

static struct {
    uint32_t *items;
    char *words;
    size_t count, stride; /* the stride is in 32-bit parts */
    uint64_t fingerprint;
} input;

/* The same for any order of the elements, but not if one is torn or lost. */
static uint64_t fingerprint(void) {
    uint64_t sum = 0;
    for (size_t i = 0; i < input.count; i++) {
        uint64_t hash = 0;
        for (size_t part = 0; part < input.stride; part++)
            hash = (hash + input.items[i * input.stride + part]) * UINT64_C(0x9e3779b97f4a7c15);
        sum += hash ^ hash >> 32;
    }
    return sum;
}

static void fill(void) {
    pattern_fn pattern = chosen_pattern();
    for (size_t i = 0; i < input.count; i++) {
        uint32_t *item = &input.items[i * input.stride];
        uint64_t key = pattern(i, input.count);
        if (input.words) {
            char *word = &input.words[i * WORD_SIZE];
            snprintf(word, WORD_SIZE, "user:%" PRIu64, key);
            memcpy(item, &word, sizeof word);
        } else {
            for (size_t part = 0; part < input.stride; part++)
                item[part] = (uint32_t)(part == 0 ? key : i + part);
        }
    }
    input.fingerprint = fingerprint();
}

static void check(void) {
    bench_compare_fn compare = bench_comparator();
    for (size_t i = 1; i < input.count; i++) {
        const uint32_t *item = &input.items[i * input.stride];
        bench_require(compare(item - input.stride, item, NULL) <= 0, "the result is not sorted");
    }
    bench_require(fingerprint() == input.fingerprint, "the result is not a permutation");
}

void *bench_next_unsorted(void) {
    static uint64_t left;
    if (left == 0)
        left = bench_next_batch(1);
    bench_pause();
    if (input.items) {
        check();
    } else {
        input.count = bench_size();
        input.stride = bench_width() / sizeof(uint32_t);
        input.items = bench_allocate(input.count, bench_width());
        input.words = sorting_strings() ? bench_allocate(input.count, WORD_SIZE) : NULL;
    }
    if (left == 0)
        return NULL;
    left--;
    fill();
    bench_resume();
    return input.items;
}
