#!/usr/bin/env bash
# Drills a real llama-server beside an independent poller; see docs/benchmarks.md.
# Usage: benchmarks/real_drills.sh [RUNS [smollm2]]
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$(realpath "$0")")/../scripts/common.sh"

if [[ -z ${SHAKEDOWN_BIN:-} ]]; then "$root/scripts/build"; fi
python=$(get_python)
server=$(get_llama_server)
if [[ ${2:-} == smollm2 ]]; then
  model=$(get_smollm2 q8_0)
else
  model=$cache/tiny-q8_0.gguf
  "$python" "$root/tools/tiny_model.py" "$model" --precision q8_0
fi
exec "$python" "$root/benchmarks/real_drills.py" "${SHAKEDOWN_BIN:-$root/build/shakedown}" \
  "$server" "$model" --runs "${1:-1}"
