# Bash completion for ichnaea. Commands and options come from --help, so they always match the installed version.

# Offers those lines of standard input that start with the word being typed. They are never evaluated, as the names
# in a trace can hold anything.
_ichnaea_offer() {
    local word
    while IFS= read -r word; do
        if [[ -n $word && $word == "$current"* ]]; then
            printf -v word %q "$word"
            COMPREPLY+=("$word")
        fi
    done
}

_ichnaea_files() {
    compopt -o filenames 2>/dev/null
    mapfile -t COMPREPLY < <(compgen "$@" -- "$current")
}

_ichnaea_objects() {
    local i trace=ichnaea.trace
    for ((i = 2; i < COMP_CWORD - 1; i++)); do
        [[ ${COMP_WORDS[i]} != -i && ${COMP_WORDS[i]} != --input ]] || trace=${COMP_WORDS[i + 1]}
    done
    "$program" info --json -i "$trace" 2>/dev/null | grep -o '"id":[0-9]*,"name":"[^"]*' | sed 's/.*"//' | sort -u
}

# Prints the name that --help gives to an option's value; nothing for a switch.
_ichnaea_operand() {
    [[ $1 =~ ^--?[a-z-]+$ ]] || return 0
    sed -En "/^ +(-., )?$1[ =,]/s/^ +(-., )?--[a-z-]+[ =]([^ ]+).*/\2/p" <<<"$help"
}

_ichnaea_value() {
    case $1 in
    FILE) _ichnaea_files -f ;;
    DIR) _ichnaea_files -d ;;
    NAME) [[ $previous != --object ]] || _ichnaea_offer < <(_ichnaea_objects) ;;
    PID) _ichnaea_offer < <(cd /proc && printf '%s\n' [0-9]*) ;;
    VIEW) _ichnaea_offer < <(printf '%s\n' site object field thread tree) ;;
    FORMAT) _ichnaea_offer < <(printf '%s\n' json jsonl perfetto sqlite folded html) ;;
    KIND*) _ichnaea_offer < <(printf '%s\n' read write update unseen watch unwatch mark probe kernel call return sync \
        syscall signal) ;;
    [a-z]*\|*) _ichnaea_offer <<<"${1//|/$'\n'}" ;;
    esac
}

# Prints the place of the program that `record` or `hunt` is to run, if the cursor has reached it.
_ichnaea_program_place() {
    local i
    for ((i = 2; i <= COMP_CWORD; i++)); do
        if [[ ${COMP_WORDS[i]} == -- ]] && ((i < COMP_CWORD)); then
            echo $((i + 1))
            return
        elif [[ ${COMP_WORDS[i]} == [=:]* ]]; then # bash splits words there
            ((i++))
        elif [[ ${COMP_WORDS[i]} != -* ]]; then
            echo "$i"
            return
        elif [[ ${COMP_WORDS[i + 1]-} != = && -n $(_ichnaea_operand "${COMP_WORDS[i]}") ]]; then
            ((i++))
        fi
    done
}

_ichnaea() {
    local program=${1/#\~\//$HOME/} current=$2 previous=$3 command=${COMP_WORDS[1]} help operand place=
    COMPREPLY=()
    if ((COMP_CWORD == 1)) || [[ $command == help ]]; then
        _ichnaea_offer < <("$program" --help | sed -En '/^Example/q; s/^  ([a-z]+) .*/\1/p')
        [[ $current != -* ]] || _ichnaea_offer < <(printf '%s\n' --help --version)
        return
    fi
    help=$("$program" "$command" --help 2>/dev/null) || return 0
    [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
    operand=$(_ichnaea_operand "$previous")
    [[ $command != record && $command != hunt ]] || place=$(_ichnaea_program_place)

    if [[ -n $place ]] && declare -F _command_offset >/dev/null; then
        _command_offset "$place"
    elif [[ $place == "$COMP_CWORD" ]]; then
        _ichnaea_files -c
    elif [[ -n $place ]]; then
        _ichnaea_files -f
    elif [[ -n $operand ]]; then
        _ichnaea_value "$operand"
    elif [[ $current == -* ]]; then
        _ichnaea_offer < <(sed -En 's/^ +(-., )?(--[a-z-]+).*/\2/p' <<<"$help")
    else
        case $command in
        control) _ichnaea_offer < <(printf '%s\n' pause resume detach) ;;
        show) _ichnaea_offer < <(_ichnaea_objects) ;;
        diff | symbols | probes) _ichnaea_files -f ;;
        esac
    fi
}

complete -F _ichnaea ichnaea
