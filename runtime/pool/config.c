#include "runtime/pool/config.h"

#include "runtime/base/cpus.h"
#include "runtime/base/error.h"
#include "runtime/base/threads.h"

#include <stdlib.h>
#include <string.h>

#define KIB ((size_t)1024)
#define MIN_STACK (16 * KIB)
#define MAX_STACK (KIB * KIB * KIB)
#define MAX_CONFIG 4096
#define MAX_EVENTS 65536
#define MAX_BLOCKING_THREADS 4096
#define SPACE " \t\r\n"

static int copy_given(const rouse_pool_config *given, rouse_pool_config *resolved) {
    *resolved = (rouse_pool_config)ROUSE_POOL_CONFIG_INIT;
    if (!given)
        return 0;
    size_t first_size = offsetof(rouse_pool_config, on_panic) + sizeof given->on_panic;
    if (given->size < first_size || given->size > MAX_CONFIG)
        return error_fixed(-EINVAL, "the config is not initialised; start from "
                                    "ROUSE_POOL_CONFIG_INIT");
    for (size_t i = sizeof *given; i < given->size; i++)
        if (((const char *)given)[i])
            return error_fixed(-ENOTSUP, "the config sets an option that this librouse does not "
                                         "have; upgrade the library");
    memcpy(resolved, given, given->size < sizeof *given ? given->size : sizeof *given);
    return 0;
}

static int default_threads(unsigned *threads) {
    const char *text = getenv("ROUSE_THREADS");
    char *end = NULL;
    long wanted = text ? strtol(text, &end, 10) : 0;
    if (text && (end[strspn(end, SPACE)] || wanted < 0 || wanted > ROUSE_MAX_THREADS))
        return error_set(-EINVAL, "ROUSE_THREADS is \"%.40s\"; set it to a number from 1 to %d",
                         text, ROUSE_MAX_THREADS);
    if (wanted == 0)
        wanted = cpus_available("");
    *threads = wanted < ROUSE_MAX_THREADS ? (unsigned)wanted : ROUSE_MAX_THREADS;
    return 0;
}

static int resolve_stack(size_t *size, size_t usual, const char *option) {
    if (*size && (*size < MIN_STACK || *size > MAX_STACK))
        return error_set(-EINVAL, "%s is %zu bytes; set it from 16 KiB to 1 GiB, or to 0", option,
                         *size);
    *size = stack_round(*size ? *size : usual);
    return 0;
}

static int check_count(unsigned count, unsigned most, const char *option) {
    if (count <= most)
        return 0;
    return error_set(-EINVAL, "%s is %u; set it from 1 to %u, or to 0 for the default", option,
                     count, most);
}

static int check_options(const rouse_pool_config *config) {
    if (config->use_current_thread && config->threads > 1)
        return error_fixed(-EINVAL, "use_current_thread means one worker; set threads to 0 or 1");
    if (config->use_current_thread && config->pin_threads)
        return error_fixed(-EINVAL, "pin_threads applies only to threads that the pool starts; "
                                    "clear it or use_current_thread");
    if (config->start_paused && !(config->use_current_thread && config->enable_time))
        return error_fixed(-EINVAL, "start_paused needs use_current_thread and enable_time; set "
                                    "both");
    return 0;
}

int config_resolve(const rouse_pool_config *given, rouse_pool_config *config) {
    int status;
    if ((status = copy_given(given, config)) || (status = check_options(config)) ||
        (status = check_count(config->threads, ROUSE_MAX_THREADS, "threads")) ||
        (status = check_count(config->nevents, MAX_EVENTS, "nevents")) ||
        (status = check_count(config->nevents_busy, MAX_EVENTS, "nevents_busy")) ||
        (status = check_count(config->max_blocking_threads, MAX_BLOCKING_THREADS,
                              "max_blocking_threads")) ||
        (status = resolve_stack(&config->stack_size, 8 * KIB * KIB, "stack_size")) ||
        (status = resolve_stack(&config->task_stack_size, 256 * KIB, "task_stack_size")))
        return status;
    if (!config->max_queued)
        config->max_queued = SIZE_MAX;
    if (!config->max_blocking_threads)
        config->max_blocking_threads = 64;
    if (config->use_current_thread)
        config->threads = 1;
    return config->threads ? 0 : default_threads(&config->threads);
}
