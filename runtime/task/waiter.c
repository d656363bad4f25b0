#include "runtime/task/waiter.h"

void wake_list_claim(wake_list *list, waiter *queued, int result) {
    list_remove(&queued->link);
    queued->result = result;
    queued->next_claimed = NULL;
    *(list->last ? &list->last->next_claimed : &list->first) = queued;
    list->last = queued;
}

void wake_list_claim_all(wake_list *list, list_link *queue, int result) {
    while (!list_is_empty(queue))
        wake_list_claim(list, waiter_at(queue->next), result);
}

void wake_list_wake(wake_list *list) {
    for (waiter *claimed = list->first, *next; claimed; claimed = next) {
        next = claimed->next_claimed;
        latch_set(&claimed->latch);
    }
}

int waiter_give_up(waiter *self, lock *guard, int status) {
    lock_acquire(guard);
    bool claimed = !self->link.next;
    if (!claimed)
        list_remove(&self->link);
    lock_release(guard);
    if (!claimed)
        return status;
    latch_await(&self->latch);
    return self->result;
}
