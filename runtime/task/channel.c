/* A ring of messages and a queue of waiters, under one lock and in one cache line. Receivers wait
 * only while the ring is empty and senders only while it is full, so never both at once. Whoever
 * ends a wait copies the waiter's message. */
#include "runtime/task/context.h"
#include "runtime/task/waiter.h"

#include <rouse/channel.h>

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

#define FIRST_SLOTS 16
#define KEPT_BYTES                                                                \
    ((size_t)1 << 20) /* an unbounded ring larger than this goes once it is empty \
                       */

struct rouse_channel {
    alignas(64) lock guard;
    uint8_t waiting; /* WAIT_SEND or WAIT_RECV, if there are waiters */
    bool closed;
    bool unbounded;
    size_t message_size;
    size_t slots;
    size_t head;
    size_t count;
    char *ring;
    list_link waiters;
};

static inline void copy_message(size_t size, void *to, const void *from) {
    if (size == sizeof(uint64_t))
        memcpy(to, from, sizeof(uint64_t));
    else if (size == sizeof(uint32_t))
        memcpy(to, from, sizeof(uint32_t));
    else if (size)
        memcpy(to, from, size);
}

static inline void ring_push(rouse_channel *channel, const void *message) {
    size_t index = channel->head + channel->count++;
    if (index >= channel->slots)
        index -= channel->slots;
    copy_message(channel->message_size, channel->ring + index * channel->message_size, message);
}

static inline void ring_pop(rouse_channel *channel, void *message) {
    copy_message(channel->message_size, message,
                 channel->ring + channel->head * channel->message_size);
    /* Starting over when empty keeps a large, lightly used ring in its first pages. */
    if (--channel->count == 0 || ++channel->head == channel->slots)
        channel->head = 0;
}

/* The ring is full or empty. Returns false, with nothing changed, if there is no memory. */
static bool ring_resize(rouse_channel *channel, size_t slots) {
    size_t size = channel->message_size;
    char *ring = reallocarray(channel->ring, slots ? slots : 1, size ? size : 1);
    if (!ring)
        return false;
    memcpy(ring + channel->count * size, ring, channel->head * size);
    channel->ring = ring;
    channel->slots = slots;
    return true;
}

int rouse_channel_create(rouse_channel **channel, size_t message_size, size_t capacity) {
    if (!channel)
        return error_fixed(-EINVAL, "rouse_channel_create needs somewhere to store the channel");
    rouse_channel *created = *channel = aligned_alloc(alignof(rouse_channel), sizeof *created);
    if (!created)
        return error_fixed(-ENOMEM, "no memory for a channel");
    *created =
        (rouse_channel){.message_size = message_size, .unbounded = capacity == ROUSE_UNBOUNDED};
    list_init(&created->waiters);
    if (ring_resize(created, created->unbounded ? FIRST_SLOTS : capacity))
        return 0;
    free(created);
    *channel = NULL;
    return error_set(-ENOMEM, "no memory for a channel of %zu-byte messages; lower its capacity",
                     message_size);
}

static int fail_closed(void) {
    return error_fixed(-EPIPE, "the channel is closed");
}

static int fail_null(void) {
    return error_fixed(-EINVAL, "the channel or the message is NULL");
}

static inline waiter *claim(rouse_channel *channel, trace_wait kind) {
    return channel->waiting == kind ? waiter_claim(&channel->waiters) : NULL;
}

/* Releases the lock. */
static inline int wait_in(rouse_channel *channel, trace_wait kind, void *message,
                          rouse_deadline deadline) {
    waiter self;
    size_t size = channel->message_size;
    bool in_pocket = kind == WAIT_RECV && size <= sizeof self.pocket;
    waiter_init(&self, kind, (uintptr_t)channel, in_pocket ? self.pocket : message);
    channel->waiting = (uint8_t)kind;
    list_append(&channel->waiters, &self.link);
    int status = waiter_wait(&self, &channel->guard, deadline);
    if (in_pocket && status == 0)
        copy_message(size, message, self.pocket);
    return unlikely(status == -EPIPE) ? fail_closed() : status;
}

static int send_message(rouse_channel *channel, const void *message, rouse_deadline deadline) {
    if (unlikely(!channel || (!message && channel->message_size)))
        return fail_null();
    lock_acquire(&channel->guard);
    waiter *receiver = claim(channel, WAIT_RECV);
    if (receiver) {
        copy_message(channel->message_size, receiver->data, message);
        lock_release(&channel->guard);
        latch_set(&receiver->latch);
        return 0;
    }
    int status = 0;
    if (unlikely(channel->closed))
        status = fail_closed();
    else if (channel->count == channel->slots && !channel->unbounded)
        return wait_in(channel, WAIT_SEND, (void *)message, deadline);
    else if (channel->count < channel->slots || ring_resize(channel, channel->slots * 2))
        ring_push(channel, message);
    else
        status = error_fixed(-ENOMEM, "no memory for another message; give the channel a capacity");
    lock_release(&channel->guard);
    return status;
}

static int receive_message(rouse_channel *channel, void *message, rouse_deadline deadline) {
    if (unlikely(!channel || (!message && channel->message_size)))
        return fail_null();
    lock_acquire(&channel->guard);
    waiter *sender = claim(channel, WAIT_SEND);
    if (channel->count) {
        ring_pop(channel, message);
        if (sender)
            ring_push(channel, sender->data);
        else if (unlikely(channel->unbounded && !channel->count &&
                          channel->slots * channel->message_size > KEPT_BYTES))
            ring_resize(channel, FIRST_SLOTS);
    } else if (sender) {
        copy_message(channel->message_size, message, sender->data);
    } else if (likely(!channel->closed)) {
        return wait_in(channel, WAIT_RECV, message, deadline);
    } else {
        lock_release(&channel->guard);
        return fail_closed();
    }
    lock_release(&channel->guard);
    if (sender)
        latch_set(&sender->latch);
    return 0;
}

int rouse_channel_send(rouse_channel *channel, const void *message, rouse_deadline deadline) {
    int status = task_checkpoint();
    return status != 0 ? status : send_message(channel, message, deadline_from_user(deadline));
}

int rouse_channel_recv(rouse_channel *channel, void *message, rouse_deadline deadline) {
    int status = task_checkpoint();
    return status != 0 ? status : receive_message(channel, message, deadline_from_user(deadline));
}

int rouse_channel_try_send(rouse_channel *channel, const void *message) {
    return send_message(channel, message, DEADLINE_TRY);
}

int rouse_channel_try_recv(rouse_channel *channel, void *message) {
    return receive_message(channel, message, DEADLINE_TRY);
}

void rouse_channel_close(rouse_channel *channel) {
    if (!channel)
        return;
    wake_list woken = {0};
    lock_acquire(&channel->guard);
    channel->closed = true;
    wake_list_claim_all(&woken, &channel->waiters, -EPIPE);
    lock_release(&channel->guard);
    wake_list_wake(&woken);
}

void rouse_channel_destroy(rouse_channel *channel) {
    if (!channel)
        return;
    free(channel->ring);
    free(channel);
}
