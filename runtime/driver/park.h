/* The bottom of the stack: where a worker sleeps, in epoll or on a futex. */
#ifndef ROUSE_DRIVER_PARK_H
#define ROUSE_DRIVER_PARK_H

#include "runtime/driver/driver.h"

/* Sleeps until an unpark, an event or the monotonic `deadline`, and says which. */
trace_ended park_until(driver *stack, int64_t deadline);

#endif
