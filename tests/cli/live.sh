#!/usr/bin/env bash
# The command on a running process.
# shellcheck source=tests/cli/patient.sh
source "$(dirname "$0")/patient.sh"

test_ps_and_state_show_the_pools() {
    admit
    expect 0 rouse ps
    grep -Eq "^ *$patient +patient +running +4 +cache \(4\)$" out || fail "ps lacks the patient"
    expect 0 rouse ps --json
    json out "any(.processes[]; .pid == $patient and .pools == [{name: \"cache\", threads: 4}])"
    expect 0 rouse state "$patient"
    json out ".pid == $patient and .pools[0].name == \"cache\"
              and [.pools[0].workers[].index] == [0, 1, 2, 3]"
}

test_doctor_explains_a_hang_and_remembers_it() {
    admit
    expect 0 rouse doctor "$patient"
    has out "No findings"
    wedge
    expect 1 rouse doctor "$patient"
    has out "slow_broadcast (blocked_job), still open"
    has out "Try: "
    grep -Eq "#[0-9]+ +compact_segment \($held_at\)" out || fail "no stack with the line"
    lacks out $'\033'
    expect 1 rouse doctor "$patient" --json --open
    blames out '.open and any(.stack[]; .function == "compact_segment")' || fail "wrong blame"
    expect 0 rouse doctor "$patient" --threshold 1h

    unwedge
    expect 1 rouse doctor "$patient" --json
    blames out '(.open | not)' || fail "the stall was forgotten"
    expect 0 rouse doctor "$patient" --open
    expect 1 rouse doctor "$patient" --since 1h
    expect 0 rouse doctor "$patient" --since 1us
    expect 1 rouse doctor "$patient" --since "$(date -d '-10 minutes' +%H:%M)"
    local ended
    ended=$(date -d '+1 second' +%T)
    sleep 1
    expect 0 rouse doctor "$patient" --since "$ended"
}

test_a_stopped_process_is_read_and_stays_stopped() {
    admit
    tell hold
    kill -STOP "$patient"
    await is_stopped
    expect 1 rouse doctor "$patient" --json
    json out '.findings[0].kind == "stopped"'
    expect 0 rouse stacks "$patient"
    has out compact_segment
    await is_stopped
    expect 2 rouse record "$patient" -o trace
    has err "is stopped"
}

test_stacks_reach_through_the_vdso_of_a_running_thread() {
    admit
    tell spin
    for _ in 1 2 3; do
        expect 0 rouse stacks "$patient"
        has out "watch_clock (patient.c:"
    done
    has out "worker $answer of pool \"cache\", running"
    has out "main (patient.c:"
}

stack_shows() { rouse stacks "$patient" >out && grep -q "$1" out; }

test_stacks_do_not_interrupt_a_system_call() {
    admit
    tell poll
    await is_asleep
    for _ in 1 2 3; do
        await stack_shows poll_backend
    done
    tell interruptions
    ((answer == 0)) || fail "epoll_wait was interrupted $answer times"
}

test_children_covers_a_family() {
    admit "$bin/patient" --family
    expect 2 rouse doctor "$patient"
    has err "not a rouse program"
    expect 0 rouse state "$patient" --children
    json out -s '[.[].pools[].name] | sort == ["first", "second"]'
    await is_stuck "$(jq 'select(.pools[0].name == "second").pid' out)"
    expect 1 rouse doctor "$patient" --children --json
    json out -s 'length == 2 and any(.[].findings[]; .pool == "second" and .open)'
    expect 2 rouse save "$patient" --children -o one.rouse
    has err "%p"
    expect 0 rouse save "$patient" --children -o 'each-%p.rouse'
    (($(find . -name 'each-[0-9]*.rouse' | wc -l) == 2)) || fail "not a file for each child"
}

test_children_says_what_it_leaves_out() {
    install -m 111 "$(command -v sleep)" sleep # what cannot be read runs undumpable
    # shellcheck disable=SC2016 # for the inner shell
    admit sh -c './sleep 600 & echo $! >child && exec "$0"' "$bin/patient"
    started+=("$(<child)")
    await grep -qx sleep "/proc/$(<child)/comm"
    expect 0 rouse doctor "$patient" --children
    has out "No findings"
    has err "leaving out 1 process"
    has err "no permission to read process $(<child)"
}

test_a_process_of_another_version_is_not_passed_over() {
    admit env ROUSE_RECORDER_DIR="$work" "$bin/patient"
    local file=("$work"/*.recorder)
    printf '\177' | "${as_user[@]}" dd of="${file[0]}" bs=1 seek=8 conv=notrunc status=none
    expect 0 rouse ps
    has err "process $patient has a newer format"
    expect 2 rouse doctor "$patient" --children
    has err "process $patient has a newer format"
}

fetch() { curl -fsS --noproxy '*' "${url/\/\?/\/api\/v1\/$1?}" >"$1.json"; }
has_exited() { fetch state && jq -e '.status == "exited"' state.json >/dev/null; }

test_attach_keeps_the_last_moments_of_a_process_that_dies() {
    admit
    wedge
    start attach "$rouse" attach "$patient"
    await test -s attach.out
    url=$(<attach.out)
    fetch state
    expect 0 rouse state "$patient"
    [[ $(jq -c '[paths]' out) == "$(jq -c '[paths]' state.json)" ]] || fail "the two JSONs differ"
    expect 22 curl -fsS --noproxy '*' "${url%%\?*}api/v1/state"
    kill -KILL "$patient"
    await has_exited
    fetch findings
    blames findings.json || fail "the last moments are gone"
    kill -TERM "$pid"
    wait "$pid" || fail "attach exited with $?"
}

test_what_cannot_be_read_is_refused_with_the_cause() {
    expect 2 rouse doctor 2147483647
    grep -qi 'no such process\|no process' err || fail "the cause is not named"
    start sleeper sleep 600
    await grep -qx sleep "/proc/$pid/comm"
    expect 2 rouse doctor "$pid"
    has err "not a rouse program"
    admit
    tell hide # as the kernel does for a process that drops its privileges
    expect 2 rouse doctor "$patient"
    has err sudo
}

test_another_users_process_needs_root() {
    ((EUID == 0)) || skip "needs root"
    admit
    expect 0 "$rouse" state "$patient"
    expect 2 setpriv --reuid=65533 --regid=65533 --clear-groups "$rouse" doctor "$patient"
    has err sudo
}

test_names_cannot_steer_the_terminal() {
    admit "$bin/patient" $'a\033[2J\a\r\n\xc2\x9b\xff%s%n"z'
    wedge
    for command in ps "doctor $patient" "stacks $patient" "state $patient"; do
        # shellcheck disable=SC2086 # a command and its operand
        rouse $command >out 2>err || (($? == 1))
        has out '%s%n'
        ! LC_ALL=C grep -aq $'[\033\a\r\xff]\\|\xc2\x9b' out || fail "$command printed a control"
    done
    expect 2 rouse doctor $'absent\033[2J'
    lacks err $'\033'
}

test_colour_appears_only_on_a_terminal() {
    admit
    TERM=xterm SHELL=/bin/sh expect 0 script -qec "$rouse doctor $patient" /dev/null </dev/null
    has out $'\033[32mNo findings'
    NO_COLOR=1 SHELL=/bin/sh expect 0 script -qec "$rouse doctor $patient" /dev/null </dev/null
    lacks out $'\033'
    SHELL=/bin/sh expect 2 script -qec "$rouse save $patient -o -" /dev/null </dev/null
    has out "is a terminal"
}

run_tests "$@"
