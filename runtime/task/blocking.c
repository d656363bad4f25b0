#include "runtime/task/blocking.h"

void blocking_shutdown(rouse_pool *pool) {
    (void)pool;
}
