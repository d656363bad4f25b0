#!/usr/bin/env bash
# Runs bench-rouse while a private LTTng daemon records it at $BENCH_LEVEL. The build links to this
# as bench-traced. The session is a snapshot one, so the disk plays no part.
programs=$(cd "$(dirname "$0")" && pwd)
ROUSE_BUILD_DIR=$programs/../..
# shellcheck source=tests/support/sandbox.sh
source "$(dirname "$(realpath "$0")")/../support/sandbox.sh"
stage "$programs/bench-rouse"
cp "$ROUSE_BUILD_DIR/lib/libbench-floor.so" "$bin/lib"
arguments=("$@")

record() {
    start_daemon
    lttng create bench --snapshot --output "$work/trace"
    lttng enable-event --userspace 'rouse:*' --loglevel "$BENCH_LEVEL"
    lttng start
    "${as_user[@]}" "$bin/bench-rouse" "${arguments[@]}" >&3
    lttng snapshot record
    [[ -n $(find trace -name 'channel0_*' -size +0) ]] || fail "LTTng recorded nothing"
}

run_tests record 3>&1 >&2
