/* Looking at this very process, as the embedded server does. */
#ifndef ROUSE_TESTS_EXAMINE_H
#define ROUSE_TESTS_EXAMINE_H

#include "tests/support/harness.h"
#include "trace/diagnose/diagnose.h"
#include "trace/read/source.h"

static inline capture *capture_self(source_request request) {
    source *self;
    capture *cap;
    read_error error;
    CHECK(source_open_self(&self, &error) == 0);
    CHECK(source_capture(self, &request, &cap, &error) == 0);
    source_close(self);
    return cap;
}

/* The latest examination. The process keeps its history, so each test has a function of its own. */
static diagnosis examined;

static inline void examine(void) {
    capture *cap = capture_self((source_request){.parts = PARTS_DIAGNOSIS});
    diagnosis_free(&examined);
    CHECK(diagnose(cap, NULL, &examined) == 0);
    capture_free(cap);
}

/* In the latest examination. A function of 0 matches any. */
static inline const finding *finding_of(finding_kind kind, bool open, uintptr_t function) {
    CAP_EACH(found, examined.findings)
        if (found->kind == kind && found->open == open &&
            (!function || found->function == function))
            return found;
    return NULL;
}

/* Examines until such a finding appears, with this cause. */
static inline const finding *await_finding(finding_kind kind, bool open, finding_cause cause,
                                           uintptr_t function) {
    const finding *found;
    AWAIT((examine(), found = finding_of(kind, open, function)) && found->cause == cause);
    return found;
}

/* Examines for several thresholds' time. */
static inline void assert_never(finding_kind kind) {
    for (int round = 0; round < 3; round++) {
        rouse_sleep(ROUSE_MS(12));
        examine();
        const finding *found = finding_of(kind, true, 0);
        if (found)
            fail_msg("%s", found->summary);
    }
}

#endif
