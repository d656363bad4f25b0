# shellcheck shell=bash
# Adds to the sandbox what it takes to install rouse, build the user's project and check its app.
# shellcheck source=../support/sandbox.sh
source "$ROUSE_SOURCE_DIR/tests/support/sandbox.sh"
unset LD_LIBRARY_PATH # only what is installed may be found
umask 022
cp -r "$ROUSE_SOURCE_DIR/tests/install/consumer" "$sandbox"
consumer=$sandbox/consumer

# install_into PREFIX [BUILD]: installs elsewhere and then moves it, since any prefix must do.
install_into() {
    cmake --install "${2:-$ROUSE_BUILD_DIR}" --prefix "$work/staging" >/dev/null
    mv staging "$1"
    use_prefix "$work/$1"
}

use_prefix() {
    libdir=$(dirname "$(find "$1" -name librouse.so)")
    export PKG_CONFIG_PATH=$libdir/pkgconfig CMAKE_PREFIX_PATH=$1
}

# build_with_pkgconfig OUTPUT PACKAGE [FLAG...]
build_with_pkgconfig() {
    local flags
    read -ra flags < <(pkg-config --cflags --libs "$2")
    cc -o "$1" "$consumer/app.c" "${flags[@]}" "${@:3}"
}

# build_with_cmake FOLDER [OPTION...]
build_with_cmake() {
    expect 0 cmake -S "$consumer" -B "$@" -G Ninja
    expect 0 cmake --build "$1" --target app app-static
}

needed_by() {
    readelf --dynamic "$1" | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p'
}

# Sets app_pid and app_url.
start_app() {
    coproc app { exec "${as_user[@]}" "$@"; }
    # shellcheck disable=SC2154 # coproc sets it
    app_pid=$app_PID app_input=${app[1]}
    read -r app_url <&"${app[0]}" || fail "$* did not start"
}

stop_app() {
    exec {app_input}>&-
    wait "$app_pid" || fail "the app exited with status $?"
}

names_the_culprit() {
    "$@" | jq -e '.findings | any(.kind == "slow_broadcast" and .pool == "cache"
                                  and .function == "compact_segment")' >/dev/null
}

check_dashboard() {
    local fetch=(curl --silent --show-error --fail --noproxy '*')
    [[ $("${fetch[@]}" "$app_url") == *"<html"* ]] || fail "$app_url is not a page"
    await names_the_culprit "${fetch[@]}" "${app_url/\?/api/v1/findings?}"
}

doctor() {
    "${as_user[@]}" "$1" doctor "$app_pid" --json || [[ $? -eq 1 ]]
}

# check_doctor COMMAND
check_doctor() {
    await names_the_culprit doctor "$1"
}

# check_apps APP...: each shows its slow broadcast on the dashboard and in an LTTng trace.
check_apps() {
    local program
    local -A pids
    start_daemon
    lttng create install --output "$work/trace"
    lttng enable-event --userspace rouse:broadcast_push
    lttng add-context --userspace --type vpid
    lttng start
    for program in "$@"; do
        start_app "$program"
        check_dashboard
        pids[$program]=$app_pid
        stop_app
    done
    lttng destroy
    babeltrace2 trace >events
    for program in "$@"; do
        grep -q "rouse:broadcast_push.*vpid = ${pids[$program]} " events ||
            fail "$program left no tracepoints"
    done
}
