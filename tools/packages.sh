# shellcheck shell=bash
# What each of ./dev's subcommands needs from the system, and how to get it.

# Debian and Ubuntu package names. In PACKAGE:PROGRAM, that program on PATH will do instead.
declare -A package_groups=(
    [build]="gcc libc6-dev cmake:cmake ninja-build:ninja pkg-config:pkg-config liblttng-ust-dev
             libmicrohttpd-dev libcjson-dev libdw-dev libbabeltrace2-dev libcmocka-dev libuv1-dev"
    [test]="g++ clang libclang-rt-dev git:git nodejs:node npm:npm chromium:chromium lttng-tools
            babeltrace2 redis-tools:redis-benchmark spin:spin gdb:gdb jq:jq curl:curl man-db:man
            procps:ps dpkg-dev file:file make:make"
    [lint]="clang-format clang-tidy shellcheck:shellcheck git:git nodejs:node npm:npm g++
            libomp-dev libtbb-dev libpthreadpool-dev"
    [bench]="g++ clang nodejs:node cargo:cargo libomp-dev libtbb-dev libpthreadpool-dev
             librust-rayon-dev librust-tokio-dev"
    [package]="dpkg-dev file:file"
    [aarch64]="gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user:qemu-aarch64"
)

has_apt() {
    command -v apt-get >/dev/null && command -v dpkg-query >/dev/null
}

is_installed() {
    if [[ $1 == *:* ]]; then
        command -v "${1#*:}" >/dev/null
    else
        dpkg-query -W -f '${db:Status-Status}\n' "$1" 2>/dev/null | grep -x installed >/dev/null
    fi
}

as_root() {
    if [[ $EUID -eq 0 ]]; then
        "$@"
    elif command -v sudo >/dev/null; then
        sudo "$@"
    else
        die "there is no sudo here; as root, run: $*"
    fi
}

# One broken third-party source fails the update, yet leaves Debian's own lists usable.
update_package_lists() {
    as_root apt-get update -qq || echo "dev: going on with the package lists at hand" >&2
}

# need_packages GROUP...
need_packages() {
    local group entry missing=()
    for group in "$@"; do
        for entry in ${package_groups[$group]}; do
            is_installed "$entry" || missing+=("${entry%:*}")
        done
    done
    [[ ${#missing[@]} -gt 0 ]] || return 0
    if ! has_apt; then
        echo "dev: this needs your distribution's equivalents of these Debian packages:" \
            "${missing[*]}" >&2
        return 0
    fi
    echo "dev: installing ${missing[*]}" >&2
    update_package_lists
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
        -o DPkg::Lock::Timeout=300 "${missing[@]}" >/dev/null ||
        die "could not install: ${missing[*]}"
}

need_node_modules() {
    node -e 'process.exit(parseInt(process.versions.node) < 18 ? 1 : 0)' ||
        die "the tests and linters need Node.js 18 or later on PATH"
    if [[ ! node_modules/.package-lock.json -nt package-lock.json ]]; then
        echo "dev: installing the npm packages of package-lock.json into node_modules" >&2
        npm ci --ignore-scripts --no-audit --no-fund --loglevel=error >&2
    fi
}
