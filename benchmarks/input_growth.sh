#!/usr/bin/env bash
# input_growth.sh [INPUT...]: the cost of each input at its usual size and at ten times that; see
# docs/limits.md.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$(realpath "$0")")/../scripts/common.sh"

if [[ -z ${SHAKEDOWN_BIN:-} ]]; then "$root/scripts/build"; fi
need_packages python3 time
exec python3 "$root/benchmarks/input_growth.py" "${SHAKEDOWN_BIN:-$root/build/shakedown}" "$@"
