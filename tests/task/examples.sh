#!/bin/bash
# The small examples of tasks and drivers print what they should.
# shellcheck source=tests/support/sandbox.sh
source "$(dirname "$0")/../support/sandbox.sh"
PATH=$ROUSE_BUILD_DIR/examples:$PATH

prints() {
    grep -qE "$1" out || fail "nothing matches /$1/ in:"$'\n'"$(<out)"
}

test_the_examples() {
    for spin in 1 0; do
        ROUSE_SPIN=$spin ping_pong 2000 >out
        prints '^enable_io = false +2000 rounds'
        prints '^enable_io = true +2000 rounds'
    done

    disabled_drivers >out
    prints '^sleep: timers are disabled.*enable_time'
    prints '^listen: I/O is disabled.*enable_io'

    # On a loaded machine sleeps straddle ticks, or are over before the worker parks. The exact counts
    # are checked in tests/driver/test_park.c.
    park_counts >out
    prints '^1000 yields: +0 parks'
    prints '^5 sleeps of 10 ms: +[0-5] parks'
    prints '^5 spawned sleeps of 10 ms: +[0-5] parks'
}

run_tests "$@"
