#include "runtime/base/fault.h"

#include <stdatomic.h>

#ifdef ROUSE_FAULTS

static void (*_Atomic point_hook)(rouse_point point, unsigned index);
static atomic_int victims[ROUSE_FAULTS_COUNT]; /* each less ROUSE_FAULT_OFF, so that 0 is off */

void rouse_fault_set_hook(void (*hook)(rouse_point point, unsigned index)) {
    point_hook = hook;
}

void rouse_fault_set(rouse_fault fault, int worker) {
    victims[fault] = worker - ROUSE_FAULT_OFF;
}

void pause_point(rouse_point point, unsigned index) {
    void (*hook)(rouse_point, unsigned) = point_hook;
    if (hook)
        hook(point, index);
}

bool fault_is_on(rouse_fault fault, unsigned worker) {
    int victim = victims[fault] + ROUSE_FAULT_OFF;
    return victim == ROUSE_FAULT_ALL || victim == (int)worker;
}

#endif
