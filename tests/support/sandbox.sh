# shellcheck shell=bash
# For scripts that test programs from outside. Source it, define functions named test_*, and end
# with `run_tests "$@"`; arguments choose tests by name.
#
# Each test runs in a subshell and a fresh folder, $work. Programs run as an ordinary user: the
# caller, or `nobody` for root, for whom LTTng has no private daemons and no file is forbidden.
#
#   "${as_user[@]}" COMMAND...    runs a command as that user
#   stage FILE...                 copies programs to $bin, where that user can reach them
#   rouse ARG...                  the command, as that user
#   start NAME COMMAND...         in the background until the test ends; sets $pid, and fills
#                                 NAME.out and NAME.err
#   await COMMAND...              waits until it succeeds
#   expect STATUS COMMAND...      checks the exit status, and fills the files out and err
#   has FILE TEXT, lacks FILE TEXT, json FILE FILTER, fail MESSAGE, skip REASON
#   start_daemon                  a private lttng-sessiond; sets $daemon
#   lttng ARG...                  talks to that daemon, and starts no other
set -euo pipefail

: "${ROUSE_BUILD_DIR:?names the build folder; ctest sets it}"
sandbox=$(mktemp -d /tmp/rouse.XXXXXX) # LTTng's socket paths must be short
trap 'rm -rf "$sandbox"' EXIT
chmod 755 "$sandbox"
bin=$sandbox/bin
as_user=(env)
if ((EUID == 0)); then
    as_user=(setpriv --reuid=65534 --regid=65534 --clear-groups)
fi

stage() {
    cp "$@" "$bin"
    chmod -R a+rX "$bin"
}

mkdir -p "$bin/rouse.d" "$bin/lib"
cp -a "$ROUSE_BUILD_DIR"/lib/librouse.so* "$bin/lib"
if [[ -d $ROUSE_BUILD_DIR/lib/rouse ]]; then
    cp -a "$ROUSE_BUILD_DIR/lib/rouse" "$bin/lib"
    ln -s lib/rouse "$bin/rouse" # for programs that link the runtime statically
fi
[[ ! -e $ROUSE_BUILD_DIR/bin/rouse ]] || cp "$ROUSE_BUILD_DIR/bin/rouse" "$bin/rouse.d"
rouse=$bin/rouse.d/rouse
stage "$(dirname "${BASH_SOURCE[0]}")/../tsan.supp"
export LD_LIBRARY_PATH=$bin/lib
export TSAN_OPTIONS=${TSAN_OPTIONS:-}:suppressions=$bin/tsan.supp
# Sanitizers exit with 1 unless told, which is also how `rouse doctor` reports findings.
export ASAN_OPTIONS=${ASAN_OPTIONS:-}:exitcode=66 UBSAN_OPTIONS=${UBSAN_OPTIONS:-}:exitcode=66
export LTTNG_UST_REGISTER_TIMEOUT=60000
unset ROUSE_LTTNG ROUSE_RECORDER_DIR NO_COLOR

rouse() { "${as_user[@]}" "$rouse" "$@"; }

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

skip() {
    echo "  skipped: $*"
    exit 0
}

start() {
    local name=$1
    shift
    : >"$name.out"
    "${as_user[@]}" "$@" <&0 >"$name.out" 2>"$name.err" &
    pid=$!
    started+=("$pid")
}

await() {
    local deadline=$((SECONDS + 60))
    until "$@"; do
        ((SECONDS < deadline)) || fail "never came true: $*"
        sleep 0.02
    done
}

expect() {
    local wanted=$1 status=0
    shift
    "$@" >out 2>err || status=$?
    ((status == wanted)) || fail "$* exited with $status, not $wanted"
}

has() { grep -qF -- "$2" "$1" || fail "$1 lacks \"$2\""; }
lacks() { ! grep -qF -- "$2" "$1" || fail "$1 has \"$2\""; }
satisfies() { [[ -s $1 ]] && jq -e "${@:2}" "$1" >/dev/null; }
json() { satisfies "$@" || fail "$1 does not satisfy ${*:2}"; }
is_gone() { [[ ! -e /proc/$1 ]] || grep -qs '^State:.Z' "/proc/$1/status"; }

# Members of the tracing group would otherwise reach the machine's own daemon.
lttng() { "${as_user[@]}" lttng --no-sessiond --group=rouse-test "$@" >lttng.out 2>lttng.err; }

start_daemon() {
    local pid
    start daemon lttng-sessiond --no-kernel
    # shellcheck disable=SC2034 # for the tests
    daemon=$pid
    await lttng list
}

# In reverse order, and gently, so that a daemon removes what it keeps in /dev/shm.
end_test() {
    local status=$? i file
    for ((i = ${#started[@]} - 1; i >= 0; i--)); do
        kill -TERM "${started[i]}" 2>/dev/null || true
        kill -CONT "${started[i]}" 2>/dev/null || true
        wait "${started[i]}" 2>/dev/null || true
    done
    if grep -qs 'Sanitizer\|runtime error' ./*.err; then status=1; fi
    if ((status != 0)); then
        for file in out err ./*.out ./*.err; do
            [[ ! -s $file ]] || { echo "--- $file" && head -c 6000 "$file"; }
        done
    fi
    exit "$status"
}

run_tests() {
    local names=("$@") name number=0 failed=0 status
    ((${#names[@]})) || mapfile -t names < <(compgen -A function test_)
    for name in "${names[@]}"; do
        work=$sandbox/$((number += 1))
        started=()
        mkdir -m 777 "$work"
        echo "$name (at $SECONDS s)"
        set +e
        (
            set -e
            cd "$work"
            export HOME=$work LTTNG_HOME=$work
            trap end_test EXIT
            "$name"
        )
        status=$?
        set -e
        ((status == 0)) || { echo "  $name FAILED" && failed=1; }
    done
    exit "$failed"
}
