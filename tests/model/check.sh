#!/usr/bin/env bash
# Searches every state of a Spin model at the sizes below, and then of each weakened variant, which
# must break the named property. A model that passes when it should not proves nothing.
#
# Usage: check.sh sleep|deque [--large]
# --large takes minutes, and fails if it needs more than 12 GiB.
set -euo pipefail
models=$(dirname "$(realpath "$0")")
model=${1:?"usage: check.sh sleep|deque [--large]"}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
cp "$models"/*.pml .

fail() {
    echo "$*" >&2
    exit 1
}

# search OPTIMISATION DEFINITION...: the verifier's report. Threads at rest are no error (-E).
search() {
    local definitions=("${@:2}")
    spin -a "${definitions[@]/#/-D}" "$model.pml" >&2 &&
        cc "$1" -w -DSAFETY -DNOFAIR -DMEMLIM=12000 -o pan pan.c &&
        ./pan -E -n -m100000 "-w$hash_bits"
}

# holds DEFINITION...
holds() {
    local report
    report=$(search -O1 "$@")
    [[ $report == *"errors: 0"* && ! $report =~ "not completed"|"depth too small" ]] ||
        fail "$*"$'\n'"$report"
    echo "holds in all $(awk '/states, stored/ { printf "%d", $1 }' <<<"$report") states: $*"
}

# breaks PROPERTY DEFINITION...
breaks() {
    local report
    report=$(search -O0 "${@:2}")
    [[ $report =~ "assertion violated"[^a-z]*$1 ]] || fail "no $1 with ${*:2}"$'\n'"$report"
    echo "finds $1: ${*:2}"
}

hash_bits=23
case "$model ${2:-}" in
"sleep ")
    holds WORKERS=2 BROADCASTS=1 JOBS=1
    holds WORKERS=2 BROADCASTS=1 LATCH=1 ROUSES=1
    holds WORKERS=2 JOBS=2 LATCH=1 ROUSES=1
    holds WORKERS=3 JOBS=2
    breaks lost_wakeup LOOK_SKIPS_BROADCASTS WORKERS=1 BROADCASTS=1 # the race of rayon 1.6.0
    breaks lost_wakeup LOOK_SKIPS_INJECTOR WORKERS=1 JOBS=1
    breaks lost_wakeup LOOK_SKIPS_LATCH WORKERS=1 LATCH=1
    breaks lost_wakeup NO_FENCE WORKERS=1 BROADCASTS=1
    breaks lost_wakeup NO_HANDOVER WORKERS=2 JOBS=2
    breaks lost_wakeup UNSIGNED_SEARCHERS WORKERS=2 JOBS=2 LATCH=1
    breaks miscounted ROUSED_STAYS_COUNTED WORKERS=1 ROUSES=1
    ;;
"deque ")
    holds WORKERS=2 PUSHES=3 POPS=0 SLEEP=1
    holds WORKERS=1 PUSHES=6 POPS=4 SLEEP=1
    holds WORKERS=2 PUSHES=4 POPS=2 SLEEP=0
    breaks taken_twice NO_MEMBARRIER WORKERS=1 PUSHES=3 POPS=1 SLEEP=0
    breaks taken_twice LAST_POP_KEEPS_TOP WORKERS=1 PUSHES=2 POPS=1 SLEEP=0
    breaks taken_twice BATCH_UNASKED WORKERS=1 PUSHES=3 POPS=1 SLEEP=0
    breaks taken_twice ASKERS_SHARE WORKERS=2 PUSHES=6 POPS=3 SLEEP=0
    breaks lost_wakeup LOOK_SKIPS_PRIVATE WORKERS=1 PUSHES=3 POPS=0 SLEEP=1
    breaks lost_wakeup PUSH_IGNORES_ASKED WORKERS=1 PUSHES=3 POPS=0 SLEEP=1
    breaks lost_wakeup NO_HANDOVER WORKERS=2 PUSHES=2 POPS=0 SLEEP=1
    ;;
"sleep --large")
    hash_bits=27
    holds WORKERS=2 BROADCASTS=1 JOBS=2 LATCH=1 ROUSES=1
    holds WORKERS=3 JOBS=3 ROUSES=1
    ;;
"deque --large")
    hash_bits=27
    holds WORKERS=2 PUSHES=3 POPS=2 SLEEP=1
    holds WORKERS=2 PUSHES=6 POPS=3 SLEEP=0
    ;;
*) fail "usage: check.sh sleep|deque [--large]" ;;
esac
