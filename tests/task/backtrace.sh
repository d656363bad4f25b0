#!/bin/bash
# gdb unwinds a task's stack down to its base, and stops there.
# shellcheck source=tests/support/sandbox.sh
source "$(dirname "$0")/../support/sandbox.sh"
program=$ROUSE_BUILD_DIR/tests/task/trapped_task

test_the_backtrace_ends_at_the_base() {
    ROUSE_LTTNG=0 gdb -nx -batch -iex 'set debuginfod enabled off' -ex run -ex backtrace \
        "$program" >log 2>&1 || fail "$(<log)"
    frames=$(grep '^#' log | tr '\n' ' ')
    [[ $frames == *inner_step*outer_step*whole_task*task_main* ]] || fail "$(<log)"
    [[ ${frames#*inner_step} != *'??'* ]] || fail "$(<log)"
    lacks log 'Backtrace stopped'
}

run_tests "$@"
