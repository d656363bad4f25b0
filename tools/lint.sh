# shellcheck shell=bash
# ./dev lint: hands each file to the checkers of its language.

check_format() {
    clang-format --dry-run --Werror "$@"
}

# With fixed flags, not the compilation database, which lists the runtime twice: the fault build is
# a superset of the shipped one. The analyser's deep mode would take longer than all the tests.
check_tidy() {
    local flags
    read -ra flags < <(pkg-config --cflags libcjson libdw libmicrohttpd babeltrace2 lttng-ust)
    printf '%s\0' "$@" | xargs -0 -P "$(nproc)" -I{} clang-tidy --quiet {} -- \
        -std=gnu11 -Wall -Wextra -fopenmp -fno-caret-diagnostics \
        -I. -Iruntime/include -Iweb/include "${flags[@]}" \
        -D_GNU_SOURCE -DROUSE_FAULTS -DROUSE_VERSION='"0"' -DROUSE_PROVIDER_PATH='"."' \
        -DROUSE_SOURCE_DIR='"."' -DROUSE_BUILD_DIR='"."' \
        -Xclang -analyzer-config -Xclang mode=shallow
}

check_layers() {
    awk -f tools/layers.awk "$@"
}

check_eslint() {
    need_node_modules
    node_modules/.bin/eslint --max-warnings 0 --no-warn-ignored "$@"
}

check_types() {
    need_node_modules
    node_modules/.bin/tsc -p web/tsconfig.json
}

check_shell() {
    shellcheck --external-sources --source-path=SCRIPTDIR "$@"
}

check_lockfile() {
    if grep -Hn -m1 '"resolved"' "$@"; then
        echo "A download address ties the lockfile to one registry. Run npm install to drop it."
        return 1
    fi
}

# lint [PATH...]
lint() {
    local files=() failed=() file
    while IFS= read -rd '' file; do
        [[ ! -f $file ]] || files+=("$file")
    done < <(git ls-files -z --cached --others --exclude-standard -- "$@")
    [[ ${#files[@]} -gt 0 ]] || die "found no files to lint; is this a git checkout?"

    # run CHECK PATTERN
    run() {
        local matching
        mapfile -d '' matching < <(printf '%s\0' "${files[@]}" | grep -zE "$2")
        [[ ${#matching[@]} -gt 0 ]] || return 0
        echo "== $1: ${#matching[@]} files"
        "check_$1" "${matching[@]}" || failed+=("$1")
    }
    run format '\.(c|h|cpp)$'
    run layers '\.[chS]$'
    run shell '\.(sh|bash)$|^dev$|^\.ci/run$'
    run lockfile '^package-lock\.json$'
    run eslint '\.[cm]?js$'
    run types '^web/(ui/.*\.(js|ts)|tsconfig\.json)$'
    run tidy '\.c$'

    if [[ ${#failed[@]} -gt 0 ]]; then
        echo "dev: these checks failed: ${failed[*]}" >&2
        return 1
    fi
}
