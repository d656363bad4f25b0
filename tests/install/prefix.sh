#!/usr/bin/env bash
# cmake --install, then pkg-config and find_package, each with shared and static libraries.
source "$(dirname "$0")/fixture.sh"

test_every_way_to_link_an_installed_tree() {
    install_into prefix
    build_with_pkgconfig shared rouse-web "-Wl,-rpath=$libdir"
    build_with_pkgconfig static rouse-web-static
    build_with_cmake found
    for program in static found/app-static; do
        [[ $(needed_by "$program") != *librouse* ]] || fail "$program needs a shared librouse"
    done
    check_apps ./shared ./static found/app found/app-static

    start_app ./shared
    check_doctor prefix/bin/rouse
    stop_app

    [[ $(MANPATH=$work/prefix/share/man man rouse) == *doctor* ]] || fail "no man page"
    expect 0 bash -c 'source prefix/share/bash-completion/completions/rouse && complete -p rouse'
}

run_tests "$@"
