#!/usr/bin/env bash
# Measures what LTTng costs while it records, and how long the command takes. It checks nothing, so
# it is no part of CI. After `./dev test default`:
#
#   ROUSE_BUILD_DIR=$PWD/build/default tests/lttng/measure.sh [levels] [commands] [traces]
# shellcheck source=tests/lttng/tracing.sh
source "$(dirname "$0")/tracing.sh"
export LC_ALL=C

# median RUNS COMMAND...: sets $us to its median wall time in microseconds.
median() {
    local runs=$1 i began times=()
    shift
    for ((i = 0; i < runs; i++)); do
        began=${EPOCHREALTIME/./}
        "$@" >/dev/null 2>err || (($? == 1)) || fail "$*"
        times+=($((${EPOCHREALTIME/./} - began)))
    done
    us=$(printf '%s\n' "${times[@]}" | sort -n | sed -n "$((runs / 2 + 1))p")
}

record_into() {
    lttng create "$1" --output "$work/$1"
    lttng enable-channel -u --subbuf-size 4M --num-subbuf 8 all
    lttng enable-event -u -c all 'rouse:*' --loglevel "$2"
    lttng start
}

levels() {
    start_daemon
    admit
    printf '%-16s %26s %22s\n' "log level" "broadcast, 4 workers (ns)" "scope spawn (ns)"
    for level in off NOTICE INFO DEBUG_FUNCTION DEBUG_LINE; do
        [[ $level == off ]] || record_into "$level" "$level"
        median 7 tell broadcast 5000
        local broadcast=$((us / 5))
        median 7 tell jobs 200
        printf '%-16s %26d %22d\n' "$level" "$broadcast" $((us / 200))
        [[ $level == off ]] || { lttng destroy && rm -r "$level"; }
    done
}

# The time until the URL is printed.
serve() {
    coproc server { exec "$rouse" "$@"; }
    local child=$!
    read -r -u "${server[0]}"
    kill "$child"
    wait "$child"
}

time_commands() {
    local command
    rouse save "$patient" -o saved
    echo "$1; the saved capture has $(tally events saved) events in $(($(stat -c %s saved) / 1000)) kB"
    for command in ps {doctor,state,stacks}" "{"$patient",saved} {save,export}" $patient -o /dev/null"; do
        # shellcheck disable=SC2086 # a command and its arguments
        median 5 "$rouse" $command
        printf '  %-28s %6d ms\n' "${command/$patient/PID}" $(((us + 500) / 1000))
    done
    median 5 serve attach "$patient"
    printf '  %-28s %6d ms\n' "attach PID" $(((us + 500) / 1000))
    median 5 serve open saved
    printf '  %-28s %6d ms\n' "open saved" $(((us + 500) / 1000))
}

commands() {
    admit
    wedge
    time_commands "4 workers, one stuck"
    admit
    tell grow 256
    tell broadcast 2500
    wedge
    time_commands "256 workers with full rings, one stuck"
}

traces() {
    start_daemon
    admit
    printf '%10s %10s %14s %14s\n' events "doctor, ms" "events/s" "bytes/event"
    for rounds in 100 10000 40000; do
        record_into "trace$rounds" DEBUG_LINE
        tell broadcast "$rounds"
        tell jobs $((rounds / 100))
        lttng destroy
        local events
        events=$(tally events "trace$rounds")
        median 1 env time -qf %M -o peak "$rouse" doctor "trace$rounds"
        printf '%10d %10d %14d %14d\n' "$events" $((us / 1000)) $((events * 1000000 / us)) \
            $(($(<peak) * 1024 / events))
        rm -r "trace$rounds"
    done
}

(($#)) || set -- levels commands traces
run_tests "$@"
