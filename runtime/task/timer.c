/* Callback timers.
 *
 * What a timer should do is kept under its lock, so a cancel is decided at once on any thread. Only
 * the timer's worker touches the wheel: other threads mail it, and until it has read the mail, the
 * entry in the wheel counts for nothing. A remote is entered before a timer is locked. */
#include "runtime/sched/pool.h"

#include <rouse/time.h>

#include <stdlib.h>

struct rouse_timer {
    timer_entry entry;
    lock guard;
    bool armed;
    bool mailed;
    bool destroyed;
    bool running; /* a callback that waits for work is not entered again */
    int64_t deadline;
    worker *owner; /* valid on that worker, or inside the remote */
    void (*fn)(void *arg);
    void *arg;
    driver_remote *remote;
    driver_mail mail;
    latch *destroyer;
};

static bool is_on_owner(const rouse_timer *timer) {
    return this_thread.worker && this_thread.worker->driver.remote == timer->remote;
}

static void free_timer(rouse_timer *timer) {
    remote_release(timer->remote);
    free(timer);
}

/* On the owner. Brings the wheel up to date, unlocks, and frees a timer that is over. */
static void settle(rouse_timer *timer) {
    driver *stack = &timer->owner->driver;
    driver_timer_stop(stack, &timer->entry);
    if (timer->armed && !timer->running)
        driver_timer_start(stack, &timer->entry, timer->deadline);
    bool over = timer->destroyed && !timer->mailed && !timer->running;
    lock_release(&timer->guard);
    if (over)
        free_timer(timer);
}

static void read_mail(waker *mail) {
    rouse_timer *timer = container_of(mail, rouse_timer, mail.waker);
    lock_acquire(&timer->guard);
    timer->mailed = false;
    settle(timer);
}

static void run_callback(job *item, worker *self, trace_source source) {
    rouse_timer *timer = item->arg;
    job_begin(self, JOB_TIMER, source, ADDRESS(timer->fn), ADDRESS(timer), 0);
    timer->fn(timer->arg);
    job_end(self);
}

static void fire(waker *due) {
    rouse_timer *timer = container_of(due, rouse_timer, entry.waker);
    worker *self = timer->owner;
    /* Counted as work before `closing` is read, so a shutdown either stops it or waits for it. */
    pool_accept(self->pool);
    lock_acquire(&timer->guard);
    if (timer->armed && !timer->mailed && !self->pool->closing) {
        timer->armed = false;
        timer->running = true;
        lock_release(&timer->guard);
        sleep_work_found(self);
        worker_run(self, &(job){.run = run_callback, .kind = JOB_TIMER, .arg = timer},
                   SOURCE_INLINE);
        worker_return_credit(self);
        lock_acquire(&timer->guard);
        timer->running = false;
        latch *destroyer = timer->destroyer;
        settle(timer);
        if (destroyer)
            latch_set(destroyer);
    } else {
        lock_release(&timer->guard);
    }
    count_one(&self->finished);
}

static int create_in(rouse_pool *pool, rouse_timer **timer, void (*fn)(void *arg), void *arg) {
    worker *owner = pool_worker(pool);
    if (!owner)
        owner = &pool->workers[pool->next_worker++ % pool->threads];
    int status = driver_require_time(&owner->driver);
    if (status != 0)
        return status;
    if (!(*timer = malloc(sizeof **timer)))
        return error_fixed(-ENOMEM, "no memory for a timer");
    **timer = (rouse_timer){.entry.waker.wake = fire,
                            .owner = owner,
                            .fn = fn,
                            .arg = arg,
                            .remote = remote_retain(owner->driver.remote),
                            .mail.waker.wake = read_mail};
    return 0;
}

int rouse_timer_create(rouse_pool *pool, rouse_timer **timer, void (*fn)(void *arg), void *arg) {
    if (!timer || !fn)
        return error_fixed(-EINVAL, "a timer needs somewhere to be stored, and a function");
    *timer = NULL;
    if (!pool && !(pool = rouse_pool_current()))
        return error_fixed(-EINVAL, "a plain thread has no pool of its own; name the timer's pool");
    int status = pool_enter(pool);
    if (status != 0)
        return status;
    status = create_in(pool, timer, fn, arg);
    pool_leave(pool);
    return status;
}

typedef struct change {
    bool arms;
    bool destroys;
    int64_t deadline;
    latch *destroyer; /* to be set after a running callback */
    rouse_timer_state found;
} change;

/* Takes the lock. */
static inline void note_change(rouse_timer *timer, change *wanted) {
    lock_acquire(&timer->guard);
    wanted->found = timer->running ? ROUSE_TIMER_RUNNING
                    : timer->armed ? ROUSE_TIMER_PENDING
                                   : ROUSE_TIMER_IDLE;
    /* A callback that is being awaited by a destroy may still try to reset its timer. */
    timer->destroyed |= wanted->destroys;
    timer->armed = wanted->arms && !timer->destroyed;
    timer->deadline = wanted->deadline;
    if (wanted->destroyer && timer->running)
        timer->destroyer = wanted->destroyer;
}

/* Returns false if the pool is gone. A destroyed timer may be freed as soon as this unlocks it. */
__attribute__((noinline)) static bool mail_change(rouse_timer *timer, change *wanted) {
    driver_remote *remote = timer->remote;
    worker *owner = timer->owner;
    if (!remote_enter(remote))
        return false;
    note_change(timer, wanted);
    bool posts = !timer->mailed;
    timer->mailed = true;
    lock_release(&timer->guard);
    if (posts) {
        rec_thread *self = record_self();
        record_clock(self);
        record_waking(self);
        driver_post(&owner->driver, &timer->mail);
        notify_worker_latch_is_set(owner, self, REASON_TIMER, 0);
        record_woke(self);
    }
    remote_leave(remote);
    return true;
}

static inline bool apply(rouse_timer *timer, change *wanted) {
    if (unlikely(!is_on_owner(timer)))
        return mail_change(timer, wanted);
    note_change(timer, wanted);
    settle(timer);
    return true;
}

int rouse_timer_reset(rouse_timer *timer, rouse_deadline deadline) {
    if (!timer)
        return error_fixed(-EINVAL, "the timer is NULL");
    if (apply(timer, &(change){.arms = true, .deadline = deadline.at}))
        return 0;
    return error_fixed(-ESHUTDOWN, "the timer's pool is destroyed, or was inherited across fork");
}

rouse_timer_state rouse_timer_cancel(rouse_timer *timer) {
    change cancel = {.found = ROUSE_TIMER_IDLE};
    if (timer)
        apply(timer, &cancel);
    return cancel.found;
}

void rouse_timer_destroy(rouse_timer *timer) {
    if (!timer)
        return;
    /* For a job on the owner, a running callback is further down this very stack. */
    bool waits = !this_thread.job_worker || !is_on_owner(timer);
    latch callback_over;
    latch_init(&callback_over, WAIT_TIMER, ADDRESS(timer));
    change destroy = {.destroys = true, .destroyer = waits ? &callback_over : NULL};
    if (!apply(timer, &destroy))
        free_timer(timer);
    else if (waits && destroy.found == ROUSE_TIMER_RUNNING)
        latch_await(&callback_over);
}
