#!/usr/bin/env bash
# storage_fio.sh DIR [--pairs N] [--mib N]: shakedown's bandwidth beside fio's; see docs/storage.md.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$(realpath "$0")")/../scripts/common.sh"

if [[ -z ${SHAKEDOWN_BIN:-} ]]; then "$root/scripts/build"; fi
need_packages fio python3
exec python3 "$root/benchmarks/storage_fio.py" "${SHAKEDOWN_BIN:-$root/build/shakedown}" "$@"
