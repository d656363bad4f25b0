/* Stacks the layers, and keeps the inbox. */
#include "runtime/driver/driver.h"

#include "runtime/base/error.h"
#include "runtime/driver/io.h"
#include "runtime/driver/process.h"
#include "runtime/driver/time.h"

#include <string.h>

#define DEFAULT_NEVENTS 1024

int driver_init(driver *stack, const driver_config *config) {
    /* The wheel's slots stay untouched until they are used. */
    memset(stack, 0, offsetof(driver, timers));
    stack->config = *config;
    if (!config->nevents)
        stack->config.nevents = DEFAULT_NEVENTS;
    if (!config->nevents_busy || config->nevents_busy > stack->config.nevents)
        stack->config.nevents_busy = stack->config.nevents;
    stack->epoll_fd = stack->wake_fd = -1;
    list_init(&stack->orphans);
    config->trace->bottom = config->enable_io ? BOTTOM_EPOLL : BOTTOM_FUTEX;
    config->trace->park_deadline = INT64_MAX;
    time_init(stack);

    if (!config->enable_io && !config->enable_time)
        return 0;
    stack->remote = remote_create(stack);
    if (!stack->remote)
        return error_fixed(-ENOMEM, "no memory for a worker's drivers");
    int status = config->enable_io ? io_init(stack) : 0;
    if (status != 0)
        driver_destroy(stack);
    return status;
}

static void deliver_mail(driver *stack) {
    if (!driver_has_mail(stack))
        return;
    driver_mail *oldest = NULL;
    for (driver_mail *mail = atomic_exchange(&stack->inbox, NULL), *next; mail; mail = next) {
        next = mail->next;
        mail->next = oldest;
        oldest = mail;
    }
    for (driver_mail *next; oldest; oldest = next) {
        next = oldest->next;
        oldest->waker.wake(&oldest->waker);
    }
}

void driver_destroy(driver *stack) {
    if (!stack->remote)
        return;
    process_destroy(stack);
    /* In one step, because once disconnected, other threads free timers that are in the wheel. */
    lock_acquire(&stack->remote->guard);
    deliver_mail(stack);
    stack->remote->stack = NULL;
    lock_release(&stack->remote->guard);
    io_destroy(stack);
    remote_release(stack->remote);
    stack->remote = NULL;
}

void driver_park(driver *stack, int64_t deadline) {
    time_park(stack, deadline);
}

void driver_dispatch(driver *stack) {
    if (stack->config.enable_io)
        io_dispatch(stack);
    deliver_mail(stack);
    time_dispatch(stack);
}

void driver_poll(driver *stack) {
    if (!driver_is_serving(stack))
        return;
    if (stack->io_waiters)
        io_wait(stack, 0, stack->config.nevents_busy);
    driver_dispatch(stack);
}

void driver_post(driver *stack, driver_mail *mail) {
    mail->next = atomic_load(&stack->inbox);
    while (!atomic_compare_exchange_weak(&stack->inbox, &mail->next, mail)) {
    }
}

int driver_require_time(const driver *stack) {
    if (stack->config.enable_time)
        return 0;
    return error_fixed(-ENOTSUP, "timers are disabled in this pool; set enable_time in its "
                                 "rouse_pool_config");
}

int driver_require_io(const driver *stack) {
    if (stack->config.enable_io)
        return 0;
    return error_fixed(-ENOTSUP,
                       "I/O is disabled in this pool; set enable_io in its rouse_pool_config");
}
