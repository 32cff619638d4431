# shellcheck shell=bash
_shakedown() {
  local offered
  offered=$("$1" __complete "${COMP_WORDS[@]:1:COMP_CWORD}")
  COMPREPLY=()
  [[ -z $offered ]] || mapfile -t COMPREPLY <<<"$offered"
}
complete -o default -F _shakedown shakedown
