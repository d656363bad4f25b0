/* Memory for spawned jobs. Each thread cuts jobs from a chunk of its own, and whoever frees a
 * chunk's last job frees the chunk. Runs of frees in one chunk share one atomic instruction. */
#ifndef ROUSE_SCHED_JOB_MEMORY_H
#define ROUSE_SCHED_JOB_MEMORY_H

#include "runtime/base/lock.h"
#include "runtime/sched/job.h"

#include <stdalign.h>

#define JOB_CHUNK_SIZE 8192
#define JOB_ALIGN alignof(max_align_t)

typedef struct job_chunk {
    alignas(JOB_ALIGN) _Atomic uint32_t unfreed; /* plus a bias while jobs are still cut from it */
} job_chunk;

typedef struct job_memory {
    job_chunk *cutting;
    uint32_t left; /* bytes */
    uint32_t cut;  /* jobs */
    job_chunk *freeing;
    uint32_t freed; /* jobs of `freeing` that its count does not know of yet */
} job_memory;

extern __attribute__((visibility("hidden"),
                      tls_model("initial-exec"))) _Thread_local job_memory thread_job_memory;

bool job_memory_refill(void);
/* Settles the frees that this thread has put off. */
void job_memory_settle(void);

/* Sets only `offset`. Returns NULL, with a message, if there is no memory. */
static inline void *job_allocate(size_t size) {
    job_memory *memory = &thread_job_memory;
    size = (size + JOB_ALIGN - 1) & ~(JOB_ALIGN - 1);
    if (unlikely(memory->left < size) && !job_memory_refill())
        return NULL;
    uint16_t offset = (uint16_t)(JOB_CHUNK_SIZE - memory->left);
    job *made = (job *)((char *)memory->cutting + offset);
    memory->left -= (uint32_t)size;
    memory->cut++;
    made->offset = offset;
    return made;
}

/* For workers, which settle before they sleep and when they leave. */
static inline void job_free(job *used) {
    job_memory *memory = &thread_job_memory;
    job_chunk *chunk = (job_chunk *)((char *)used - used->offset);
    if (unlikely(chunk != memory->freeing)) {
        job_memory_settle();
        memory->freeing = chunk;
    }
    memory->freed++;
}

#endif
