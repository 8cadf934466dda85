#compdef leakwatch
# Commands and flags come from --help, so they are always those of the installed program.
local dashes=${words[(i)--]}
local -a choices

if (( dashes < CURRENT )); then
  shift dashes words
  (( CURRENT -= dashes ))
  _normal
elif (( CURRENT == 2 )); then
  choices=(${(f)"$($words[1] --help | sed -En '/^(Subc|C)ommands:/,/^$/ s/^  ([a-z][a-z-]*) */\1:/p')"})
  _describe command choices
elif [[ $words[CURRENT-1] == --fail-on ]]; then
  compadd leak suspect note
elif [[ $words[CURRENT-1] == --format ]]; then
  compadd text json html markdown junit perfetto
elif [[ $PREFIX == -* ]]; then
  compadd -- $($words[1] $words[2] --help 2>/dev/null | grep -Eo -- '--[a-z][a-z-]*')
else
  _files
fi
