#!/usr/bin/env bash
# Traces from a user's own lttng commands.
# shellcheck source=tests/lttng/tracing.sh
source "$(dirname "$0")/tracing.sh"

test_a_running_process_shows_every_step_of_each_broadcast() {
    start_daemon
    admit
    tell broadcast 10
    trace late
    for _ in {1..10}; do
        await is_asleep
        tell broadcast 2
    done
    await is_asleep
    finish late
    for event in find_work broadcast_push notify_worker_latch_is_set sleepy blocked park unpark; do
        has late.txt " rouse:$event: "
    done
    has late.txt 'source = ( "broadcast" : container = 1 )'
    has late.txt "pid = $patient,"
    sed -nE 's/.* rouse:broadcast_begin: .* broadcast = ([0-9]+),.*/\1/p' late.txt >ids
    (($(wc -l <ids) == 20)) || fail "not 20 broadcasts"
    while read -r id; do printf "$id %s\n" 0 1 2 3; done <ids | sort >expected
    for event in broadcast_push notify_worker_latch_is_set; do
        sed -nE "s/.* rouse:$event: .* broadcast = ([1-9][0-9]*),.* target = ([0-9]+).*/\1 \2/p" \
            late.txt | sort | diff - expected || fail "not one $event for each worker"
    done
    (($(tally events late) == $(grep -vc ' rouse:name_' late.txt))) || fail "the reader lost events"
    (($(tally gaps late) == 0)) || fail "a gap in a whole trace"
}

test_a_late_trace_names_what_was_named_before_it() {
    start_daemon
    admit
    tell pool 3
    tell mark 1
    tell churn 1000
    trace first
    let_churn 50
    trace second # while the tracepoints are on already
    let_churn 50
    tell join
    tell mark 2
    wedge
    unwedge
    lttng destroy first
    finish second
    expect 0 rouse state second
    json out '[.pools[] | [.name, (.workers | map(select(.tid > 0)) | length)]]
              == [["cache", 4], ["extra", 3]]'
    expect 1 rouse doctor second --json
    blames out '.pool == "cache"' || fail "wrong blame"
    expect 0 rouse export second -o -
    json out 'any(.traceEvents[]; .args.name == "checkpoint")'
}

test_log_levels_leave_out_the_steps() {
    start_daemon
    admit
    trace fine --loglevel DEBUG_FUNCTION
    trace coarse --loglevel INFO
    wedge
    unwedge
    finish fine
    finish coarse
    has fine.txt rouse:job_begin
    lacks fine.txt rouse:find_work
    has coarse.txt rouse:broadcast_push
    lacks coarse.txt rouse:job_begin
    expect 1 rouse doctor fine --json
    blames out || fail "wrong blame"
    rouse doctor coarse --json >out || (($? == 1))
    json out 'all(.findings[]; .cause == "unknown" and (.open | not))'
    (($(tally gaps coarse) > 0)) || fail "events that were never recorded are no gap"
}

test_several_processes_share_a_trace() {
    start_daemon
    trace both
    admit "$bin/patient" one
    tell broadcast 5
    local first=$patient
    admit "$bin/patient" two
    wedge
    unwedge
    finish both
    expect 0 rouse state both
    json out -s 'map([.pools[0].name, .pid]) | sort'" == [[\"one\", $first], [\"two\", $patient]]"
    expect 1 rouse doctor both --pid "$patient" --json
    blames out || fail "wrong blame"
    expect 2 rouse export both -o timeline.json
    has err --pid
    expect 2 rouse state both --pid 1
    has err "no events of process 1"
}

test_discarded_events_are_gaps() {
    start_daemon
    admit
    lttng create lossy --output "$work/lossy"
    lttng enable-channel -u --subbuf-size "$(getconf PAGESIZE)" --num-subbuf 2 --read-timer 50000 small
    lttng enable-event -u -c small 'rouse:*'
    lttng start
    tell broadcast 3000
    finish lossy 2>warnings
    has warnings discarded
    (($(tally gaps lossy) > 0)) || fail "no gaps"
    rouse doctor lossy --json >out || (($? == 1))
    json out 'all(.findings[]; .kind != "lost_wakeup" and .kind != "deadlock" and (.open | not))'
}

test_a_pause_in_the_session_is_a_gap() {
    start_daemon
    admit
    trace paused
    tell churn 1000
    let_churn 20
    lttng stop
    let_churn 20
    lttng start
    let_churn 50
    tell join
    finish paused
    (($(tally gaps paused) == 1)) || fail "not one gap"
}

test_rotated_chunks_read_as_one_trace() {
    start_daemon
    admit
    trace chunks
    tell broadcast 7
    lttng rotate
    tell broadcast 8
    finish chunks
    (($(tally broadcasts chunks) == 15)) || fail "not all broadcasts"
}

has_snapshot() { compgen -G 'flight/*/ust' >/dev/null && lttng list flight; }

test_a_trigger_takes_a_snapshot_of_a_hang() {
    start_daemon
    admit
    lttng create flight --snapshot --output "$work/flight"
    lttng enable-channel -u --subbuf-size 64k --num-subbuf 4 ring
    lttng enable-event -u -c ring 'rouse:*'
    lttng start
    tell broadcast 3000 # wraps the buffers, and so loses the first names
    lttng add-trigger --condition event-rule-matches --type user --name rouse:slow_broadcast \
        --action snapshot-session flight
    wedge
    await has_snapshot
    lttng destroy flight
    expect 1 rouse doctor flight --json
    blames out '.open and .pool == "cache"' || fail "the snapshot does not show the hang"
}

# Whether the relay daemon itself holds both ports, or has given up.
relay_settled() {
    is_gone "$pid" || (($(ss -Hltnp "sport = :$port or sport = :$((port + 1))" | grep -c "pid=$pid,") == 2))
}

# It cannot choose its own ports, so it is offered some until it gets them. Sets $port.
start_relay() {
    for ((port = 20000 + BASHPID % 3000 * 3; port < 32000; port += 3)); do
        start relay lttng-relayd -o "$work/collected" -C "tcp://127.0.0.1:$port" \
            -D "tcp://127.0.0.1:$((port + 1))" -L "tcp://127.0.0.1:$((port + 2))"
        await relay_settled
        is_gone "$pid" || return 0
        grep -qi 'in use' relay.err || break
    done
    fail "lttng-relayd did not start"
}

test_a_trace_arrives_through_relayd() {
    start_relay
    start_daemon
    admit
    lttng create relayed --set-url "net://127.0.0.1:$port:$((port + 1))"
    lttng enable-event -u 'rouse:*' --loglevel DEBUG_FUNCTION
    lttng start
    wedge
    unwedge
    lttng destroy relayed
    expect 1 rouse doctor collected --json
    blames out || fail "wrong blame"
}

test_a_damaged_or_huge_trace_is_refused() {
    start_daemon
    admit
    trace cut
    tell broadcast 100
    finish cut
    local streams
    streams=$(dirname "$(find cut -name metadata)")
    truncate -s 5G "$streams/huge"
    expect 2 rouse doctor cut
    has err "limit of 4 GiB"
    rm "$streams/huge"
    LC_ALL=C sed -i 's/freq = 1000000000/freq = 2000000000/' "$streams/metadata"
    expect 2 rouse doctor cut
    has err LTTNG_UST_CLOCK_PLUGIN
    LC_ALL=C sed -i 's/freq = 2000000000/freq = 1000000000/' "$streams/metadata"
    truncate -s 100 "$streams"/all_*
    expect 2 rouse doctor cut
    has err truncated
    truncate -s 100 "$streams/metadata"
    expect 2 rouse doctor cut
    has err truncated
}

run_tests "$@"
