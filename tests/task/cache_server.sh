#!/bin/bash
# The cache server, driven by the real redis-cli and redis-benchmark.
# shellcheck source=tests/support/sandbox.sh
source "$(dirname "$0")/../support/sandbox.sh"
stage "$ROUSE_BUILD_DIR/examples/cache_server"
find "$ROUSE_BUILD_DIR/lib" -name 'librouse-web.so*' -exec cp -a {} "$bin/lib" ';'

serve() {
    printf '# limits\r\nMax-Keys = 5000  # plenty\r\n\n' >settings
    chmod 644 settings
    start server "$bin/cache_server" --listen 127.0.0.1:0 --threads 3 --settings settings
    server=$pid
    await grep -q '^listening on' server.out
    port=$(sed -n 's/^listening on 127.0.0.1://p' server.out)
}

cli() { redis-cli -h 127.0.0.1 -p "$port" "$@"; }
benchmark() { expect 0 redis-benchmark -h 127.0.0.1 -p "$port" -q -c 24 "$@"; }
statistic() { cli info | tr -d '\r' | sed -n "s/^$1://p"; }

answers() {
    local wanted=$1 got
    got=$(cli "${@:2}")
    [[ $got == "$wanted"* ]] || fail "${*:2} gave \"$got\", not \"$wanted\""
}

# Sends bytes as they are, and prints all that comes back before the server hangs up.
raw() (
    exec 3<>"/dev/tcp/127.0.0.1/$port"
    printf '%b' "$1" >&3
    tr -d '\r' <&3 | tr '\n' ' '
)

test_commands() {
    serve
    answers PONG ping
    answers OK set 'a key' 'a value'
    answers 'a value' GET 'a key'
    answers 1 del 'a key' missing
    [[ -z $(cli get 'a key') ]] || fail "a deleted key is still there"
    answers 'ERR wrong number' get
    answers 'ERR unknown command' flushall
    answers OK set big 9223372036854775807
    answers 'ERR the value' incr big
    answers 78498 primes 1000000
    answers 'ERR PRIMES' primes -1
    [[ $(raw 'ping\n\r\n  echo  hi\r\nquit\r\n') == "+PONG \$2 hi +OK " ]] || fail "inline commands"
    [[ $(raw '*1\r\n$-5\r\n') == '-ERR the request is malformed ' ]] || fail "a negative length"

    head -c 700000 /dev/urandom >noise
    answers OK -x set blob <noise
    cli get blob | head -c 700000 | cmp - noise
}

test_statistics_come_from_every_worker_and_add_up() {
    serve
    before=$(statistic total_commands_processed)
    benchmark -n 3000 incr counter
    answers 3000 get counter
    commands=$(($(statistic total_commands_processed) - before))
    ((commands >= 3002 && commands <= 3010)) || fail "counted $commands commands"
    for worker in 0 1 2; do
        [[ $(statistic "worker$worker") != connections=0,* ]] || fail "worker $worker had no client"
    done
    benchmark -n 3000 -r 1000 -P 8 -t ping,set,get
    (($(statistic keyspace_hits) > 1000)) || fail "too few hits"
}

test_a_reload_reaches_every_worker_and_a_bad_file_changes_nothing() {
    serve
    answers OK set first value
    echo 'max-keys 1' >settings
    kill -HUP "$server"
    await grep -q '^reloaded' server.out
    [[ $(cli info | grep -c 'settings=2') == 3 ]] || fail "a worker kept the old settings"
    answers OOM set another value
    echo 'max-keys lots' >settings
    kill -HUP "$server"
    await grep -q '^kept the old settings' server.out
    has server.err 'settings:1: the value must be'
    answers OOM set another value
}

test_starting_and_stopping() {
    serve
    expect 1 "$bin/cache_server" --listen "127.0.0.1:$port"
    has err "cannot bind to 127.0.0.1:$port"

    # It stops cleanly, though a client is in the middle of a request.
    exec 4<>"/dev/tcp/127.0.0.1/$port"
    printf 'ping\r\n*2\r\n' >&4
    read -r _ <&4
    kill -TERM "$server"
    wait "$server" || fail "the server exited with $?"
    has server.out stopped
}

run_tests "$@"
