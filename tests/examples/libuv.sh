#!/usr/bin/env bash
# libuv.sh PROGRAM: examples/libuv gets answers and failures back to a loop that stays free.
set -euo pipefail
libuv=$1
# shellcheck source=tests/support/scratch.sh
source "$(dirname "$0")/../support/scratch.sh"

for threads in 1 4; do
    ROUSE_THREADS=$threads "$libuv" 1000000 0 2 3 100 10000 | sort -k4n >out
    printf '%s primes below %s\n' 0 0 0 2 1 3 25 100 1229 10000 78498 1000000 | diff - out ||
        fail "wrong answers with $threads workers"
done

"$libuv" {1..300} >out
[[ $(sort -u out | wc -l) -eq 300 && $(wc -l <out) -eq 300 ]] || fail "not one answer each"

status=0
"$libuv" 100 lots 1000 >out 2>err || status=$?
[[ $status -eq 1 && $(wc -l <out) -eq 2 ]] || fail "a panic should fail only its own question"
grep -q '"lots" is not a number' err || fail "the panic's message was lost: $(cat err)"

# This takes many minutes, so the timer can only tick if the loop is not the one counting.
ROUSE_THREADS=1 "$libuv" 1000000000 2>ticks &
wait_until grep -q "still counting: 1 to go" ticks
