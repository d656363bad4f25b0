#include "runtime/sched/shares.h"

static bool ring_has_room(share_queue *queue) {
    if (queue->pushed - queue->seen_taken == SHARE_RING)
        queue->seen_taken = atomic_load(&queue->taken);
    return queue->pushed - queue->seen_taken < SHARE_RING;
}

void share_queue_push(share_queue *queue, const share *item, share_link *link, bool withdrawable) {
    if (likely(!withdrawable && !atomic_load(&queue->head) && ring_has_room(queue))) {
        uint64_t index = queue->pushed++;
        queue->ring[index % SHARE_RING].item = *item;
        /* The share before its number; pairs with the load in share_ring_is_ready. */
        atomic_store_explicit(&queue->ring[index % SHARE_RING].number, index + 1,
                              memory_order_release);
        return;
    }
    *link = (share_link){.item = item};
    lock_acquire(&queue->list_guard);
    if (queue->head)
        queue->tail->next = link;
    else
        queue->head = link;
    queue->tail = link;
    lock_release(&queue->list_guard);
}

bool share_queue_withdraw(share_queue *queue, const share_link *link) {
    lock_acquire(&queue->list_guard);
    share_link *previous = NULL, *found = queue->head;
    for (; found && found != link; found = found->next)
        previous = found;
    if (found && previous)
        previous->next = found->next;
    else if (found)
        queue->head = found->next;
    if (found && found == queue->tail)
        queue->tail = previous;
    lock_release(&queue->list_guard);
    return found != NULL;
}

static bool take_from_ring(share_queue *queue, share *item) {
    if (!share_ring_is_ready(queue))
        return false;
    uint64_t taken = atomic_load_explicit(&queue->taken, memory_order_relaxed); /* its own */
    *item = queue->ring[taken % SHARE_RING].item;
    /* The copy before the slot's reuse; pairs with the load in ring_has_room. */
    atomic_store_explicit(&queue->taken, taken + 1, memory_order_release);
    return true;
}

bool share_queue_take(share_queue *queue, share *item) {
    if (likely(take_from_ring(queue, item)))
        return true;
    lock_acquire(&queue->list_guard);
    share_link *link = queue->head;
    /* Whatever is in the ring now came before the list's first share. */
    bool found = take_from_ring(queue, item);
    if (!found && link) {
        *item = *link->item;
        queue->head = link->next;
        found = true;
    }
    lock_release(&queue->list_guard);
    return found;
}
