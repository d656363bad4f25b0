# shellcheck shell=bash
# What each of ./dev's subcommands needs from the system, and how to get it.

# Debian and Ubuntu package names. In PACKAGE:PROGRAM, that program on PATH will do instead.
declare -A package_groups=(
    [build]="gcc libc6-dev cmake:cmake ninja-build:ninja pkg-config:pkg-config liblttng-ust-dev
             libmicrohttpd-dev libcjson-dev libdw-dev libbabeltrace2-dev libcmocka-dev libuv1-dev"
    [test]="g++ clang libclang-rt-dev git:git nodejs:node npm:npm chromium:chromium locales
        lttng-tools
            babeltrace2 redis-tools:redis-benchmark spin:spin gdb:gdb jq:jq curl:curl man-db:man
            procps:ps iproute2:ss wrk:wrk dpkg-dev file:file"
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

# unpack_packages FOLDER ARCHITECTURE PACKAGE...: extracts packages without installing them. It
# keeps package lists of its own, so it needs no root and leaves the system's architectures alone.
unpack_packages() {
    local folder=$PWD/$1 architecture=$2 state deb
    shift 2
    has_apt || die "this needs Debian's $architecture packages of: $*"
    echo "dev: unpacking $* for $architecture into $folder" >&2
    state=$(mktemp -d)
    mkdir -p "$state/partial" "$folder"
    local apt=(apt-get -qq -o "Dir::State::Lists=$state" -o "Dir::Cache=$state"
        -o Dir::State::status=/dev/null -o "APT::Sandbox::User=$(id -un)"
        -o "APT::Architecture=$architecture" -o "APT::Architectures=$architecture")
    "${apt[@]}" update || true # as in update_package_lists
    if ! (cd "$state" && "${apt[@]}" download "$@"); then
        rm -rf "$state"
        die "apt's sources do not offer these for $architecture: $*"
    fi
    for deb in "$state"/*.deb; do
        dpkg-deb --extract "$deb" "$folder"
    done
    rm -rf "$state"
}

# Installing the package would also start a server on every interface of this machine.
need_prometheus() {
    local packages=(prometheus)
    if [[ -x build/tools/usr/bin/promtool ]] ||
        { command -v prometheus && command -v promtool; } >/dev/null; then
        return 0
    elif ! has_apt; then
        echo "dev: the metrics test needs prometheus and promtool on PATH" >&2
        return 0
    fi
    # Later releases split the package.
    if apt-cache show promtool 2>/dev/null | grep '^Package:' >/dev/null; then
        packages+=(promtool)
    fi
    unpack_packages build/tools "$(dpkg --print-architecture)" "${packages[@]}"
}

need_aarch64() {
    need_packages aarch64
    [[ -f build/aarch64-root/usr/include/cmocka.h ]] ||
        unpack_packages build/aarch64-root arm64 libcmocka0 libcmocka-dev
}
