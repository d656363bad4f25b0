#!/usr/bin/env bash
# examples/batch.c gathers every worker's totals, on pools of any size.
# shellcheck source=tests/support/sandbox.sh
source "$(dirname "$0")/../support/sandbox.sh"
TSAN_OPTIONS+=:atexit_sleep_ms=0 # or every run ends with a second's pause
batch=$ROUSE_BUILD_DIR/examples/batch

worked_out_by_awk() {
    awk -v limit="$1" 'BEGIN {
        longest = -1
        for (start = 1; start <= limit; start++) {
            steps = 0
            for (n = start; n != 1; steps++) n = n % 2 ? 3 * n + 1 : n / 2
            total += steps
            if (steps > longest) { longest = steps; from = start }
        }
        printf "%d numbers took %d steps; the longest chain is %d steps, from %d\n",
            limit, total, longest, from
    }'
}

# 18 and 19 tie for the longest chain.
test_totals_are_the_same_with_any_number_of_workers() {
    for limit in 1 19 10000; do
        expected=$(worked_out_by_awk "$limit")
        for threads in 1 3 8; do
            ROUSE_THREADS=$threads expect 0 "$batch" "$limit"
            [[ $(tail -1 out) == "$expected" ]] || fail "expected: $expected"
            [[ $(awk '/^worker/ { n++; sum += $3 } END { print n, sum }' out) == "$threads $limit" ]] ||
                fail "the workers' totals do not add up"
        done
    done
}

test_the_known_record_below_100000() {
    expect 0 "$batch" 100000
    has out "the longest chain is 350 steps, from 77031"
}

test_a_bad_limit_is_refused() {
    for bad in 0 -5 ten 12x "" 1000000001; do
        expect 2 "$batch" "$bad"
        has err "usage:"
    done
}

run_tests "$@"
