# shellcheck shell=bash
# Sessions as a user sets them up. Source it in place of tests/cli/patient.sh.
# shellcheck source=tests/cli/patient.sh
source "$(dirname "${BASH_SOURCE[0]}")/../cli/patient.sh"
stage "$ROUSE_BUILD_DIR/tests/lttng/tally"

# trace NAME [OPTION...]: starts a session into the folder NAME; the options go to enable-event.
trace() {
    lttng create "$1" --output "$work/$1"
    lttng enable-channel -u --subbuf-size 256k --num-subbuf 8 all
    lttng enable-event -u -c all 'rouse:*' "${@:2}"
    lttng start
}

# finish NAME: ends the session, and has babeltrace2 print it into NAME.txt.
finish() {
    lttng destroy "$1"
    babeltrace2 "$1" >"$1.txt"
}

rounds_reach() { tell rounds && ((answer >= $1)); }

# Waits until a churning patient has broadcast so many more times.
let_churn() {
    tell rounds
    await rounds_reach $((answer + $1))
}

# tally TABLE SOURCE...: how many of those the reader finds.
tally() { rouse save "${@:2}" -o - | "$bin/tally" "$1"; }
