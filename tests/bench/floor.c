/* A join that only calls both halves: the floor for any that lives in a shared library. */
#include "tests/bench/rouse/cases.h"

int call_both(rouse_fn a, void *a_arg, rouse_fn b, void *b_arg) {
    int first = a(a_arg), second = b(b_arg);
    return first != 0 ? first : second;
}
