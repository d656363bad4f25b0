#!/usr/bin/env bash
# Whatever LTTng does or lacks, the service runs as usual.
# shellcheck source=tests/lttng/tracing.sh
source "$(dirname "$0")/tracing.sh"

# In a forked child, LeakSanitizer would warn into whatever has become standard error.
export ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0

has_provider() { grep -q librouse-lttng "/proc/$patient/maps"; }

runs_as_usual() {
    tell broadcast 100
    tell fork 0
    ((answer == 0)) || fail "a child that only exits ended with $answer"
    tell fork 1
    ((answer == 0)) || fail "a child with a pool ended with $answer"
    expect 0 rouse state "$patient"
    discharge
    ! grep . patient*.err || fail "the service printed something"
}

test_with_no_daemon() {
    admit
    has_provider || fail "the provider was not loaded"
    runs_as_usual
}

test_with_no_provider() {
    cp -a "$bin/lib" .
    rm -r lib/rouse
    admit env LD_LIBRARY_PATH="$work/lib" "$bin/patient"
    runs_as_usual
}

test_with_a_provider_that_does_not_load() {
    cp -a "$bin/lib" .
    echo 'not a library' >lib/rouse/librouse-lttng.so
    admit env LD_LIBRARY_PATH="$work/lib" "$bin/patient"
    runs_as_usual
}

test_switched_off() {
    local word
    for word in 0 Off; do
        admit env ROUSE_LTTNG="$word" "$bin/patient"
        ! has_provider || fail "the provider was loaded in spite of $word"
        runs_as_usual
    done
}

test_a_child_neither_traces_as_its_parent_nor_loses_its_files() {
    start_daemon
    admit
    trace parent
    tell churn 200
    tell fork 1
    ((answer == 0)) || fail "the child ended with $answer"
    tell daemonize
    ((answer == 0)) || fail "the daemonized child ended with $answer"
    tell join
    tell mark 42
    finish parent
    has parent.txt "value = 42"
    lacks parent.txt offspring
    [[ $(grep -o 'pid = [0-9]*' parent.txt | sort -u) == "pid = $patient" ]] || fail "another pid"
    [[ $(cat own-* | uniq -c | tr -s ' ') == " 64 mine" ]] || fail "the child's files suffered"
}

test_with_lttngs_fork_wrapper_a_child_traces_as_itself() {
    [[ -z ${ROUSE_SANITIZE:-} ]] || skip "a sanitizer must be the first to wrap fork"
    start_daemon
    trace family
    admit env LD_PRELOAD=liblttng-ust-fork.so.1 "$bin/patient"
    tell fork 1
    ((answer == 0)) || fail "the child ended with $answer"
    finish family
    expect 0 rouse state family
    json out -s "map([.pools[].name, .pid == $patient]) | sort
                 == [[\"cache\", true], [\"offspring\", false]]"
}

test_the_daemon_is_killed_while_recording() {
    start_daemon
    admit
    trace doomed
    tell churn 0
    let_churn 100
    kill -KILL "$daemon"
    await is_gone "$daemon"
    let_churn 1000
    tell join
    runs_as_usual
    start_daemon # which tidies up after the other when it stops
}

run_tests "$@"
