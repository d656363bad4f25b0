#!/usr/bin/env bash
# CPack's Debian packages, unpacked so that the test needs no root.
source "$(dirname "$0")/fixture.sh"

depends() {
    dpkg-deb --field debs/"$1"_*.deb Depends
}

test_debian_packages() {
    expect 0 cpack --config "$ROUSE_BUILD_DIR/CPackConfig.cmake" -B debs \
        -D CPACK_DEBIAN_COMPRESSION_TYPE=gzip
    for package in librouse0 librouse-lttng librouse-web0 librouse-dev rouse; do
        dpkg-deb --extract debs/"$package"_*.deb root
    done

    [[ $(depends librouse0) =~ ^libc6[^,]*$ ]] || fail "librouse0 depends on $(depends librouse0)"
    [[ $(depends librouse-lttng) == *liblttng-ust* ]] || fail "the provider lacks its library"
    [[ $(depends librouse-web0) == *libmicrohttpd* ]] || fail "the server lacks its library"
    [[ $(depends librouse-dev) == *"librouse0 (= "* ]] || fail "librouse-dev does not pin librouse0"

    use_prefix "$work/root/usr"
    build_with_pkgconfig packaged rouse-web "-Wl,-rpath=$libdir"
    check_apps ./packaged
    start_app ./packaged
    check_doctor root/usr/bin/rouse
    stop_app
}

run_tests "$@"
