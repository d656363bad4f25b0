#!/usr/bin/env bash
# batch.sh PROGRAM: examples/batch.c gathers every worker's totals, on pools of any size.
set -euo pipefail
batch=$1
# shellcheck source=tests/support/scratch.sh
source "$(dirname "$0")/../support/scratch.sh"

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
for limit in 1 19 10000; do
    expected=$(worked_out_by_awk $limit)
    for threads in 1 3 8; do
        ROUSE_THREADS=$threads "$batch" $limit >out
        [[ $(tail -1 out) == "$expected" ]] || fail "expected '$expected', got: $(cat out)"
        [[ $(awk '/^worker/ { n++; sum += $3 } END { print n, sum }' out) == "$threads $limit" ]] ||
            fail "the workers' totals do not add up: $(cat out)"
    done
done

[[ $("$batch") == *"the longest chain is 524 steps, from 837799" ]] || fail "the default run"

for bad in 0 -5 ten 12x "" 1000000001; do
    status=0
    "$batch" "$bad" 2>err || status=$?
    [[ $status -eq 2 && $(cat err) == usage:* ]] || fail "'$bad' was not refused"
done
