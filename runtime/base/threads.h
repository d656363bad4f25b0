/* Threads and stacks of our own, in somebody else's process. */
#ifndef ROUSE_BASE_THREADS_H
#define ROUSE_BASE_THREADS_H

#include <pthread.h>
#include <stddef.h>

/* Below every stack. Wider than a page, so that a large frame cannot step over it. */
#define STACK_GUARD ((size_t)64 * 1024)

/* Rounds up to a multiple of any page size. */
static inline size_t stack_round(size_t size) {
    return (size + STACK_GUARD - 1) / STACK_GUARD * STACK_GUARD;
}

/* Address space for stacks; NULL with errno set if there is none. */
char *stack_space_map(size_t size);

/* Returns the lowest address of a guarded stack, or NULL with errno set. */
char *stack_map(size_t size);
void stack_unmap(char *stack, size_t size);

/* pthread_create with every asynchronous signal blocked in the new thread. `attributes` may be
 * NULL. Returns 0, or a negative errno with a message. */
int thread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*main)(void *),
                  void *arg);

#endif
