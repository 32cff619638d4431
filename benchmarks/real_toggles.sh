#!/usr/bin/env bash
# Searches a real llama-server's toggles, on a small generated model; see docs/benchmarks.md.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$(realpath "$0")")/../scripts/common.sh"

if [[ -z ${SHAKEDOWN_BIN:-} ]]; then "$root/scripts/build"; fi
python=$(get_python)
server=$(get_llama_server)
model=$cache/tiny-f16.gguf
"$python" "$root/tools/tiny_model.py" "$model" --precision f16
exec "$python" "$root/benchmarks/real_toggles.py" "${SHAKEDOWN_BIN:-$root/build/shakedown}" \
  "$server" "$model" "${1:-$root/runs/real-toggles-$(date -u +%Y%m%d-%H%M%S)}"
