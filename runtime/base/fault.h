/* Pause points and switchable faults. They exist only in the fault build (ROUSE_FAULTS), which
 * tests and the fault examples link; in the installed library they compile to nothing. */
#ifndef ROUSE_BASE_FAULT_H
#define ROUSE_BASE_FAULT_H

#include <rouse/base.h>

/* Each comment ends with what the point's `index` is. */
typedef enum rouse_point {
    ROUSE_POINT_SLEEPY,    /* after the last search, before is_blocked: the worker */
    ROUSE_POINT_LAST_LOOK, /* after is_blocked, before the last look: the worker */
    ROUSE_POINT_PARK,      /* after the last look, before the driver parks: the worker */
    ROUSE_POINT_SYSCALL,   /* just before epoll_wait or the futex wait: the worker */
    ROUSE_POINT_NOTIFY,    /* after a push, before is_blocked is read: the target */
    ROUSE_POINT_RECOUNT,   /* after is_blocked is cleared, before the counters: the target */
    ROUSE_POINT_UNPARK,    /* after the counters, before the unpark: the target */
    ROUSE_POINT_LATCH_SET, /* just after a latch is set: 0 */
    ROUSE_POINT_STEAL,     /* after a thief read a job, before its claim: the thief */
    ROUSE_POINT_FORCE,     /* after a thief read bottom, before it moves the split: the thief */
    ROUSE_POINT_PUBLISH,   /* after jobs are public, before the counters are read: 0 */
    ROUSE_POINT_STOP_SEARCHING, /* before a searcher leaves the counters: the worker */
    ROUSE_POINTS
} rouse_point;

typedef enum rouse_fault {
    ROUSE_FAULT_LAST_LOOK, /* the last look skips the broadcast queue */
    ROUSE_FAULT_NOTIFY,    /* a push is followed by no notify */
    ROUSE_FAULT_UNPARK,    /* is_blocked is cleared, but the unpark is swallowed */
    ROUSE_FAULT_TASK_WAKE, /* another thread's wake of a task is dropped */
    ROUSE_FAULTS_COUNT
} rouse_fault;

#ifdef ROUSE_FAULTS

#define ROUSE_FAULT_OFF (-1)
#define ROUSE_FAULT_ALL (-2)

/* The hook runs on whichever thread reaches a point, and may hold it there. NULL removes it. */
ROUSE_API void rouse_fault_set_hook(void (*hook)(rouse_point point, unsigned index));
/* Switches a fault on for the worker with this index in every pool, for all of them, or off. */
ROUSE_API void rouse_fault_set(rouse_fault fault, int worker);

void pause_point(rouse_point point, unsigned index);
bool fault_is_on(rouse_fault fault, unsigned worker);

#else

#define pause_point(point, index) ((void)(index))
#define fault_is_on(fault, worker) false

#endif

#endif
