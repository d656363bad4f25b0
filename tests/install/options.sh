#!/usr/bin/env bash
# Builds without LTTng, and then without the web part too. They use clang, which no preset does.
source "$(dirname "$0")/fixture.sh"

# configure_and_install PREFIX HIDDEN_PACKAGES OPTION...: pkg-config denies having those packages.
configure_and_install() {
    printf '#!/bin/bash\n! [[ $* =~ %s ]] && exec pkg-config "$@"\n' "$2" >forgetful-pkg-config
    chmod +x forgetful-pkg-config
    expect 0 cmake -S "$ROUSE_SOURCE_DIR" -B build -G Ninja -DCMAKE_C_COMPILER=clang \
        -DCMAKE_BUILD_TYPE=None -DROUSE_WERROR=ON -U '__pkg_config_checked_*' \
        "-DPKG_CONFIG_EXECUTABLE=$work/forgetful-pkg-config" "${@:3}"
    expect 0 cmake --build build
    install_into "$1" build
}

test_leaving_parts_out() {
    configure_and_install untraced '(lttng|babeltrace)' -DROUSE_LTTNG=OFF
    [[ -z $(find untraced -name '*lttng*') ]] || fail "the provider was installed"
    [[ $(needed_by untraced/bin/rouse) != *babeltrace* ]] || fail "the command needs babeltrace2"
    build_with_pkgconfig app rouse-web "-Wl,-rpath=$libdir"
    start_app ./app
    check_dashboard
    check_doctor untraced/bin/rouse
    stop_app

    configure_and_install bare . -DROUSE_WEB=OFF
    [[ -z $(find bare -name '*web*' -o -name bin) ]] || fail "the web part was installed"
    build_with_pkgconfig fully-static rouse-static -static -DWITHOUT_WEB
    start_app ./fully-static
    check_doctor untraced/bin/rouse
    stop_app

    if cmake -S "$consumer" -B refused -G Ninja &>log || ! grep -q 'without rouse::web' log; then
        fail "find_package did not name the missing component: $(<log)"
    fi
}

run_tests "$@"
