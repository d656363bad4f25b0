#!/usr/bin/env bash
# The command line: help, typed values, mistakes, the man page and completion.
# shellcheck source=tests/cli/patient.sh
source "$(dirname "$0")/patient.sh"
cli=$(realpath "$(dirname "$0")/../../web/cli")
commands=(ps attach open state doctor stacks save record export)

refused() {
    local words=$1
    shift
    expect 2 rouse "$@"
    has err "$words"
    [[ ! -s out ]] || fail "$* printed to standard output"
}

test_every_command_has_help_with_examples() {
    expect 0 rouse --help
    mv out overview
    for command in "${commands[@]}"; do
        has overview "  $command "
        expect 0 rouse "$command" --help
        has out "Examples:"
        has out "  rouse $command"
    done
    expect 0 rouse help doctor
    has out "--threshold DURATION"
    expect 0 rouse --version
    has out "rouse "
    expect 2 rouse
    has err "Usage:"
}

test_mistakes_are_named() {
    refused 'no command "docter"' docter 1
    refused 'rouse doctor 4711' 4711
    refused 'usage: rouse doctor SOURCE' doctor
    refused 'unknown option --nope' doctor 1 --nope
    refused 'unknown option -x' doctor 1 -x
    refused 'has no option --for' doctor 1 --for 5s
    refused '--since needs a value' doctor 1 --since
    refused 'not both' doctor 1 2
    refused 'say where to write' save 1
    refused 'with a unit' doctor 1 --threshold 5
    refused 'with a unit' doctor 1 --threshold -5ms
    refused 'above zero' record 1 -o x --for 0s
    refused 'not a time of day' doctor 1 --since 25:00
    refused 'is not a folder' doctor 1 --debug-dir absent
    refused '--children needs a pid' doctor file --children
    refused 'record needs a pid' record file -o x
    refused 'no such file' doctor absent.rouse
}

test_durations_are_taken_as_typed() {
    admit
    for typed in 90s '1.5 min' ' 1m30s ' 90000MS '90 Seconds'; do
        expect 0 rouse doctor "$patient" --json --threshold "$typed"
        json out '.threshold_ns == 90000000000'
    done
    expect 0 rouse doctor --threshold 1.5 min " $patient " --json
    json out '.threshold_ns == 90000000000'
}

completions() {
    COMP_WORDS=(rouse "$@") COMP_CWORD=$# COMPREPLY=()
    _rouse
    printf '%s\n' "${COMPREPLY[@]}" | sort
}

test_man_page_and_completion_have_every_option() {
    # shellcheck source=web/cli/rouse.bash
    source "$cli/rouse.bash"
    groff -man -Tascii -P-cbou -rHY=0 -ww "$cli/rouse.1" >manual 2>err
    [[ ! -s err ]] || fail "groff has warnings"
    completions '' >offered
    for command in "${commands[@]}"; do
        has offered "$command"
        has manual "rouse $command"
        rouse "$command" --help | sed -n '/^Options/,/^$/p' | grep -o -- '--[a-z-]*' | sort >options
        completions "$command" -- | diff - options || fail "$command completes other options"
        while read -r option; do
            has manual "$option"
            has "$cli/../../docs/command.md" "$option"
        done <options
    done
}

test_completion_offers_pids() {
    # shellcheck source=web/cli/rouse.bash
    source "$cli/rouse.bash"
    admit
    completions attach '' >offered
    grep -qx "$patient" offered || fail "the patient's pid is not offered"
}

run_tests "$@"
