/* Queues of fixed-size messages, among any number and mix of tasks, jobs and plain threads.
 *
 *     rouse_channel_create(&requests, sizeof(struct request), 64);
 *     ...
 *     while (rouse_channel_recv(requests, &request, ROUSE_FOREVER) == 0)
 *         handle(&request);
 *
 * Messages are copied. Each reaches one receiver, in order, and waiters are served in order. A call
 * that fails has neither sent nor taken a message. */
#ifndef ROUSE_CHANNEL_H
#define ROUSE_CHANNEL_H

#include <rouse/base.h>

#define ROUSE_UNBOUNDED SIZE_MAX

typedef struct rouse_channel rouse_channel;

/* `capacity` is in messages. With 0, each send waits for its receiver. */
ROUSE_API int rouse_channel_create(rouse_channel **channel, size_t message_size, size_t capacity);

/* 0, -ETIMEDOUT, -ECANCELED, or -EPIPE once closed. An unbounded send can give -ENOMEM. */
ROUSE_API int rouse_channel_send(rouse_channel *channel, const void *message,
                                 rouse_deadline deadline);
ROUSE_API int rouse_channel_recv(rouse_channel *channel, void *message, rouse_deadline deadline);

/* These give -EAGAIN instead of waiting, and work in a cancelled task too. */
ROUSE_API int rouse_channel_try_send(rouse_channel *channel, const void *message);
ROUSE_API int rouse_channel_try_recv(rouse_channel *channel, void *message);

/* Senders get -EPIPE at once. Receivers drain the channel, then get -EPIPE. */
ROUSE_API void rouse_channel_close(rouse_channel *channel);
/* Nobody may be waiting on it. NULL is ignored. */
ROUSE_API void rouse_channel_destroy(rouse_channel *channel);

#endif
