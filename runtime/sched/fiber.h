/* Switching between stacks on one thread, with the sanitizers and valgrind kept informed. */
#ifndef ROUSE_SCHED_FIBER_H
#define ROUSE_SCHED_FIBER_H

#include <stddef.h>

#if defined(__has_feature)
#define FIBER_HAS(feature) __has_feature(feature)
#else
#define FIBER_HAS(feature) 0
#endif
#if defined(__SANITIZE_ADDRESS__) || FIBER_HAS(address_sanitizer)
#define FIBER_ASAN 1
#endif
#if defined(__SANITIZE_THREAD__) || FIBER_HAS(thread_sanitizer)
#define FIBER_TSAN 1
#endif

/* A suspended stack. One that fiber_create did not make needs no setting up. */
typedef struct fiber {
    void *stack_pointer;
    unsigned valgrind_id;
#ifdef FIBER_ASAN
    struct fiber *came_from;
    const void *bottom;
    size_t size;
    void *fake_stack;
#endif
#ifdef FIBER_TSAN
    void *tsan;
#endif
} fiber;

/* The first switch to it calls main(arg), which begins with fiber_started and ends with fiber_exit.
 */
void fiber_create(fiber *made, char *stack, size_t size, void (*main)(void *), void *arg);
void fiber_destroy(fiber *ended);

/* In fiber_switch.S. */
void fiber_swap_registers(void **save_stack_pointer, void *stack_pointer);

#if defined(FIBER_ASAN) || defined(FIBER_TSAN)

void fiber_switch(fiber *from, fiber *to);
void fiber_started(fiber *self);
void fiber_exit(fiber *from, fiber *to);

#else

static inline void fiber_switch(fiber *from, fiber *to) {
    fiber_swap_registers(&from->stack_pointer, to->stack_pointer);
}

#define fiber_started(self) ((void)0)
#define fiber_exit fiber_switch

#endif

#endif
