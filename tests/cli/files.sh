#!/usr/bin/env bash
# Saved captures, recorder files and exports.
# shellcheck source=tests/cli/patient.sh
source "$(dirname "$0")/patient.sh"

test_a_saved_capture_stands_alone_and_holds_no_secrets() {
    cp "$bin/patient" .
    admit env API_KEY=secret-in-the-environment ./patient cache secret-in-the-arguments
    wedge
    expect 0 rouse save "$patient" -o stall.rouse
    kill -KILL "$patient"
    rm patient
    lacks stall.rouse secret-in-the
    [[ $(stat -c %a stall.rouse) == 600 ]] || fail "others can read the capture"
    expect 1 rouse doctor stall.rouse --json
    blames out '.open and .cause == "blocked_job"' || fail "wrong blame"
    expect 0 rouse stacks stall.rouse
    has out "compact_segment ($held_at)"
    expect 0 rouse save stall.rouse -o again.rouse
    cmp stall.rouse again.rouse

    start open "$rouse" open stall.rouse
    await test -s open.out
    curl -fsS --noproxy '*' "$(sed 's|/?|/api/v1/findings?|' open.out)" >served.json
    [[ $(jq -c '.findings | del(.[].snapshot)' served.json) == "$(rouse doctor stall.rouse --json | jq -c .findings)" ]] ||
        fail "the server and the command disagree"
}

test_a_capture_goes_through_a_pipe() {
    admit
    wedge
    rouse save "$patient" -o - | expect 1 rouse doctor - --json
    blames out || fail "wrong blame"
    expect 0 rouse export "$patient" -o timeline.json
    json timeline.json 'any(.traceEvents[]; .name == "compact_segment")'
    expect 2 rouse export "$patient" -o /dev/full
    has err "No space left"
    rouse state "$patient" >/dev/full 2>err && fail "a failed write went unreported"
    has err "No space left"
}

patch_byte() { printf '%b' "$3" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none; }

test_bad_files_are_refused_with_the_cause() {
    admit
    rouse save "$patient" -o - >good
    head -c 1000 good >short
    cp good newer && patch_byte newer 8 '\x63'
    cp good flipped && patch_byte flipped 120 '\x7f'
    echo 'some text of no interest' >text
    : >empty
    mkdir folder
    for case in short:truncated newer:"newer format" flipped:damaged text:"not a saved capture" \
        empty:empty; do
        expect 2 rouse doctor "${case%%:*}"
        has err "${case#*:}"
    done
    expect 2 rouse doctor folder
    has err LTTng
    chmod 0 good
    expect 2 rouse doctor good
    has err "Permission denied"
}

# The whole test runs in a mount namespace, on a disk of 64 KiB.
test_a_full_disk_leaves_the_earlier_file_whole() {
    unshare -Urm true 2>/dev/null || skip "needs user namespaces"
    admit
    tell broadcast 1000
    rouse save "$patient" -o - >big.rouse
    mkdir disk
    # shellcheck disable=SC2016 # for the inner shell
    expect 2 unshare -Urm sh -c 'mount -t tmpfs -o size=64k none disk && echo earlier >disk/kept &&
        "$0" save big.rouse -o disk/kept; status=$?; ls -A disk; cat disk/kept; exit $status' "$rouse"
    has err "No space left on device; the earlier file is unchanged"
    [[ $(<out) == $'kept\nearlier' ]] || fail "the disk holds something else"
}

test_a_file_size_limit_is_reported() {
    admit
    tell broadcast 1000
    mkdir -m 777 disk
    echo earlier >disk/kept
    expect 2 "${as_user[@]}" prlimit --fsize=4096 "$rouse" save "$patient" -o disk/kept
    has err "File too large"
    [[ $(ls -A disk) == kept && $(<disk/kept) == earlier ]] || fail "the earlier file suffered"
}

test_a_killed_process_leaves_its_recorder_file() {
    mkdir -m 777 crashes
    admit env ROUSE_RECORDER_DIR="$work/crashes" "$bin/patient"
    wedge
    kill -KILL "$patient"
    await is_gone "$patient"
    local file=(crashes/*"$patient"*)
    expect 1 rouse doctor "${file[0]}" --json
    blames out || fail "wrong blame"
    expect 1 rouse doctor "${file[0]}"
    has out "exited; last seen"
    expect 0 rouse save "${file[0]}" -o crash.rouse
    expect 1 rouse doctor crash.rouse --json
    blames out || fail "wrong blame once saved"
    head -c 5000 "${file[0]}" >short
    expect 2 rouse doctor short
    has err truncated
}

run_tests "$@"
