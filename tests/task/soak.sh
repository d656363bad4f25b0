#!/bin/bash
# The cache server under redis-benchmark, with wrk on its dashboard, while LTTng tracing starts and
# stops and `rouse attach` comes, goes and is killed. Every reply must be right, and memory and
# descriptors must stay flat. For half an hour:
#
#   ROUSE_BUILD_DIR=$PWD/build/default SOAK_SECONDS=1800 tests/task/soak.sh
# shellcheck source=tests/support/sandbox.sh
source "$(dirname "$0")/../support/sandbox.sh"
stage "$ROUSE_BUILD_DIR/examples/cache_server"
cp -a "$ROUSE_BUILD_DIR"/lib/librouse-web.so* "$bin/lib"

duration=${SOAK_SECONDS:-0}
[[ $duration =~ ^[0-9]+$ ]] || fail "SOAK_SECONDS must be a whole number of seconds"
requests=$((duration ? 50000 : 3000))
fewest_rounds=3
# The dashboard loads symbols at its first finding, which a short run may have after its baseline.
allowed_growth_kib=$((duration >= 300 ? 8192 : 131072))
allowed_descriptors=16
frozen_budget_kib=32768

cli() { timeout 60 redis-cli -h 127.0.0.1 -p "$port" "$@"; }
memory_kib() { awk '/^RssAnon:/ { print $2 }' "/proc/$server/status"; }
# Each new finding freezes some detail, until a fixed budget is full. All else must stay flat.
frozen_kib() {
    curl -fsS --noproxy '*' -m 60 "${dashboard/\?/metrics?}" |
        awk '$1 == "rouse_frozen_bytes" { print int($2 / 1024) }'
}
descriptors() { find "/proc/$server/fd" -mindepth 1 | wc -l; }
descriptors_are_at_most() { (($(descriptors) <= $1)); }
has_reloaded() { (($(grep -c '^reloaded' server.out) == $1)); }

answers() {
    local got
    got=$(cli "${@:2}") || fail "no answer to ${*:2}"
    [[ $got == "$1" ]] || fail "${*:2} gave \"$got\", not \"$1\""
}

# Awaits the program started last, and forgets its pid, which could be another's by the end.
# shellcheck disable=SC2031 # each test has its own `started`
finish() {
    local status=0
    wait "${started[-1]}" 2>/dev/null || status=$?
    unset 'started[-1]'
    ((status == $1)) || fail "$2 exited with $status"
}

start_load() {
    local benchmark=(timeout 120 redis-benchmark -h 127.0.0.1 -p "$port" -q -c 32 -n "$requests")
    start wrk wrk -t 1 -c 4 -d 1s --timeout 60s "${dashboard/\?/api/v1/state?}"
    start counting "${benchmark[@]}" incr counter
    start caching "${benchmark[@]}" -r 2000 -d 100 -P 4 -t set,get
}

finish_load() {
    finish 0 redis-benchmark
    finish 0 redis-benchmark
    finish 0 wrk
    has wrk.out Requests/sec
    lacks wrk.out Non-2xx
    lacks wrk.out 'Socket errors'
}

# In snapshot mode, which records every event but fills no disk.
start_tracing() {
    lttng create soak --snapshot --output="$work/trace"
    lttng enable-event -u 'rouse:*'
    lttng start
}

attach_then() {
    local signal=$1 status=$2
    start attach "$rouse" attach "$server"
    await test -s attach.out
    curl -fsS --noproxy '*' -m 60 -o findings.json "$(sed 's|?|api/v1/findings?|; q' attach.out)"
    json findings.json '[.findings[].kind] - ["lost_wakeup", "deadlock"] == [.findings[].kind]'
    kill "-$signal" "$pid"
    finish "$status" 'rouse attach'
}

run_round() {
    local round=$1
    start_load
    start_tracing
    kill -HUP "$server"
    answers OK set round "number $round"
    answers 9592 primes 100000
    if ((round % 2)); then attach_then TERM 0; else attach_then KILL 137; fi
    await has_reloaded "$round"
    [[ $(cli info | grep -c "settings=$((round + 1))") == 4 ]] || fail "a worker missed a reload"
    lttng destroy soak
    finish_load
    answers "number $round" get round
    answers $((round * requests)) get counter
}

test_the_cache_server_stays_right_and_flat() {
    start_daemon
    start server "$bin/cache_server" --listen 127.0.0.1:0 --threads 4 --dashboard 127.0.0.1:0
    server=$pid
    await grep -q '^listening on' server.out
    port=$(sed -n 's/^listening on 127.0.0.1://p' server.out)
    dashboard=$(sed -n 's/^dashboard at //p' server.out)

    # The baseline is taken once the first tenth has filled the caches.
    local round=0 began=$SECONDS base_memory='' base_descriptors memory frozen
    while ((round < fewest_rounds || SECONDS - began < duration)); do
        run_round $((round += 1))
        if [[ -z $base_memory ]] && ((SECONDS - began >= duration / 10)); then
            base_memory=$(($(memory_kib) - $(frozen_kib)))
            base_descriptors=$(descriptors)
        fi
    done
    await descriptors_are_at_most $((base_descriptors + allowed_descriptors))
    frozen=$(frozen_kib)
    memory=$(($(memory_kib) - frozen))
    ((frozen <= frozen_budget_kib)) || fail "frozen detail is over its budget"
    echo "  $round rounds and $((round * requests * 3)) requests in $((SECONDS - began)) s;" \
        "memory $base_memory to $memory KiB, and $frozen KiB frozen;" \
        "descriptors $base_descriptors to $(descriptors)"
    # Sanitizers hold on to freed memory.
    [[ -n ${ROUSE_SANITIZE:-} ]] || ((memory <= base_memory + allowed_growth_kib)) ||
        fail "memory grew"
    kill -TERM "$server"
    finish 0 cache_server
}

run_tests "$@"
