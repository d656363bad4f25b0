/* The time layer: the wheel under a clock. A tick is a millisecond, and deadlines round up. */
#ifndef ROUSE_DRIVER_TIME_H
#define ROUSE_DRIVER_TIME_H

#include "runtime/driver/driver.h"

#define TICK_NS 1000000

void time_init(driver *stack);
/* Parks no longer than until the next timer. A paused clock jumps there instead. */
void time_park(driver *stack, int64_t deadline);
/* Wakers may run user code, which may wait for work and so come back here. */
void time_dispatch(driver *stack);

#endif
