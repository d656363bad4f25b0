/* Which worker a task starts on.
 *
 * A new task queues where it was spawned, and is work for anyone. Started tasks never move, so the
 * balancing comes just before the start: a worker that already has more than a neighbour hands the
 * task over. Short tasks thus wake nobody in particular, while lasting ones spread evenly. */
#ifndef ROUSE_TASK_PLACEMENT_H
#define ROUSE_TASK_PLACEMENT_H

#include "runtime/task/task.h"

void task_announce(rouse_task *task, worker *target, rec_thread *self);

static inline void task_place(rouse_task *task, worker *target, rec_thread *self) {
    if (target->pool->threads == 1 && target == this_thread.worker)
        job_list_push(&target->ready, &task->job);
    else
        task_announce(task, target, self);
}

bool task_hand_over(worker *self, rouse_task *task, unsigned own_tasks);

/* For a new task that this worker, which has `own_tasks`, has taken. If true, it is gone. */
static inline bool task_moves_on(worker *self, rouse_task *task, unsigned own_tasks) {
    return own_tasks > 1 && !task->stays && task_hand_over(self, task, own_tasks);
}

#endif
