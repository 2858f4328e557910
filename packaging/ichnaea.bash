# Bash completion for ichnaea. `ichnaea --complete` says what to offer, so this always matches the installed version.

# Prints a word without its quotes and backslashes. Nothing in it is evaluated.
_ichnaea_unquote() {
    local text=$1 quote='' letter i
    for ((i = 0; i < ${#text}; i++)); do
        letter=${text:i:1}
        if [[ $letter == "$quote" ]]; then
            quote=
        elif [[ -z $quote && $letter == [\'\"] ]]; then
            quote=$letter
        elif [[ $letter == \\ && $quote != \' ]]; then
            ((i++))
            printf %s "${text:i:1}"
        else
            printf %s "$letter"
        fi
    done
}

# Bash splits words at = and :, so this joins them again. It fills `words` up to the cursor, and `starts` with the place
# of each in COMP_WORDS.
_ichnaea_words() {
    local rest=${COMP_LINE:0:COMP_POINT} part i
    for ((i = 0; i <= COMP_CWORD; i++)); do
        if ((i == 0)) || [[ $rest == [[:space:]]* ]]; then
            words+=('')
            starts+=("$i")
            rest=${rest#"${rest%%[![:space:]]*}"}
        fi
        part=${rest:0:${#COMP_WORDS[i]}}
        words[-1]+=$part
        rest=${rest:${#part}}
    done
    for i in "${!words[@]}"; do
        [[ ${words[i]} != *[\'\"\\]* ]] || words[i]=$(_ichnaea_unquote "${words[i]}")
    done
}

# Offers those lines of standard input that, after the prefix $1, start with the word $2. Bash replaces only the end of
# that word, $3. The names in a trace can hold anything, so they are quoted and never evaluated.
_ichnaea_offer() {
    local before=${COMP_LINE:0:COMP_POINT-${#3}} kept=${2%"$(_ichnaea_unquote "$3")"} word
    while IFS=$'\t' read -r word _; do
        word=$1$word
        [[ $word == "$2"* ]] || continue
        word=${word#"$kept"}
        case $before in
        *\') word=${word//\'/\'\\\'\'} ;;
        *\") [[ $word != *[\"\\\$\`!]* ]] || continue ;;
        *) printf -v word %q "$word" && word=${word//\\,/,} ;;
        esac
        COMPREPLY+=("$word")
    done
}

_ichnaea_files() {
    compopt -o filenames 2>/dev/null
    mapfile -t COMPREPLY < <(compgen "$1" -- "$2")
}

_ichnaea() {
    local words=() starts=() kind prefix
    COMPREPLY=()
    _ichnaea_words
    {
        read -r kind prefix
        case $kind in
        words) _ichnaea_offer "$prefix" "${words[-1]}" "$2" ;;
        files) _ichnaea_files -f "$2" ;;
        folders) _ichnaea_files -d "$2" ;;
        esac
    } < <("${words[0]/#\~\//$HOME/}" --complete "${words[@]:1}" 2>/dev/null)
    if [[ $kind != program ]]; then
        return 0
    elif declare -F _command_offset >/dev/null; then
        _command_offset "${starts[prefix]}"
    elif ((prefix == ${#words[@]} - 1)); then
        _ichnaea_files -c "$2"
    else
        _ichnaea_files -f "$2"
    fi
}

complete -F _ichnaea ichnaea
