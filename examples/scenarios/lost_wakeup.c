/* Each of these drops one step of a wake, with a switch that only the fault build has. The first is
 * the race of rayon 1.6.0: the notify comes just before the worker publishes is_blocked, so it does
 * nothing, and the worker's last look leaves out its broadcast queue. */
#include "stage.h"

#include "runtime/base/fault.h"

#include <stdatomic.h>

static _Atomic rouse_point watched = ROUSE_POINTS;
static rouse_point wanted;
static sem_t resume;
static rouse_notify *mail;

static void at_point(rouse_point point, unsigned index) {
    if (point != watched || index != stage.culprit)
        return;
    watched = ROUSE_POINTS;
    arrive();
    if (point == ROUSE_POINT_SLEEPY)
        await(&resume);
}

static int last_job(void *unused) {
    (void)unused;
    watched = wanted;
    return 0;
}

/* Returns when the culprit, with nothing left to do, has reached this point on its way to sleep. */
static void bring_culprit_to(rouse_point point, void (*launch)(rouse_fn fn), rouse_fn fn) {
    sem_init(&resume, 0, 0);
    wanted = point;
    rouse_fault_set_hook(at_point);
    run_on_culprit(launch, fn);
}

static void broadcast_with(rouse_fault fault) {
    rouse_fault_set(fault, (int)stage.culprit);
    must(rouse_spawn_broadcast(stage.pool, reload_config, NULL, NULL));
    rouse_mark("reload requested", 0);
    sem_post(&resume);
    rouse_sleep(stage.hold);
}

static void miss_in_last_look(void) {
    bring_culprit_to(ROUSE_POINT_SLEEPY, as_job, last_job);
    broadcast_with(ROUSE_FAULT_LAST_LOOK);
}

static void drop_notify(void) {
    bring_culprit_to(ROUSE_POINT_SYSCALL, as_job, last_job);
    broadcast_with(ROUSE_FAULT_NOTIFY);
}

static void drop_unpark(void) {
    bring_culprit_to(ROUSE_POINT_SYSCALL, as_job, last_job);
    broadcast_with(ROUSE_FAULT_UNPARK);
}

static int await_mail(void *unused) {
    last_job(unused);
    return rouse_notify_wait(mail, ROUSE_FOREVER);
}

static void drop_task_wake(void) {
    must(rouse_notify_create(&mail));
    bring_culprit_to(ROUSE_POINT_SYSCALL, as_task, await_mail);
    rouse_fault_set(ROUSE_FAULT_TASK_WAKE, (int)stage.culprit);
    rouse_notify_one(mail);
    rouse_mark("mail sent", 0);
    rouse_sleep(stage.hold);
}

#define LOST(name, about, function, play) \
    { name, about, "lost_wakeup", "lost_wakeup", function, play, true }

const scenario lost_wakeup =
    LOST("lost-wakeup", "a worker's last look before it sleeps misses its share", "reload_config",
         miss_in_last_look);
const scenario lost_notify =
    LOST("lost-notify", "a share is pushed, and no notify follows", "reload_config", drop_notify);
const scenario lost_unpark =
    LOST("lost-unpark", "a notify finds the worker blocked, and no unpark follows", "reload_config",
         drop_unpark);
const scenario lost_task_wake =
    LOST("lost-task-wake", "a task's wake never reaches its worker", "await_mail", drop_task_wake);
