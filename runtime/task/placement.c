#include "runtime/task/placement.h"

void task_announce(rouse_task *task, worker *target, rec_thread *self) {
    record_waking(self);
    job_queue_push(&target->new_tasks, &task->job);
    fence_after_swap(); /* The push before is_idle; pairs with the fence in stop_looking. */
    if (target->is_idle)
        notify_worker_latch_is_set(target, self, REASON_TASK, 0);
    else
        sleep_new_work(target->pool, self);
    record_woke(self);
}

static unsigned load_of(const worker *candidate) {
    return atomic_load_explicit(&candidate->task_count, memory_order_relaxed) + /* a hint */
           job_queue_length(&candidate->new_tasks);
}

bool task_hand_over(worker *self, rouse_task *task, unsigned own_tasks) {
    unsigned threads = self->pool->threads;
    unsigned index = (self->index + 1 + self->next_neighbour++ % (threads - 1)) % threads;
    worker *neighbour = &self->pool->workers[index];
    if (own_tasks <= load_of(neighbour) + 1)
        return false;
    /* Only once, since the neighbour may have few tasks because it is stuck. */
    task->stays = true;
    task->trace->worker = (uint16_t)index;
    task_announce(task, neighbour, self->trace);
    return true;
}
