#include "runtime/sched/injector.h"

#include "runtime/sched/pool.h"

void pool_inject(rouse_pool *pool, rec_thread *self, job *item, uint64_t id) {
    job_queue *queue = &pool->injector.queue;
    TRACE(self, inject, ADDRESS(item->fn), id, pool->id, item->kind);
    record_waking(self);
    item->queued_at = self->now;
    lock_acquire(&queue->guard);
    if (!queue->list.head)
        RECORD_SET(pool->trace->first_injected_at, self->now);
    if (unlikely(item->isolation))
        pool->injector.isolated++;
    RECORD_SET(pool->trace->injected, pool->trace->injected + 1);
    job_list_push(&queue->list, item);
    job_queue_resize(queue, 1);
    lock_release(&queue->guard);
    sleep_new_work(pool, self);
    record_woke(self);
}

/* Under the lock. */
static void count_taken(rouse_pool *pool, const job *item) {
    job_queue *queue = &pool->injector.queue;
    job_queue_resize(queue, -1);
    if (unlikely(item->isolation))
        pool->injector.isolated--;
    if (queue->list.head)
        RECORD_SET(pool->trace->next_injected_at, queue->list.head->queued_at);
    RECORD_SET(pool->trace->taken, pool->trace->taken + 1);
}

job *injector_take(rouse_pool *pool) {
    job_queue *queue = &pool->injector.queue;
    lock_acquire(&queue->guard);
    job *item = job_list_take(&queue->list);
    if (item)
        count_taken(pool, item);
    lock_release(&queue->guard);
    return item;
}

static job *find_isolated(rouse_pool *pool, uint32_t isolation, bool take) {
    job_queue *queue = &pool->injector.queue;
    if (!pool->injector.isolated)
        return NULL;
    lock_acquire(&queue->guard);
    job *previous = NULL, *item = queue->list.head;
    for (; item && item->isolation != isolation; item = item->next)
        previous = item;
    if (item && take) {
        *(previous ? &previous->next : &queue->list.head) = item->next;
        if (item == queue->list.tail)
            queue->list.tail = previous;
        count_taken(pool, item);
    }
    lock_release(&queue->guard);
    return item;
}

bool injector_has_isolated(rouse_pool *pool, uint32_t isolation) {
    return find_isolated(pool, isolation, false) != NULL;
}

job *injector_take_isolated(rouse_pool *pool, uint32_t isolation) {
    return find_isolated(pool, isolation, true);
}
