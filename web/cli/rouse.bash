# shellcheck shell=bash
# Bash completion for rouse(1).

_rouse_options() {
    local serves='--listen --token-file --allowed-hosts --threshold'
    case $1 in
    ps) echo --json ;;
    doctor) echo --children --pid --debug-dir --json --since --open --threshold ;;
    attach) echo --children --debug-dir "$serves" ;;
    open) echo --pid --debug-dir "$serves" ;;
    state) echo --children --pid --debug-dir --json ;;
    stacks) echo --children --debug-dir ;;
    save | export) echo --children --pid --debug-dir --output ;;
    record) echo --children --debug-dir --output --for --no-steps ;;
    esac
}

_rouse_offer() {
    mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen "$@" -- "${COMP_WORDS[COMP_CWORD]}")
}

_rouse_offer_paths() {
    compopt -o filenames 2>/dev/null || true
    _rouse_offer "$1"
}

_rouse() {
    local command=${COMP_WORDS[1]}
    COMPREPLY=()
    if ((COMP_CWORD == 1)) || [[ $command == help ]]; then
        _rouse_offer -W 'ps doctor attach open state stacks save record export help'
        return
    fi
    case ${COMP_WORDS[COMP_CWORD - 1]} in
    -o | --output | --token-file) _rouse_offer_paths -f && return ;;
    --debug-dir) _rouse_offer_paths -d && return ;;
    --for | --since | --threshold | --pid | --listen | --allowed-hosts) return ;;
    esac
    if [[ $command == ps || ${COMP_WORDS[COMP_CWORD]} == -* ]]; then
        _rouse_offer -W "$(_rouse_options "$command") --help"
        return
    fi
    if [[ $command != open ]]; then
        _rouse_offer -W "$("${COMP_WORDS[0]}" ps 2>/dev/null | awk 'NR > 1 { print $1 }')"
    fi
    if [[ $command != attach && $command != record ]]; then
        _rouse_offer_paths -f
    fi
}

complete -F _rouse rouse
