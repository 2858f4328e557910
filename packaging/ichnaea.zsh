#compdef ichnaea
# Zsh completion for ichnaea. `ichnaea --complete` says what to offer, so this always matches the installed version.

local program=${${(Q)words[1]}/#\~\//$HOME/} typed=$PREFIX
local -a answer candidates
[[ -n $compstate[quote] ]] || typed=${(Q)typed}
answer=("${(@f)$("$program" --complete "${(@Q)words[2,CURRENT-1]}" "$typed" 2>/dev/null)}")
local kind=${answer[1]%% *} prefix=${answer[1]#* }

if [[ $kind == program ]]; then
    shift $prefix words
    ((CURRENT -= prefix))
    _normal
    return
fi

[[ -z $prefix ]] || compset -p $#prefix
case $kind in
files) _files ;;
folders) _files -/ ;;
words)
    # _describe takes WORD:DESCRIPTION, with a backslash before each colon or backslash in the word.
    candidates=("${(@)${(@)${(@)answer[2,-1]//\\/\\\\}//:/\\:}/$'\t'/:}")
    _describe 'ichnaea' candidates
    ;;
*) return 1 ;;
esac
