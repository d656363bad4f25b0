#!/usr/bin/env bash
# Finding names when the binary is not where, or not what, it was.
# shellcheck source=tests/cli/patient.sh
source "$(dirname "$0")/patient.sh"

names_the_culprit() {
    expect 1 rouse doctor "$@" --json
    blames out || fail "doctor $* does not name the culprit"
    has out "$held_at"
}

test_a_replaced_binary_and_library_still_give_names() {
    cp -a "$bin/patient" "$bin/lib" .
    admit env LD_LIBRARY_PATH="$work/lib" ./patient
    wedge
    rm patient lib/librouse.so*
    cp "$rouse" patient
    names_the_culprit "$patient"
    expect 0 rouse stacks "$patient"
    has out "main (patient.c:"
    has out rouse_broadcast # exported, so known from the library's image in memory
}

test_another_build_never_lends_its_names() {
    mkdir -m 777 crashes
    cp "$bin/patient" .
    admit env ROUSE_RECORDER_DIR="$work/crashes" ./patient
    wedge
    kill -KILL "$patient"
    await is_gone "$patient"
    rm patient
    printf '\4\0\0\0\24\0\0\0\3\0\0\0GNU\0%020d' 0 >other-id
    objcopy --update-section .note.gnu.build-id=other-id "$bin/patient" patient
    expect 1 rouse doctor crashes/* --debug-dir .
    lacks out compact_segment
    has out "patient+0x"
}

test_debug_dir_serves_a_stripped_binary() {
    local id
    id=$(readelf -n "$bin/patient" | sed -n 's/.*Build ID: //p')
    mkdir -p flat "tree/.build-id/${id:0:2}"
    objcopy --only-keep-debug "$bin/patient" "tree/.build-id/${id:0:2}/${id:2}.debug"
    cp "$bin/patient" flat/any-name
    objcopy --strip-all "$bin/patient" patient
    admit ./patient
    wedge
    expect 1 rouse doctor "$patient"
    has out "patient+0x"
    names_the_culprit "$patient" --debug-dir flat
    names_the_culprit "$patient" --debug-dir . --debug-dir tree
    expect 0 rouse save "$patient" -o stripped.rouse
    kill -KILL "$patient"
    rm patient
    names_the_culprit stripped.rouse --debug-dir tree
}

test_a_debug_link_is_followed() {
    objcopy --only-keep-debug "$bin/patient" patient.debug
    objcopy --strip-all --add-gnu-debuglink=patient.debug "$bin/patient" patient
    admit ./patient
    wedge
    names_the_culprit "$patient"
}

# libdw's own lookup would ask this server, which is a folder here.
test_debuginfod_is_never_asked() {
    local id
    id=$(readelf -n "$bin/patient" | sed -n 's/.*Build ID: //p')
    mkdir -p "server/buildid/$id"
    cp "$bin/patient" "server/buildid/$id/debuginfo"
    objcopy --strip-all "$bin/patient" patient
    admit ./patient
    wedge
    DEBUGINFOD_URLS=file://$work/server DEBUGINFOD_CACHE_PATH=$work/cache \
        expect 1 rouse doctor "$patient"
    lacks out compact_segment
    [[ ! -e cache ]] || fail "debuginfod made its cache"
}

test_a_process_in_other_mount_and_pid_namespaces() {
    local contained=(unshare -Urmpf --mount-proc --kill-child)
    "${as_user[@]}" "${contained[@]}" true 2>/dev/null || skip "needs user namespaces"
    mkdir inside
    # shellcheck disable=SC2016 # for the inner shell
    admit "${contained[@]}" sh -c \
        'mount -t tmpfs none inside && cp "$0" inside && exec inside/patient' "$bin/patient"
    expect 0 rouse state "$patient" --children
    patient=$(jq .pid out)
    [[ ! -e inside/patient ]] || fail "the binary is visible from outside"
    wedge
    names_the_culprit "$patient"
    json out 'any(.findings[]; any(.stack[]?; .function == "compact_segment"))'
    kill -KILL "$patient"
}

run_tests "$@"
