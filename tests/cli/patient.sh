# shellcheck shell=bash
# Driving the program in patient.c. Source it in place of tests/support/sandbox.sh.
# shellcheck source=tests/support/sandbox.sh
source "$(dirname "${BASH_SOURCE[0]}")/../support/sandbox.sh"
stage "$ROUSE_BUILD_DIR/tests/cli/patient"
patient_source=$(realpath "$(dirname "${BASH_SOURCE[0]}")/patient.c")
# shellcheck disable=SC2034 # for the scripts that source this
held_at=patient.c:$(grep -n 'the line that holds it' "$patient_source" | cut -d: -f1)

# admit [COMMAND...]: starts a patient, and sets $patient to its pid. `tell` talks to the latest.
admit() {
    local name=patient${#started[@]}
    (($#)) || set -- "$bin/patient"
    mkfifo "$name.orders" "$name.answers"
    exec {orders}<>"$name.orders" {answers}<>"$name.answers"
    "${as_user[@]}" "$@" <&"$orders" 1>&"$answers" 2>"$name.err" {orders}<&- {answers}<&- &
    patient=$!
    started+=("$patient")
    read -r -t 60 -u "$answers" answer || fail "the patient did not start"
}

# tell ORDER [NUMBER]: sets $answer.
tell() {
    echo "$*" >&"$orders"
    read -r -t 60 -u "$answers" answer || fail "the patient did not answer \"$*\""
}

discharge() {
    echo quit >&"$orders"
    wait "$patient" || fail "the patient exited with $?"
}

all_threads_are() { ! grep -qs "^State:.[^$1]" /proc/"$patient"/task/*/status; }
is_asleep() { all_threads_are S; }
is_stopped() { all_threads_are T; }

# blames FILE [FILTER]: whether a finding in it names the held worker and what holds it.
blames() {
    satisfies "$1" --argjson worker "$held" "any(.findings[]; .kind == \"slow_broadcast\"
        and .worker == \$worker and .function == \"compact_segment\" and ${2:-true})"
}

is_stuck() {
    rouse doctor "$1" --json >stuck.json || true
    satisfies stuck.json 'any(.findings[]; .open and .cause == "blocked_job")'
}

# Leaves a broadcast waiting for a worker, $held, that sleeps in compact_segment.
wedge() {
    tell hold
    held=$answer
    tell call
    await is_stuck "$patient"
    tell mark 0 # a sign of life, which dates the hang if the process is then killed
}

unwedge() {
    tell release
    tell join
}
