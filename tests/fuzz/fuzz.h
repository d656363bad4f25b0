/* What the libFuzzer targets share. */
#ifndef ROUSE_TESTS_FUZZ_FUZZ_H
#define ROUSE_TESTS_FUZZ_FUZZ_H

#include "trace/read/capture.h"

#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define REQUIRE(condition) \
    ((condition) ? (void)0 \
                 : (fprintf(stderr, "%s:%d: not %s\n", __FILE__, __LINE__, #condition), abort()))

/* Puts a capture that a reader accepted through everything that presents one, and frees it. */
void present(capture *cap);

#endif
