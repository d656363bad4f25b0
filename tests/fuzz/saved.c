/* Saved captures. The checksum is mended first, as docs/command.md defines it, or no changed input
 * would get past it. Captures of LTTng traces are also derived again from their events. */
#include "trace/read/saved.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

static void mend_checksum(uint64_t *words, size_t count) {
    uint64_t sum = 0;
    for (size_t i = 0; i + 1 < count; i++)
        sum = ((sum << 29 | sum >> 35) ^ words[i]) * UINT64_C(0x9e3779b97f4a7c15);
    if (count)
        words[count - 1] = sum;
}

/* What the reader of traces would hand to capture_derive. */
static capture *events_of(const capture *cap) {
    capture *bare = capture_create();
    bare->process = cap->process;
    CAP_EACH(pool, cap->pools)
        *CAPTURE_ADD(bare, pools, 1) = (cap_pool){.id = pool->id, .threads = pool->threads};
    CAP_EACH(gap, cap->gaps)
        *CAPTURE_ADD(bare, gaps, 1) = *gap;
    CAP_EACH(thread, cap->threads) {
        *CAPTURE_ADD(bare, threads, 1) = (cap_thread){.serial = thread->serial,
                                                      .first_event = bare->events.count,
                                                      .event_count = thread->event_count,
                                                      .tid = thread->tid,
                                                      .pool = thread->pool,
                                                      .worker = thread->worker};
        for (uint64_t i = 0; i < thread->event_count; i++)
            *CAPTURE_ADD(bare, events, 1) = cap->events.items[thread->first_event + i];
    }
    return bare;
}

static void derive_again(const capture *cap) {
    read_error error;
    capture *derived = events_of(cap);
    REQUIRE(capture_derive(derived) == 0);
    if (capture_validate(derived, &error) == 0)
        present(derived);
    else
        capture_free(derived);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint64_t *copy = malloc(size + 1);
    memcpy(copy, data, size);
    mend_checksum(copy, size / 8);
    FILE *file = fmemopen(copy, size, "r");
    capture *cap;
    read_error error = {""};
    if (saved_read(file, &cap, &error) == 0) {
        if (cap->process.origin == ORIGIN_LTTNG)
            derive_again(cap);
        present(cap);
    } else {
        REQUIRE(error.text[0]);
    }
    fclose(file);
    free(copy);
    return 0;
}
