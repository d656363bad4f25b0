/* Stops for a debugger inside a task that has been suspended and resumed. */
#include <rouse/rouse.h>

#include <signal.h>

__attribute__((noinline)) static int inner_step(void) {
    return rouse_task_yield() + raise(SIGTRAP) + 1;
}

__attribute__((noinline)) static int outer_step(void) {
    return inner_step() + 1;
}

static int whole_task(void *arg) {
    (void)arg;
    return outer_step() - 2;
}

int main(void) {
    return rouse_block_on(rouse_pool_global(), whole_task, NULL);
}
