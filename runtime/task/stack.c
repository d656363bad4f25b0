#include "runtime/task/stack.h"

#include "runtime/base/error.h"
#include "runtime/base/threads.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* Linux 6.13's guard regions, which unlike mprotect use up no mappings. */
#ifndef MADV_GUARD_INSTALL
#define MADV_GUARD_INSTALL 102
#endif

#define UNKNOWN_ADVICE 0x7fff

#define MIN_SLAB 32
#define MAX_SLAB 4096
#define MAX_PROTECTED_SLAB 256
#define RESERVE_BATCH 32
#define CACHED_STACKS 128
#define TRIM_BATCH 32
#define WARM_STACKS 4096

typedef struct stack_slab {
    struct stack_slab *next;
    char *space;
    size_t size;
} stack_slab;

/* A free stack's link is in its highest word, whose page it has already touched. */
static char **link_of(const stack_arena *arena, char *stack) {
    return (char **)(stack + arena->size) - 1;
}

static void push(const stack_arena *arena, char **list, char *stack) {
    *link_of(arena, stack) = *list;
    *list = stack;
}

static char *pop(const stack_arena *arena, char **list) {
    char *stack = *list;
    *list = *link_of(arena, stack);
    return stack;
}

/* An odd number of pages, or the tops of all stacks would compete for a few sets of the TLB. */
static size_t stride_of(const stack_arena *arena) {
    return STACK_GUARD + arena->size + (size_t)getpagesize();
}

static bool install_guard(char *stack) {
    return madvise(stack - STACK_GUARD, STACK_GUARD, MADV_GUARD_INSTALL) == 0;
}

static bool protect_guard(char *stack) {
    return mprotect(stack - STACK_GUARD, STACK_GUARD, PROT_NONE) == 0;
}

/* An emulator may accept any advice and do nothing. */
static bool advice_is_heeded(char *space) {
    return madvise(space, STACK_GUARD, UNKNOWN_ADVICE) != 0;
}

/* Returns how many of the slab's stacks can be promised. mprotect can run out, so it cannot wait.
 */
static size_t add_stacks(stack_arena *arena, char *space, size_t count) {
    size_t stride = stride_of(arena), usable = 0;
    bool lazy = advice_is_heeded(space) && install_guard(space + STACK_GUARD);
    if (lazy)
        usable = count;
    while (usable < count && usable < MAX_PROTECTED_SLAB &&
           protect_guard(space + usable * stride + STACK_GUARD))
        usable++;
    for (size_t i = usable; i-- > 0;)
        arena->cold[arena->cold_count++] = space + i * stride + STACK_GUARD + lazy;
    arena->capacity += usable;
    if (usable < count)
        munmap(space + usable * stride, (count - usable) * stride);
    return usable;
}

static bool add_slab(stack_arena *arena, size_t count) {
    size_t stride = stride_of(arena);
    char **cold = realloc(arena->cold, (arena->capacity + count) * sizeof *cold);
    if (!cold)
        return false;
    arena->cold = cold;
    stack_slab *slab = malloc(sizeof *slab);
    char *space = slab ? stack_space_map(count * stride) : NULL;
    size_t usable = space ? add_stacks(arena, space, count) : 0;
    if (!usable) {
        free(slab);
        return false;
    }
    *slab = (stack_slab){.next = arena->slabs, .space = space, .size = usable * stride};
    arena->slabs = slab;
    return true;
}

/* Returns how many of the wanted reservations it made. */
static unsigned reserve(stack_arena *arena, unsigned wanted) {
    int saved = errno;
    lock_acquire(&arena->guard);
    size_t count = arena->capacity < MIN_SLAB ? MIN_SLAB : arena->capacity;
    for (count = count < MAX_SLAB ? count : MAX_SLAB; count; count /= 2)
        if (arena->reserved < arena->capacity || add_slab(arena, count))
            break;
    if (wanted > arena->capacity - arena->reserved)
        wanted = (unsigned)(arena->capacity - arena->reserved);
    arena->reserved += wanted;
    lock_release(&arena->guard);
    errno = saved;
    return wanted;
}

int stack_reserve(stack_arena *arena, stack_cache *cache) {
    if (cache && !cache->spare_reservations)
        cache->spare_reservations = reserve(arena, RESERVE_BATCH);
    if (cache && cache->spare_reservations) {
        cache->spare_reservations--;
        return 0;
    }
    if (!cache && reserve(arena, 1))
        return 0;
    return error_fixed(-ENOMEM, "no room for another task's guarded stack; raise the sysctl "
                                "vm.max_map_count (before Linux 6.13 each task takes two "
                                "mappings) or `ulimit -v`, or lower task_stack_size");
}

char *stack_take(stack_arena *arena, stack_cache *cache) {
    if (likely(cache->count)) {
        cache->count--;
        cache->spare_reservations++;
        return pop(arena, &cache->stacks);
    }
    lock_acquire(&arena->guard);
    char *stack = arena->warm_count ? pop(arena, &arena->warm) : arena->cold[--arena->cold_count];
    if (arena->warm_count)
        arena->warm_count--;
    lock_release(&arena->guard);
    if ((uintptr_t)stack & 1) {
        stack--;
        /* The first fails without memory for a page table, or after mlockall; the second, out of
         * mappings. The task was promised its stack, so all that is left is to wait. */
        while (!install_guard(stack) && !protect_guard(stack))
            usleep(1000);
    }
    return stack;
}

static void return_to_arena(stack_arena *arena, char *stack) {
    lock_acquire(&arena->guard);
    push(arena, &arena->warm, stack);
    arena->warm_count++;
    arena->reserved--;
    lock_release(&arena->guard);
}

/* While a stack is in neither list, a reservation keeps it from being promised. */
static bool cool_one(stack_arena *arena) {
    lock_acquire(&arena->guard);
    bool found = arena->warm_count > WARM_STACKS && arena->reserved < arena->capacity;
    if (found) {
        char *stack = pop(arena, &arena->warm);
        arena->warm_count--;
        arena->reserved++;
        lock_release(&arena->guard);
        madvise(stack, arena->size, MADV_DONTNEED);
        lock_acquire(&arena->guard);
        arena->cold[arena->cold_count++] = stack;
        arena->reserved--;
    }
    lock_release(&arena->guard);
    return found;
}

bool stack_trim(stack_arena *arena) {
    unsigned cooled = 0;
    while (cooled < TRIM_BATCH && arena->warm_count > WARM_STACKS && cool_one(arena))
        cooled++;
    return cooled > 0;
}

static void trim_reservations(stack_arena *arena, stack_cache *cache) {
    if (unlikely(cache->spare_reservations > 2 * CACHED_STACKS)) {
        lock_acquire(&arena->guard);
        arena->reserved -= cache->spare_reservations - CACHED_STACKS;
        lock_release(&arena->guard);
        cache->spare_reservations = CACHED_STACKS;
    }
}

void stack_give_back(stack_arena *arena, stack_cache *cache, char *stack) {
    if (likely(cache->count < CACHED_STACKS)) {
        push(arena, &cache->stacks, stack);
        cache->count++;
    } else {
        return_to_arena(arena, stack);
    }
    trim_reservations(arena, cache);
}

void stack_end_reservation(stack_arena *arena, stack_cache *cache) {
    cache->spare_reservations++;
    trim_reservations(arena, cache);
}

void stack_arena_destroy(stack_arena *arena) {
    for (stack_slab *slab = arena->slabs, *next; slab; slab = next) {
        next = slab->next;
        munmap(slab->space, slab->size);
        free(slab);
    }
    free(arena->cold);
}
