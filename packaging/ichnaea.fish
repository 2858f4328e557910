# Fish completion for ichnaea. `ichnaea --complete` says what to offer, so this always matches the installed version.

function __ichnaea_complete
    set -l words (commandline -opc)
    set -l raw (commandline -ct)
    set -l typed (string unescape -- "$raw")
    set -l program (string replace -r '^~/' "$HOME/" -- $words[1])
    type -q -- $program; or return
    set -l answer ($program --complete $words[2..] "$typed" 2>/dev/null)
    set -l head (string split -m1 ' ' -- "$answer[1]")
    set -l prefix "$head[2]"
    set -l value (string sub -s (math (string length -- "$prefix") + 1) -- "$raw")
    switch "$head[1]"
        case words
            string join \n -- $prefix$answer[2..]
        case files
            # Fish completes the arguments of a command that it does not know as files.
            string join \n -- $prefix(complete -C "__ichnaea_file $value")
        case folders
            string join \n -- $prefix(__fish_complete_directories "$value")
        case program
            complete -C (string join ' ' -- (string escape -- $words[(math $prefix + 1)..]) "$raw")
    end
end

complete -c ichnaea -f -a '(__ichnaea_complete)'
