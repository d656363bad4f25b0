#!/usr/bin/env bash
# Checks one page of the manual against an installed rouse, by the rules in docs/contributing.md.
page=$(realpath "$1")
here=$(dirname "$(realpath "$0")")
# shellcheck source=../install/fixture.sh
source "$here/../install/fixture.sh"
shopt -s nullglob

check_links() {
    local target
    while read -r target; do
        [[ $target == *://* || -e $(dirname "$page")/${target%%#*} ]] ||
            fail "$page links to $target, which does not exist"
    done <blocks/links
}

has_main() {
    grep -q '^int main(' "$1"
}

check_program() {
    local flags status=0
    read -ra flags < <(pkg-config --cflags --libs rouse-web libuv)
    cc -Wall -Wextra -Werror -o "$1.out" "$1" "${flags[@]}"
    # Its input stays open, as a terminal's would.
    (cd home && exec "${as_user[@]}" timeout --kill-after=10 1 "../$1.out" <>../terminal) ||
        status=$?
    [[ $status -eq 0 || $status -eq 124 ]] || fail "$page: the program at line $1 gave $status"
}

# Errors go to the file `errors`.
compiles() {
    cat "$here/prelude.h" "$@" | cc -x c -fsyntax-only -Wall -Wextra -Werror -Wno-unused \
        -Wno-unused-parameter -I prefix/include - 2>errors
}

check_fragment() {
    if compiles "${definitions[@]}" "$1"; then
        definitions+=("$1")
    elif compiles "$1"; then # it defines a name again, so it starts a new example
        definitions=("$1")
    else
        mv errors errors-as-file
        compiles "${definitions[@]}" <(echo 'int body(void) {') "$1" <(echo 'return 0; }') ||
            fail "as a file:"$'\n'"$(<errors-as-file)"$'\n'"as a function's body:"$'\n'"$(<errors)"
    fi
}

has_findings() {
    "${as_user[@]}" rouse doctor "$PID" >/dev/null || [[ $? -ne 1 ]] || return 0
    return 1
}

start_scenario() {
    local url
    mkdir -p examples/rouse
    find "$ROUSE_BUILD_DIR/examples" -maxdepth 1 -type f -executable -exec cp {} examples \;
    cp "$libdir/rouse/librouse-lttng.so" examples/rouse # for those that link the fault build
    export PATH=$work/prefix/bin:$work/examples:$PATH
    start scenario scenario slow-broadcast
    export PID=$pid
    await grep -qs 'http://' scenario.out
    url=$(grep -om1 'http://[^ ]*' scenario.out)
    export URL=${url%%/\?*} TOKEN=${url#*token=}
    await has_findings
}

# The script gets a process group of its own, and ends that group when it is done.
run_commands() {
    start_daemon
    start_scenario
    cat - commands >script <<'EOF'
set -euo pipefail
trap 'status=$?; trap "" TERM; kill 0; wait; exit $status' EXIT
rouse() { command rouse "$@" || [[ $? -eq 1 && $1 == doctor ]]; }
lttng() { command lttng --no-sessiond --group=rouse-test "$@"; }
cd home
set -x
EOF
    setsid --wait "${as_user[@]}" env no_proxy='*' bash script </dev/null ||
        fail "$page: the last command above failed"
}

test_page() {
    mkdir blocks
    mkdir -m 777 home
    mkfifo terminal
    touch blocks/links commands
    awk -v folder=blocks -f "$here/blocks.awk" "$page"
    check_links
    install_into prefix
    export LD_LIBRARY_PATH=$libdir MANPATH=$work/prefix/share/man

    definitions=()
    has_commands=false
    for block in blocks/[0-9]*; do
        if [[ $block == *.sh ]]; then
            if grep -vE '^(\./dev|git clone) ' "$block" >>commands; then
                has_commands=true
            fi
        elif has_main "$block"; then
            check_program "$block"
            echo "cp ../$block app.c" >>commands
        else
            check_fragment "$block"
        fi
    done
    ! $has_commands || run_commands
}

run_tests
