#compdef shakedown
_shakedown() {
  local -a offered
  offered=(${(f)"$(${words[1]} __complete "${(@)words[2,CURRENT]}")"})
  if (($#offered)); then compadd -a offered; else _files; fi
}
if [[ $funcstack[1] == _shakedown ]]; then _shakedown; else compdef _shakedown shakedown; fi
