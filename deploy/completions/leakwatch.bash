# Commands and flags come from --help, so they are always those of the installed program.
_leakwatch() {
  local word=${COMP_WORDS[COMP_CWORD]} choices i
  for ((i = 2; i < COMP_CWORD; i++)); do
    if [[ ${COMP_WORDS[i]} == -- ]]; then
      declare -F _command_offset >/dev/null && _command_offset $((i + 1))
      return
    fi
  done

  if ((COMP_CWORD == 1)); then
    choices="--help --version $("$1" --help | sed -En '/^(Subc|C)ommands:/,/^$/ s/^  ([a-z][a-z-]*).*/\1/p')"
  elif [[ $3 == --fail-on ]]; then
    choices="leak suspect note"
  elif [[ $3 == --format ]]; then
    choices="text json html markdown junit perfetto"
  elif [[ $word == -* ]]; then
    choices=$("$1" "${COMP_WORDS[1]}" --help 2>/dev/null | grep -Eo -- '--[a-z][a-z-]*' | sort -u)
  elif [[ $3 == mark ]]; then
    choices="begin end"
  fi
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _leakwatch leakwatch
