#include "commands.h"

#include "settings.h"
#include "store.h"

#include <stdio.h>
#include <stdlib.h>

#define LARGEST_PRIME_SEARCH 20000000
#define FULL "-OOM the cache is full; raise max-keys"

_Thread_local statistics worker_statistics;

static void ping(const request *asked, buffer *out) {
    if (asked->count == 1)
        reply_line(out, "+PONG");
    else
        reply_string(out, asked->words[1]);
}

static void get(const request *asked, buffer *out) {
    if (store_get(asked->words[1], out)) {
        worker_statistics.hits++;
    } else {
        worker_statistics.misses++;
        reply_line(out, "$-1");
    }
}

static void set(const request *asked, buffer *out) {
    int status = store_set(asked->words[1], asked->words[2], current_settings->max_keys);
    reply_line(out, status == 0 ? "+OK" : FULL);
}

static void increment(const request *asked, buffer *out) {
    long long value;
    int status = store_increment(asked->words[1], current_settings->max_keys, &value);
    if (status == 0)
        reply_number(out, ':', value);
    else
        reply_line(out, status == -ENOMEM ? FULL : "-ERR the value is no integer, or too large");
}

static void delete_keys(const request *asked, buffer *out) {
    long long deleted = 0;
    for (size_t i = 1; i < asked->count; i++)
        deleted += store_delete(asked->words[i]);
    reply_number(out, ':', deleted);
}

static void count_keys(const request *asked, buffer *out) {
    (void)asked;
    reply_number(out, ':', store_count());
}

/* The clients ask for these as they connect. No parameter is set, and no command has help. */
static void describe_config(const request *asked, buffer *out) {
    if (!text_is(asked->words[1], "get")) {
        reply_line(out, "-ERR to change a setting, edit the file and send SIGHUP");
        return;
    }
    reply_number(out, '*', 2);
    reply_string(out, asked->words[2]);
    reply_string(out, (text){"", 0});
}

static void describe_commands(const request *asked, buffer *out) {
    (void)asked;
    reply_number(out, '*', 0);
}

static int copy_statistics(void *each, unsigned index, unsigned threads) {
    (void)threads;
    worker_statistics.generation = current_settings->generation;
    ((statistics *)each)[index] = worker_statistics;
    return 0;
}

static void print_statistics(FILE *report, const statistics *each, unsigned threads) {
    statistics total = {0};
    for (unsigned i = 0; i < threads; i++) {
        fprintf(report, "worker%u:connections=%lld,commands=%lld,settings=%u\r\n", i,
                each[i].connections, each[i].commands, each[i].generation);
        total.commands += each[i].commands;
        total.hits += each[i].hits;
        total.misses += each[i].misses;
    }
    fprintf(report, "total_commands_processed:%lld\r\n", total.commands);
    fprintf(report, "keyspace_hits:%lld\r\nkeyspace_misses:%lld\r\n", total.hits, total.misses);
}

static void info(const request *asked, buffer *out) {
    (void)asked;
    rouse_pool *pool = rouse_pool_current();
    statistics *each = calloc(rouse_pool_threads(pool), sizeof *each);
    char *bytes = NULL;
    size_t size = 0;
    FILE *report = NULL;
    if (each && rouse_broadcast(pool, copy_statistics, each, NULL) == 0 &&
        (report = open_memstream(&bytes, &size)))
        print_statistics(report, each, rouse_pool_threads(pool));
    if (report && fclose(report) == 0)
        reply_string(out, (text){bytes, size});
    else
        reply_line(out, "-ERR cannot gather the statistics");
    free(bytes);
    free(each);
}

static int count_primes_in(void *arg, size_t begin, size_t end, void *count) {
    (void)arg;
    for (unsigned number = (unsigned)begin; number < end; number++) {
        unsigned divisor = 2;
        while (divisor * divisor <= number && number % divisor != 0)
            divisor++;
        *(long long *)count += number >= 2 && divisor * divisor > number;
    }
    return 0;
}

static void add_counts(void *arg, void *left, const void *right) {
    (void)arg;
    *(long long *)left += *(const long long *)right;
}

/* In a task, a NULL pool is the global compute pool. This worker serves other clients meanwhile. */
static void count_primes(const request *asked, buffer *out) {
    long long limit, count = 0;
    if (!text_to_number(asked->words[1], &limit) || limit < 0 || limit > LARGEST_PRIME_SEARCH)
        reply_line(out, "-ERR PRIMES counts the primes below a number from 0 to 20000000");
    else if (rouse_reduce(NULL, 0, (size_t)limit, count_primes_in, add_counts, NULL, &count,
                          sizeof count) != 0)
        reply_line(out, "-ERR the compute pool is not available");
    else
        reply_number(out, ':', count);
}

static const struct {
    const char *name;
    size_t fewest_words;
    size_t most_words;
    void (*run)(const request *asked, buffer *out);
} commands[] = {
    {"get", 2, 2, get},
    {"set", 3, 3, set},
    {"incr", 2, 2, increment},
    {"del", 2, MOST_WORDS, delete_keys},
    {"ping", 1, 2, ping},
    {"echo", 2, 2, ping},
    {"dbsize", 1, 1, count_keys},
    {"info", 1, 2, info},
    {"primes", 2, 2, count_primes},
    {"config", 3, 4, describe_config},
    {"command", 1, MOST_WORDS, describe_commands},
};

bool command_run(const request *asked, buffer *out) {
    if (asked->count == 0)
        return true;
    worker_statistics.commands++;
    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++) {
        if (!text_is(asked->words[0], commands[i].name))
            continue;
        if (asked->count < commands[i].fewest_words || asked->count > commands[i].most_words)
            reply_line(out, "-ERR wrong number of arguments");
        else
            commands[i].run(asked, out);
        return true;
    }
    bool quits = text_is(asked->words[0], "quit");
    reply_line(out, quits ? "+OK"
                          : "-ERR unknown command; try GET, SET, INCR, DEL, PING, ECHO, DBSIZE, "
                            "INFO, PRIMES or QUIT");
    return !quits;
}
