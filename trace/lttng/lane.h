/* The `lane` field of every tracepoint: what its pid and tid leave open.
 *
 * A pid may be reused, or be the same in two containers, so each process draws an instance. One
 * thread may act as the worker of several current-thread pools, so the worker is named too. They
 * share a field because reading a trace costs by the field. */
#ifndef ROUSE_TRACE_LTTNG_LANE_H
#define ROUSE_TRACE_LTTNG_LANE_H

#include <stdint.h>

static inline uint64_t lane_pack(uint16_t instance, uint32_t pool, uint16_t worker) {
    return (uint64_t)instance << 48 | (uint64_t)pool << 16 | worker;
}

static inline uint16_t lane_instance(uint64_t lane) {
    return (uint16_t)(lane >> 48);
}

static inline uint32_t lane_pool(uint64_t lane) {
    return (uint32_t)(lane >> 16);
}

static inline uint16_t lane_worker(uint64_t lane) {
    return (uint16_t)lane;
}

#endif
