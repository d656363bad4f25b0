#!/usr/bin/env bash
# rouse record
# shellcheck source=tests/lttng/tracing.sh
source "$(dirname "$0")/tracing.sh"

# Starts `rouse record` in a process group of its own, as a terminal would.
begin_recording() {
    start record env --default-signal=INT setsid "$rouse" record "$patient" --for 10m -o trace "$@"
    await grep -q "recording for" record.err
}

ends_with() {
    local status=0
    wait "$pid" || status=$?
    ((status == $1)) || fail "record exited with $status, not $1"
}

has_no_session() { lttng list && ! grep -q rouse-record lttng.out; }

test_ctrl_c_keeps_the_trace_and_stops_the_daemon_that_it_started() {
    cp "$bin/patient" .
    mkdir -m 777 service
    admit env LTTNG_HOME="$work/service" ./patient
    begin_recording
    wedge
    LTTNG_HOME=$work/service lttng list
    has lttng.out rouse-record
    kill -INT -- "-$pid"
    ends_with 130
    has record.out Recorded
    ! LTTNG_HOME=$work/service lttng list || fail "the daemon still runs"
    kill -KILL "$patient"
    rm patient
    expect 1 rouse doctor trace --json
    blames out '.open' || fail "the trace does not carry its names"
}

test_it_uses_a_running_daemon_and_leaves_it_as_it_was() {
    start_daemon
    admit "$bin/patient" bystander
    tell churn 1000
    admit
    tell churn 1000
    lttng create mine --no-output
    begin_recording --no-steps
    let_churn 20
    tell join
    discharge
    ends_with 0
    has record.err "the process has exited"
    has_no_session || fail "the session was left behind"
    has .lttngrc session=mine
    babeltrace2 trace >trace.txt
    lacks trace.txt bystander
    lacks trace.txt rouse:find_work
    expect 0 rouse state trace
    json out -s "map(.pid) == [$patient]"
}

test_it_ends_by_itself_and_says_when_nothing_happened() {
    start_daemon
    admit
    await is_asleep
    expect 2 rouse record "$patient" --for 50ms -o idle
    has err "idle or stuck"
    expect 2 rouse record "$patient" -o "$work"
    has err "not empty"
    has_no_session || fail "the session was left behind"
}

test_even_a_killed_command_leaves_no_session() {
    start_daemon
    admit
    begin_recording
    kill -KILL "$pid"
    await has_no_session
    await grep -q "idle or stuck\|Recorded" record.err record.out
}

test_what_is_missing_is_named() {
    admit env ROUSE_LTTNG=0 "$bin/patient"
    expect 2 rouse record "$patient" -o trace
    has err ROUSE_LTTNG=0
    start_daemon
    admit
    expect 2 "${as_user[@]}" env PATH=/nowhere "$rouse" record "$patient" -o trace
    has err "install lttng-tools"
    [[ ! -e trace ]] || fail "an empty folder was left behind"
}

run_tests "$@"
