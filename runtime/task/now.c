/* The caller's clock, and deadlines on it. */
#include "runtime/sched/worker.h"

rouse_time rouse_now(void) {
    return this_thread.worker ? driver_read_clock(&this_thread.worker->driver) : monotonic_ns();
}

rouse_deadline rouse_at(rouse_time time) {
    return (rouse_deadline){time};
}

rouse_deadline rouse_after(rouse_time duration) {
    rouse_time time;
    return __builtin_add_overflow(rouse_now(), duration, &time) ? ROUSE_FOREVER : rouse_at(time);
}
