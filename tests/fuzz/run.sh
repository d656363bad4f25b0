#!/usr/bin/env bash
# Builds the libFuzzer targets with clang, and runs them under a memory cap.
#
#   tests/fuzz/run.sh                        a short, seeded run of each
#   tests/fuzz/run.sh SECONDS [TARGET...]    that long each, from a new random seed
#
# An input that fails is kept in build/fuzz/failures; pass it to build/fuzz/tests/fuzz/fuzz_TARGET.
set -euo pipefail

root=$(realpath "$(dirname "$0")/../..")
build=$(dirname "${ROUSE_BUILD_DIR:-$root/build/default}")/fuzz
declare -A short_runs=([recorder]=1500 [saved]=3000 [query]=2000 [address]=50000 [duration]=50000)
seconds=${1:-}
targets=("${@:2}")
((${#targets[@]})) || targets=("${!short_runs[@]}")
[[ $seconds =~ ^[0-9]*$ ]] || { echo "usage: $0 [SECONDS [TARGET...]]" >&2 && exit 2; }

mkdir -p "$build/failures"
{
    cmake -S "$root" -B "$build" -G Ninja -DCMAKE_C_COMPILER=clang -DCMAKE_ASM_COMPILER=clang \
        -DCMAKE_BUILD_TYPE=RelWithDebInfo -DCMAKE_C_FLAGS_RELWITHDEBINFO='-O1 -g' \
        -DROUSE_SANITIZE=fuzzer-no-link,address,undefined -DROUSE_TESTS=ON -DROUSE_LTTNG=OFF \
        -DROUSE_STATIC=OFF && ninja -C "$build" fuzzers
} >"$build/build.log" 2>&1 || { tail -n 40 "$build/build.log" && exit 1; }

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
mkdir "${!short_runs[@]}"
"$build/tests/fuzz/fuzz_seeds"

seed() {
    local target=$1 number=0 text
    for text in "${@:2}"; do
        number=$((number + 1))
        printf %s "$text" >"$target/$number"
    done
}
seed address 127.0.0.1:80 '[::1]:8080' :0 'unix:/run/%p.sock' localhost dashboard.example:80
seed duration 250ms '1.5 s' '1h 30 Minutes' -2s 03:10:25 '40 µs'
seed query state findings stream broadcasts/1 'broadcasts?from=-2s&to=1.5ms&pool=a&limit=3' \
    'tasks?q=do&state=waiting&sort=age&order=desc&offset=1&limit=5' 'export?format=rouse' \
    'timeline?from=0&to=60ms&width=20&threads=1,2,3&snapshot=new' \
    'events?thread=2&kind=park&q=nap&order=desc&offset=2&limit=9&snapshot=1'

for target in "${targets[@]}"; do
    [[ -v short_runs[$target] ]] || { echo "the targets are: ${!short_runs[*]}" >&2 && exit 2; }
    length=(-seed=1 -runs="${short_runs[$target]}")
    [[ -z $seconds ]] || length=(-max_total_time="$seconds" -use_value_profile=1)
    "$build/tests/fuzz/fuzz_$target" "${length[@]}" -timeout=30 -rss_limit_mb=1024 \
        -malloc_limit_mb=256 -artifact_prefix="$build/failures/$target-" "$target" >log 2>&1 ||
        { grep -v '^#[0-9]' log | tail -n 60 && exit 1; }
    echo "$target: $(grep '^#[0-9]*.DONE' log)"
done
