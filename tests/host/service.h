/* A little of everything that a service does with rouse, for tests of unkind hosts. */
#ifndef ROUSE_TESTS_HOST_SERVICE_H
#define ROUSE_TESTS_HOST_SERVICE_H

/* Makes a pool, calls `meanwhile` unless it is NULL, uses the pool and destroys it. Any failure
 * ends the process with a message. */
__attribute__((visibility("default"))) void service_run(void (*meanwhile)(void));

#endif
