#include "runtime/driver/signal.h"

#include "runtime/base/error.h"
#include "runtime/base/lock.h"

#include <pthread.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define SIGNALS 64

/* The handler walks the list without the lock, so whoever unlinks waits for `handling` to be 0. */
static struct {
    lock guard;
    subscription *_Atomic first;
    _Atomic unsigned handling;
    unsigned generation;   /* of forks */
    sigset_t forkers_mask; /* from before a fork that is under way */
    unsigned listeners[SIGNALS + 1];
    struct sigaction earlier[SIGNALS + 1];
} layer;

static uint64_t bit_of(int number) {
    return UINT64_C(1) << (number - 1);
}

static void handle(int number) {
    int saved_errno = errno;
    atomic_fetch_add(&layer.handling, 1);
    for (subscription *each = atomic_load(&layer.first); each; each = atomic_load(&each->next)) {
        if (each->wanted & bit_of(number)) {
            atomic_fetch_or(&each->pending, bit_of(number));
            (void)!write(each->fd, &(uint64_t){1}, sizeof(uint64_t));
        }
    }
    atomic_fetch_sub(&layer.handling, 1);
    errno = saved_errno;
}

static void restore(int number) {
    struct sigaction current;
    /* A handler that the host has installed since then stays. */
    if (sigaction(number, NULL, &current) == 0 && current.sa_handler == handle)
        sigaction(number, &layer.earlier[number], NULL);
}

/* A signal can reach the child before after_fork_in_child has run, so it is kept pending. */
static void before_fork(void) {
    lock_acquire(&layer.guard);
    sigset_t handled;
    sigemptyset(&handled);
    for (int number = 1; number <= SIGNALS; number++) {
        if (layer.listeners[number])
            sigaddset(&handled, number);
    }
    pthread_sigmask(SIG_BLOCK, &handled, &layer.forkers_mask);
}

static void after_fork(void) {
    sigset_t mask = layer.forkers_mask;
    lock_release(&layer.guard);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

/* Otherwise the child would swallow its own SIGTERM, with nobody listening. */
static void after_fork_in_child(void) {
    for (int number = 1; number <= SIGNALS; number++) {
        if (layer.listeners[number])
            restore(number);
        layer.listeners[number] = 0;
    }
    atomic_store(&layer.first, NULL);
    atomic_store(&layer.handling, 0);
    layer.generation++;
    after_fork();
}

static void watch_forks(void) {
    pthread_atfork(before_fork, after_fork, after_fork_in_child);
}

static int check_catchable(int number) {
    /* The C library keeps a few for itself, and refuses even to report on them. */
    if (number < 1 || number > SIGNALS || sigaction(number, NULL, &(struct sigaction){0}) != 0)
        return error_set(-EINVAL, "%d is not a signal that a program can use", number);
    if (number == SIGKILL || number == SIGSTOP)
        return error_fixed(-EINVAL, "SIGKILL and SIGSTOP cannot be caught");
    if (number == SIGSEGV || number == SIGBUS || number == SIGFPE || number == SIGILL ||
        number == SIGTRAP || number == SIGSYS)
        return error_set(-EINVAL, "signal %d reports a fault, which cannot wait; use sigaction",
                         number);
    return 0;
}

int signal_subscribe(subscription *self, const int *numbers, size_t count) {
    *self = (subscription){.fd = -1};
    for (size_t i = 0; i < count; i++) {
        int status = check_catchable(numbers[i]);
        if (status != 0)
            return status;
        self->wanted |= bit_of(numbers[i]);
    }
    if ((self->fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) < 0)
        return error_system(-errno, "cannot listen for signals (see ulimit -n)");
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);

    struct sigaction ours = {.sa_handler = handle, .sa_flags = SA_RESTART | SA_ONSTACK};
    lock_acquire(&layer.guard);
    self->generation = layer.generation;
    atomic_store(&self->next, atomic_load(&layer.first));
    atomic_store(&layer.first, self);
    for (int number = 1; number <= SIGNALS; number++) {
        if (self->wanted & bit_of(number) && layer.listeners[number]++ == 0)
            sigaction(number, &ours, &layer.earlier[number]);
    }
    lock_release(&layer.guard);
    return 0;
}

void signal_unsubscribe(subscription *self) {
    lock_acquire(&layer.guard);
    if (self->generation == layer.generation) {
        for (int number = 1; number <= SIGNALS; number++) {
            if (self->wanted & bit_of(number) && --layer.listeners[number] == 0)
                restore(number);
        }
        subscription *_Atomic *link = &layer.first;
        while (atomic_load(link) != self)
            link = &atomic_load(link)->next;
        atomic_store(link, atomic_load(&self->next));
    }
    lock_release(&layer.guard);
    while (atomic_load(&layer.handling))
        usleep(1); /* not a yield, which would not let in a handler of lower priority */
    close(self->fd);
}

/* In turns, so that a flood of one signal does not hide the others. */
static int take_pending(subscription *self) {
    for (uint64_t pending; (pending = atomic_load(&self->pending));) {
        uint64_t later = pending & ~UINT64_C(0) << atomic_load(&self->last_taken) % SIGNALS;
        int number = __builtin_ctzll(later ? later : pending) + 1;
        if (atomic_fetch_and(&self->pending, ~bit_of(number)) & bit_of(number)) {
            atomic_store(&self->last_taken, number);
            return number;
        }
    }
    return -EAGAIN;
}

int signal_take(subscription *self) {
    if (self->generation != layer.generation)
        return error_fixed(-ECHILD,
                           "the signal listener was inherited across fork; create another");
    eventfd_read(self->fd, &(eventfd_t){0});
    int number = take_pending(self);
    /* That read may have taken the wake that another waiter needs for what is left. */
    if (number > 0 && atomic_load(&self->pending))
        eventfd_write(self->fd, 1);
    return number;
}
