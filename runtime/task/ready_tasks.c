/* What the recorder asks of a worker that has just come out of a slow job. */
#include "runtime/task/task.h"

#define MOST_COUNTED 1000

static void lower(uint64_t *since, uint64_t time) {
    if (time && time < *since)
        *since = time;
}

uint32_t record_ready_tasks(uint64_t *since) {
    worker *self = this_thread.worker;
    uint32_t count = 0;
    if (!self)
        return 0;
    for (job *item = self->ready.head; item && count < MOST_COUNTED; item = item->next, count++)
        lower(since, container_of(item, rouse_task, job)->trace->since);
    /* Only this worker takes messages out, so the list behind its head stands still. */
    for (latch *mail = self->inbox; mail && count < MOST_COUNTED; mail = mail->next) {
        if (mail == &self->shutdown_notice || mail == &mail->task->cancel_notice)
            continue;
        lower(since, RECORD_GET(mail->task->trace->over_at));
        count++;
    }
    return count;
}
