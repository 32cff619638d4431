#!/usr/bin/env bash
# Drills a real llama-server beside an independent poller. Usage: benchmarks/real_drills.sh [RUNS]
# See docs/operations.md.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$(realpath "$0")")/../scripts/common.sh"

if [[ -z ${SHAKEDOWN_BIN:-} ]]; then "$root/scripts/build"; fi
python=$(get_python)
server=$(get_llama_server)
model=$(get_smollm2 q8_0)
exec "$python" "$root/benchmarks/real_drills.py" "${SHAKEDOWN_BIN:-$root/build/shakedown}" \
  "$server" "$model" --runs "${1:-1}"
