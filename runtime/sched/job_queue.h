/* A FIFO of jobs that any thread may push to or take from. It never allocates. */
#ifndef ROUSE_SCHED_JOB_QUEUE_H
#define ROUSE_SCHED_JOB_QUEUE_H

#include "runtime/base/lock.h"
#include "runtime/sched/job.h"

#include <stdalign.h>

/* For one thread, or under a lock. Zero is empty. */
typedef struct job_list {
    job *head;
    job *tail;
} job_list;

static inline void job_list_push(job_list *list, job *item) {
    item->next = NULL;
    *(list->head ? &list->tail->next : &list->head) = item;
    list->tail = item;
}

static inline job *job_list_take(job_list *list) {
    job *item = list->head;
    if (item)
        list->head = item->next;
    return item;
}

typedef struct job_queue {
    lock guard;
    _Atomic uint32_t length; /* changes under the lock; without it, only a hint until a fence */
    job_list list;
} job_queue;

static inline uint32_t job_queue_length(const job_queue *queue) {
    return atomic_load_explicit(&queue->length, memory_order_relaxed);
}

static inline void job_queue_resize(job_queue *queue, int change) {
    atomic_store_explicit(&queue->length, job_queue_length(queue) + (uint32_t)change,
                          memory_order_relaxed);
}

/* Ends with an atomic swap. */
static inline void job_queue_push(job_queue *queue, job *item) {
    lock_acquire(&queue->guard);
    job_list_push(&queue->list, item);
    job_queue_resize(queue, 1);
    lock_release(&queue->guard);
}

static inline job *job_queue_take(job_queue *queue) {
    lock_acquire(&queue->guard);
    job *item = job_list_take(&queue->list);
    if (item)
        job_queue_resize(queue, -1);
    lock_release(&queue->guard);
    return item;
}

/* A FIFO that runs through a deque, which holds the ticket once for each job in the queue. */
typedef struct job_fifo {
    alignas(64) job_queue queue;
    job ticket;
} job_fifo;

#endif
