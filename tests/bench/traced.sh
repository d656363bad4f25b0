#!/usr/bin/env bash
# traced.sh CASE [NAME=VALUE...]: runs bench-rouse while a private LTTng daemon records it at
# $BENCH_LEVEL. The session is a snapshot one, so the disk plays no part.
set -euo pipefail
programs=$(dirname "$(realpath --no-symlinks "$0")")
# shellcheck source=tests/support/scratch.sh
source "$(dirname "$(realpath "$0")")/../support/scratch.sh"

# The daemon's user may not be able to reach the build.
cp -r "$programs/bench-rouse" "$programs"/../../lib/librouse.so* "$programs/../../lib/rouse" .
chmod -R a+rX .
control() {
    quietly "${as_user[@]}" lttng --no-sessiond "$@"
}

start_lttng
control create bench --snapshot --output "$scratch/trace"
control enable-event --userspace 'rouse:*' --loglevel "$BENCH_LEVEL"
control start
"${as_user[@]}" env LD_LIBRARY_PATH="$scratch" ./bench-rouse "$@"
control snapshot record
[[ -n $(find trace -name 'channel0_*' -size +0) ]] || fail "LTTng recorded nothing"
