/* A pool's task stacks: guarded, recycled, and promised at the spawn though taken at the start.
 *
 * The arena never has fewer stacks than reservations. Each task holds one reservation from spawn to
 * end, and so does each stack in a worker's cache. */
#ifndef ROUSE_TASK_STACK_H
#define ROUSE_TASK_STACK_H

#include "runtime/base/lock.h"

#include <stddef.h>

typedef struct stack_arena {
    lock guard;
    size_t size; /* of each stack */
    size_t capacity;
    size_t reserved;
    struct stack_slab *slabs;
    char *warm;                /* a list of stacks that still have their pages */
    _Atomic size_t warm_count; /* changes under the lock */
    char **cold; /* those without; the lowest bit is set if the guard is yet to be installed */
    size_t cold_count;
} stack_arena;

/* One worker's. */
typedef struct stack_cache {
    char *stacks;
    unsigned count;
    unsigned spare_reservations;
} stack_cache;

void stack_arena_destroy(stack_arena *arena);

/* `cache` is NULL outside the pool's workers. Fails with a message that names the limit. */
int stack_reserve(stack_arena *arena, stack_cache *cache);

/* Returns the lowest address of a reserved stack. */
char *stack_take(stack_arena *arena, stack_cache *cache);
/* Ends the reservation too. */
void stack_give_back(stack_arena *arena, stack_cache *cache, char *stack);
/* For a task whose stack has gone to another task, which has a reservation of its own. */
void stack_end_reservation(stack_arena *arena, stack_cache *cache);

/* For a worker with nothing to do: gives back the pages of a few surplus stacks. Returns whether it
 * did, and so took some time and may have more. */
bool stack_trim(stack_arena *arena);

#endif
