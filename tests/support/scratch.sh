# shellcheck shell=bash
# For scripts that act as a user would: moves to a scratch folder outside the checkout. On exit it
# ends the script's background jobs and removes the folder.

# Short, because LTTng's socket paths must fit in a sockaddr_un.
scratch=$(mktemp -d /tmp/rouse.XXXXXX)
chmod 777 "$scratch"
umask 022
cd "$scratch" || exit
export LTTNG_HOME=$scratch LTTNG_UST_REGISTER_TIMEOUT=60000

# Root's LTTng daemon is the whole machine's, so only another user can have a private one.
as_user=()
if [[ $EUID -eq 0 ]]; then
    as_user=(setpriv --reuid=65534 --regid=65534 --clear-groups env "HOME=$scratch")
fi

clean_up() {
    local pids
    mapfile -t pids < <(jobs -p)
    [[ ${#pids[@]} -eq 0 ]] || kill "${pids[@]}" 2>/dev/null || true
    wait
    rm -rf "$scratch"
}
trap clean_up EXIT

fail() {
    echo "FAIL: $*" >&2
    exit 1
}

# Shows the command's output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) || fail "$*"$'\n'"$output"
}

wait_until() {
    local deadline=$((SECONDS + 60))
    until "$@"; do
        ((SECONDS < deadline)) || fail "gave up waiting for: $*"
        sleep 0.05
    done
}

lttng_answers() {
    "${as_user[@]}" lttng -n list &>/dev/null
}

start_lttng() {
    "${as_user[@]}" lttng-sessiond --no-kernel --quiet &
    wait_until lttng_answers
}
