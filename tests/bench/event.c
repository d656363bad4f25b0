/* One event, written as the runtime writes it. This links the runtime's own objects, since every
 * public call does more than that. */
#include "tests/bench/harness/bench.h"
#include "trace/record/emit.h"

__attribute__((noinline)) static void step(rec_thread *self, bool timed, uint64_t value) {
    if (timed)
        record_clock(self);
    TRACE(self, mark, 0, 0, value);
}

static void event(void) {
    rec_thread *self = record_self();
    bool timed = bench_option("clock", 1);
    uint64_t first = self->head;
    BENCH_LOOP(1) {
        step(self, timed, left_);
    }
    bench_require(self->head - first == bench_operations(), "some events were not written");
}

int main(int argc, char **argv) {
    return bench_main(argc, argv, (const bench_case[]){{"event", event}, {NULL, NULL}});
}
