#include "runtime/sched/job_memory.h"

#include "runtime/base/error.h"

#include <pthread.h>
#include <stdlib.h>

#define BIAS JOB_CHUNK_SIZE /* more than the jobs that a chunk can hold */

_Thread_local job_memory thread_job_memory;

static pthread_key_t exit_key;
static int exit_key_failure;

static void release(job_chunk *chunk, uint32_t count) {
    if (chunk && atomic_fetch_sub(&chunk->unfreed, count) == count)
        free(chunk);
}

static void stop_cutting(void *arg) {
    job_memory *memory = arg;
    release(memory->cutting, BIAS - memory->cut);
    memory->cutting = NULL;
    memory->left = 0;
    memory->cut = 0;
}

static void create_exit_key(void) {
    exit_key_failure = pthread_key_create(&exit_key, stop_cutting);
}

static bool stop_cutting_at_exit(job_memory *memory) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_exit_key);
    return !exit_key_failure && pthread_setspecific(exit_key, memory) == 0;
}

__attribute__((cold, noinline)) bool job_memory_refill(void) {
    job_memory *memory = &thread_job_memory;
    job_chunk *chunk =
        memory->cutting || stop_cutting_at_exit(memory) ? malloc(JOB_CHUNK_SIZE) : NULL;
    if (!chunk) {
        error_fixed(-ENOMEM, "no memory for another job; spawn fewer at once, or set max_queued");
        return false;
    }
    stop_cutting(memory);
    atomic_init(&chunk->unfreed, BIAS);
    memory->cutting = chunk;
    memory->left = JOB_CHUNK_SIZE - sizeof *chunk;
    return true;
}

__attribute__((noinline)) void job_memory_settle(void) {
    job_memory *memory = &thread_job_memory;
    release(memory->freeing, memory->freed);
    memory->freeing = NULL;
    memory->freed = 0;
}
