#!/bin/bash
# Plays every scenario with a drawn culprit and delays, and scores what `rouse doctor` makes of the
# live process, of a saved file and of an LTTng trace.
#
#   ROUSE_BUILD_DIR=$PWD/build/default SEEDS=20 tests/diagnose/scenarios.sh
#
# Nothing may ever be wrong or missed. A loaded machine can truly keep a worker off the CPU, or blur
# the evidence, so 95% must be right only when SEEDS is given. FIRST_SEED moves the range, and ONLY
# names the scenarios to play.
# shellcheck source=tests/support/sandbox.sh
source "$(dirname "${BASH_SOURCE[0]}")/../support/sandbox.sh"
stage "$ROUSE_BUILD_DIR/examples/scenario"

# Judges the latest finding of the expected kind, preferring those that name the expected function.
# shellcheck disable=SC2016
verdict='
  (.findings | map(select(.kind == $kind))) as $all
  | (($all | map(select(.function == $function)) | max_by(.from)) // ($all | max_by(.from))) as $it
  | if any(.findings[]; .kind != $kind and (.kind == "deadlock" or .kind == "lost_wakeup")) then "wrong"
    elif $it == null then "missed"
    elif $kind == "stopped" then "right"
    elif $it.worker != ($worker | tonumber) or $it.function != $function then "wrong"
    elif $it.cause == $cause then "right"
    elif $it.cause == "unknown" then "unknown"
    elif $it.cause == "no_cpu" then "no_cpu"
    else "wrong" end'

# score SOURCE_LABEL NAME DOCTOR_ARGUMENT...
score() {
    local kind cause worker function result
    read -r _ kind cause worker function < <(grep '^Expect:' "$2.log")
    rouse doctor "${@:3}" --json >findings.json || (($? == 1)) || fail "doctor failed on $2"
    result=$(jq -r --arg kind "$kind" --arg cause "$cause" --arg worker "$worker" \
        --arg function "$function" "$verdict" findings.json)
    echo "$2 $1 $result" >>results
    if [[ $result != right ]]; then
        echo "  $2, seed $seed, $1: $result"
        jq -r '.findings[] | "    " + .summary, "      " + .evidence[]' findings.json
    fi
}

has_played() { grep -q '^Played' "$1.out" || grep -q '^State:.T' "/proc/$pid/status"; }

play() {
    start "$1" "$bin/scenario" "$1" --seed "$seed" --workers $((3 + seed % 4)) --once --no-web
    await has_played "$1"
    mv "$1.out" "$1.log"
    score live "$1" "$pid"
    rouse save "$pid" -o saved.rouse >/dev/null 2>&1
    score saved "$1" saved.rouse
    pids[$1]=$pid
    kill -KILL "$pid"
    wait "$pid" 2>/dev/null || true
    unset 'started[-1]'
}

# No event shows that a process is stopped, nor whether a job that never ends computes or sleeps.
is_traceable() { [[ $1 != stopped && $1 != pthread-deadlock ]]; }

play_all() {
    local name names
    local -A pids
    mapfile -t names < <("$bin/scenario" --help | sed '1,/^Scenarios/d' | awk '{print $1}')
    [[ -z ${ONLY:-} ]] || read -ra names <<<"$ONLY"
    if ((tracing)); then
        lttng create all --output "$work/trace"
        lttng enable-channel -u --subbuf-size 1M --num-subbuf 8 all
        lttng enable-event -u -c all 'rouse:*' --exclude rouse:find_work
        lttng start
    fi
    for name in "${names[@]}"; do play "$name"; done
    ((tracing)) || return 0
    lttng destroy all
    for name in "${names[@]}"; do
        if is_traceable "$name"; then score trace "$name" trace --pid "${pids[$name]}"; fi
    done
    rm -r trace
}

print_table() {
    awk '{ if (!seen[$1]++) names[++count] = $1; cell[$1, $2, $3]++; cell["all", $2, $3]++ }
         END { names[++count] = "all"; split("live saved trace", sources)
               printf "%-26s %-14s %-14s %s\n", "right/unknown/no_cpu/wrong", "live", "saved", "trace"
               for (i = 1; i <= count; i++) {
                   printf "%-26s", names[i]
                   for (j = 1; j <= 3; j++) {
                       at = names[i] SUBSEP sources[j]
                       printf " %-14s", (cell[at, "right"] + 0) "/" (cell[at, "unknown"] + 0) "/" \
                           (cell[at, "no_cpu"] + 0) "/" (cell[at, "wrong"] + cell[at, "missed"])
                   }
                   print ""
               } }' results
}

test_every_scenario_is_diagnosed() {
    local first=${FIRST_SEED:-1} least=${SEEDS:+95} seed tracing=0
    if [[ -d $bin/lib/rouse ]]; then
        tracing=1
        start_daemon
    fi
    for ((seed = first; seed < first + ${SEEDS:-1}; seed++)); do play_all; done
    print_table
    ! grep -E ' (wrong|missed)$' results || fail "a diagnosis was wrong or missing"
    (($(grep -c ' right$' results) * 100 >= $(wc -l <results) * ${least:-50})) ||
        fail "too few were right"
}

run_tests "$@"
