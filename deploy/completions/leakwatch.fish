# Commands and flags come from --help, so they are always those of the installed program.
function __leakwatch_commands
    leakwatch --help | sed -En '/^(Subc|C)ommands:/,/^$/ s/^  ([a-z][a-z-]*) */\1\t/p'
end

function __leakwatch_flags
    leakwatch (commandline -opc)[2] --help 2>/dev/null | grep -Eo -- '--[a-z][a-z-]*'
end

complete -c leakwatch -n __fish_use_subcommand -f -a '(__leakwatch_commands)'
complete -c leakwatch -n 'not __fish_use_subcommand; and not contains -- -- (commandline -opc)' -a '(__leakwatch_flags)'
complete -c leakwatch -n '__fish_seen_subcommand_from run' -l fail-on -x -a 'leak suspect note'
complete -c leakwatch -n '__fish_seen_subcommand_from report export' -l format -x -a 'text json html markdown junit perfetto'
