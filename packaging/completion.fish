function __shakedown_offers
  set -l words (commandline -opc)
  set -l last (commandline -ct)
  $words[1] __complete $words[2..] "$last"
end
complete -c shakedown -a '(__shakedown_offers)'
