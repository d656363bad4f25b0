#!/usr/bin/env bash
# FetchContent from a git repository that holds the working tree as it is now.
source "$(dirname "$0")/fixture.sh"

test_fetch_content() {
    mkdir repository
    cp -r "$ROUSE_SOURCE_DIR"/{CMakeLists.txt,LICENSE,cmake,runtime,trace,web} repository
    git -C repository init --quiet --initial-branch=main
    git -C repository add .
    git -C repository -c user.name=test -c user.email=test@localhost -c commit.gpgsign=false \
        commit --quiet --message=snapshot

    build_with_cmake fetched "-DREPOSITORY=file://$work/repository"
    grep -qx 'CMAKE_BUILD_TYPE:STRING=' fetched/CMakeCache.txt ||
        fail "rouse set the user's build type"
    check_apps fetched/app fetched/app-static
}

run_tests "$@"
