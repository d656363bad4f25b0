#include "runtime/sched/fiber.h"

#include <stdint.h>

#ifdef FIBER_ASAN
#include <sanitizer/asan_interface.h>
#endif
#ifdef FIBER_TSAN
#include <sanitizer/tsan_interface.h>
#endif
#if __has_include(<valgrind/valgrind.h>)
#include <valgrind/valgrind.h>
#else
#define VALGRIND_STACK_REGISTER(start, end) 0
#define VALGRIND_STACK_DEREGISTER(id) (void)(id)
#endif

/* Where fiber_swap_registers keeps things, in words above the stack pointer. */
#if defined(__x86_64__)
enum {
    SAVED_MAIN = 3,
    SAVED_ARG = 4,
    SAVED_FRAME = 5,
    SAVED_RETURN = 6,
    SAVED_WORDS = 9
};
#else
enum {
    SAVED_MAIN = 0,
    SAVED_ARG = 1,
    SAVED_FRAME = 10,
    SAVED_RETURN = 11,
    SAVED_WORDS = 20
};
#endif

void fiber_entry(void);

void fiber_create(fiber *made, char *stack, size_t size, void (*main)(void *), void *arg) {
    uintptr_t *saved = (uintptr_t *)(stack + size) - SAVED_WORDS;
#ifdef FIBER_ASAN
    made->bottom = stack;
    made->size = size;
#endif
#ifdef FIBER_TSAN
    made->tsan = __tsan_create_fiber(0);
#endif
    made->valgrind_id = VALGRIND_STACK_REGISTER(stack, stack + size);
    made->stack_pointer = saved;
    saved[SAVED_MAIN] = (uintptr_t)main;
    saved[SAVED_ARG] = (uintptr_t)arg;
    saved[SAVED_FRAME] = 0;
    saved[SAVED_RETURN] = (uintptr_t)fiber_entry;
}

void fiber_destroy(fiber *ended) {
    VALGRIND_STACK_DEREGISTER(ended->valgrind_id);
#ifdef FIBER_ASAN
    /* Its last frames never returned, so they are still poisoned. */
    const char *last = ended->stack_pointer;
    ASAN_UNPOISON_MEMORY_REGION(last, (size_t)((const char *)ended->bottom + ended->size - last));
#endif
#ifdef FIBER_TSAN
    __tsan_destroy_fiber(ended->tsan);
#endif
}

#if defined(FIBER_ASAN)

static void leave(fiber *from, fiber *to, void **fake_stack) {
    to->came_from = from;
    __sanitizer_start_switch_fiber(fake_stack, to->bottom, to->size);
    fiber_swap_registers(&from->stack_pointer, to->stack_pointer);
}

static void arrive(const fiber *self, void *fake_stack) {
    __sanitizer_finish_switch_fiber(fake_stack, &self->came_from->bottom, &self->came_from->size);
}

void fiber_switch(fiber *from, fiber *to) {
    leave(from, to, &from->fake_stack);
    arrive(from, from->fake_stack);
}

void fiber_started(fiber *self) {
    arrive(self, NULL);
}

void fiber_exit(fiber *from, fiber *to) {
    leave(from, to, NULL);
}

#elif defined(FIBER_TSAN)

void fiber_switch(fiber *from, fiber *to) {
    void *stack_pointer = to->stack_pointer;
    from->tsan = __tsan_get_current_fiber();
    __tsan_switch_to_fiber(to->tsan, 0);
    fiber_swap_registers(&from->stack_pointer, stack_pointer);
}

void fiber_started(fiber *self) {
    (void)self;
}

void fiber_exit(fiber *from, fiber *to) {
    fiber_switch(from, to);
}

#endif
