/* How many CPUs this process may use, and which. */
#ifndef ROUSE_BASE_CPUS_H
#define ROUSE_BASE_CPUS_H

/* The lower of the affinity mask's size and the cgroup quota, rounded up; at least 1. `root` is
 * put before every path in /proc and /sys, and is "" outside tests. */
unsigned cpus_available(const char *root);

/* Keeps the calling thread to the index-th CPU that it may use now, wrapping around. */
void cpus_pin(unsigned index);

/* Makes the call with cpus_pin undone, so that threads which it starts do not inherit the pin. */
int cpus_unpinned(int (*call)(void *), void *arg);

#endif
