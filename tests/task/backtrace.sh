#!/bin/bash
# gdb unwinds a task's stack down to its base, and stops there.
set -euo pipefail
program=$1
# shellcheck source=tests/support/scratch.sh
source "$(dirname "$0")/../support/scratch.sh"

ROUSE_LTTNG=0 gdb -nx -batch -iex 'set debuginfod enabled off' -ex run -ex backtrace "$program" \
    >log 2>&1 || fail "$(<log)"
frames=$(grep '^#' log | tr '\n' ' ')
[[ $frames == *inner_step*outer_step*whole_task*task_main* ]] || fail "$(<log)"
! grep -qE '\?\?|Backtrace stopped' log || fail "$(<log)"
