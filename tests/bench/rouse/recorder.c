/* What the recorder costs in time and memory. */
#include "tests/bench/rouse/cases.h"

const bench_case recorder_cases[] = {
    {NULL, NULL},
};
