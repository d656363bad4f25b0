/* A libuv program that keeps its own event loop, and hands its CPU work to a rouse pool.
 *
 * It counts the primes below each argument, and prints the answers as they come. Meanwhile the
 * loop is free, and a timer on it reports progress.
 *
 *     libuv 10000000 100 1000000
 */
#include "offload.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <uv.h>

#define MAX_LIMIT 1000000000
#define PROGRESS_MS 250

typedef struct question {
    const char *text;
    uint64_t primes;
} question;

static uv_timer_t progress;
static int unanswered, failed;

static bool is_prime(uint32_t number) {
    for (uint32_t divisor = 3; number % 2 == 1 && divisor * divisor <= number; divisor += 2)
        if (number % divisor == 0)
            return false;
    return number == 2 || (number > 2 && number % 2 == 1);
}

static int count_range(void *arg, size_t begin, size_t end, void *count) {
    (void)arg;
    for (size_t number = begin; number < end; number++)
        *(uint64_t *)count += is_prime((uint32_t)number);
    return 0;
}

static void add_counts(void *arg, void *left, const void *right) {
    (void)arg;
    *(uint64_t *)left += *(const uint64_t *)right;
}

/* In the pool, where a NULL pool means this one. A panic's message finds its way to the loop. */
static int count_primes(void *arg) {
    question *asked = arg;
    char *end;
    long long limit = strtoll(asked->text, &end, 10);
    if (end == asked->text || *end != '\0' || limit < 0 || limit > MAX_LIMIT)
        return rouse_panic("\"%s\" is not a number from 0 to %d", asked->text, MAX_LIMIT);
    return rouse_reduce(NULL, 0, (size_t)limit, count_range, add_counts, NULL, &asked->primes,
                        sizeof asked->primes);
}

/* On the loop, so the program's state needs no locks. */
static void print_answer(void *arg, int status, const char *error) {
    const question *asked = arg;
    if (status == 0)
        printf("%" PRIu64 " primes below %s\n", asked->primes, asked->text);
    else
        fprintf(stderr, "libuv: %s\n", error);
    failed |= status != 0;
    if (--unanswered == 0)
        uv_close((uv_handle_t *)&progress, NULL);
}

static void print_progress(uv_timer_t *timer) {
    (void)timer;
    fprintf(stderr, "still counting: %d to go\n", unanswered);
}

int main(int argc, char **argv) {
    if (argc < 2) {
        fputs("usage: libuv LIMIT...\n", stderr);
        return 2;
    }
    rouse_pool_config config = ROUSE_POOL_CONFIG_INIT;
    config.name = "compute";
    rouse_pool *pool;
    if (rouse_pool_create(&pool, &config) != 0) {
        fprintf(stderr, "libuv: %s\n", rouse_last_error());
        return 1;
    }
    question *questions = calloc((size_t)argc, sizeof *questions);
    if (!questions) {
        perror("libuv");
        return 1;
    }

    uv_loop_t *loop = uv_default_loop();
    uv_timer_init(loop, &progress);
    uv_timer_start(&progress, print_progress, PROGRESS_MS, PROGRESS_MS);
    unanswered = argc - 1;
    for (int i = 1; i < argc; i++) {
        questions[i].text = argv[i];
        offload(loop, pool, "count primes", count_primes, print_answer, &questions[i]);
    }
    uv_run(loop, UV_RUN_DEFAULT);

    free(questions);
    failed |= rouse_pool_destroy(pool) != 0;
    failed |= uv_loop_close(loop) != 0;
    return failed;
}
