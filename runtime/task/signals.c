/* A subscription to the signal layer, awaited like any descriptor. */
#include "runtime/base/error.h"
#include "runtime/driver/signal.h"
#include "runtime/driver/waker.h"
#include "runtime/task/descriptor.h"
#include "trace/record/emit.h"

#include <rouse/signal.h>

#include <poll.h>
#include <stdlib.h>

struct rouse_signals {
    subscription subscription;
    rouse_io *io;
};

typedef struct reception {
    operation call;
    subscription *from;
} reception;

int rouse_signals_create(rouse_signals **signals, const int *numbers, size_t count) {
    if (!signals || !numbers || count == 0)
        return error_fixed(-EINVAL, "a listener needs somewhere to be stored, and a signal");
    *signals = NULL;
    int status = descriptor_require_io();
    if (status != 0)
        return status;
    rouse_signals *created = malloc(sizeof *created);
    if (!created)
        return error_fixed(-ENOMEM, "no memory for a signal listener");
    if ((status = signal_subscribe(&created->subscription, numbers, count)) != 0) {
        free(created);
        return status;
    }
    status = descriptor_wrap(&created->io, created->subscription.fd, DESCRIPTOR_BORROWED);
    if (status == 0)
        *signals = created;
    else
        rouse_signals_destroy(created);
    return status;
}

static ssize_t attempt_reception(operation *call, rouse_io *io) {
    (void)io;
    int number = signal_take(container_of(call, reception, call)->from);
    if (number > 0) {
        rec_thread *self = record_self();
        record_clock(self);
        TRACE(self, signal_received, (uint64_t)number);
    }
    return number;
}

int rouse_signals_wait(rouse_signals *signals, rouse_deadline deadline) {
    if (!signals)
        return error_fixed(-EINVAL, "the signal listener is NULL");
    reception self = {
        .call = {.attempt = attempt_reception, .interest = POLLIN, .wait = WAIT_SIGNAL},
        .from = &signals->subscription};
    return (int)descriptor_perform(signals->io, &self.call, deadline);
}

void rouse_signals_destroy(rouse_signals *signals) {
    if (!signals)
        return;
    rouse_close(signals->io);
    signal_unsubscribe(&signals->subscription);
    free(signals);
}
