# Completion of cdg for fish. See cdg completion --help.
function __cdg_complete
    set -l words (commandline -opc)
    set -l last (commandline -ct)
    set -l program $words[1]
    set -e words[1]
    for line in (command $program completion fish --word=$words --word="$last" 2>/dev/null)
        if string match -q -- '/*' $line
            set -l head (string sub -s 2 -- $line)
            for path in (__fish_complete_path (string sub -s (string length -- $line) -- "$last"))
                printf '%s\n' "$head$path"
            end
        else
            printf '%s\n' $line
        end
    end
end
complete -c cdg -f -a '(__cdg_complete)'
