#!/usr/bin/env bash
# examples/libuv gets answers and failures back to a loop that stays free.
# shellcheck source=tests/support/sandbox.sh
source "$(dirname "$0")/../support/sandbox.sh"
TSAN_OPTIONS+=:atexit_sleep_ms=0 # or every run ends with a second's pause
stage "$ROUSE_BUILD_DIR/examples/libuv"

test_the_answers_are_right() {
    for threads in 1 4; do
        ROUSE_THREADS=$threads expect 0 "$bin/libuv" 100000 0 2 3 100 10000
        printf '%s primes below %s\n' 0 0 0 2 1 3 25 100 1229 10000 9592 100000 >expected
        sort -k4n out | diff expected - || fail "wrong answers with $threads workers"
    done
}

test_each_question_is_answered_once() {
    expect 0 "$bin/libuv" {1..300}
    cut -d' ' -f4 out | sort -n | diff <(seq 300) - || fail "not one answer each"
}

test_a_panic_fails_only_its_own_question() {
    expect 1 "$bin/libuv" 100 lots 1000
    has err '"lots" is not a number'
    has out "25 primes below 100"
    has out "168 primes below 1000"
}

# The count takes many minutes, so the timer can only tick if the loop is not the one counting.
test_the_loop_goes_on_while_the_pool_works() {
    ROUSE_THREADS=1 start slow "$bin/libuv" 1000000000
    await grep -q "still counting: 1 to go" slow.err
}

run_tests "$@"
