#!/usr/bin/env bash
# Runs honest pairs and planted faults on trained models, on vLLM, SGLang, llama-server and LiteLLM.
# Usage: benchmarks/real_matrix.sh [ROW...]. It installs about 15 GB; see docs/benchmarks.md.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$(realpath "$0")")/../scripts/common.sh"
# shellcheck source=benchmarks/get_engines.sh
source "$root/benchmarks/get_engines.sh"

if [[ -z ${SHAKEDOWN_BIN:-} ]]; then "$root/scripts/build"; fi
python=$(get_python)
LLAMA_SERVER=$(get_llama_server)
FAST_GGML=$(get_fast_ggml)
VLLM=$(get_vllm)
LITELLM=$(get_litellm)
SGLANG_PYTHON=$(get_sglang)
export LLAMA_SERVER FAST_GGML VLLM LITELLM SGLANG_PYTHON CACHE=$cache
export SHAKEDOWN_BIN=${SHAKEDOWN_BIN:-$root/build/shakedown}

granite=$(get_checkpoint granite ibm-granite/granite-3.1-1b-a400m-instruct generation_config.json)
dense=$(get_checkpoint smollm2-360m HuggingFaceTB/SmolLM2-360M-Instruct)
get_checkpoint smolvlm HuggingFaceTB/SmolVLM-256M-Instruct preprocessor_config.json \
  processor_config.json chat_template.json generation_config.json >/dev/null
small=$(get_smollm2_checkpoint)
[[ -s $cache/thinker/tokenizer.json ]] ||
  "$(dirname "$VLLM")/python" "$root/tools/teach_thinking.py" "$small" "$cache/thinker"
for precision in q8_0 q4_0; do
  for checkpoint in "$granite" "$dense"; do get_gguf "$checkpoint" "$precision" >/dev/null; done
done
get_smollm2 f16 >/dev/null
get_smollm2 q4_0 >/dev/null
exec "$python" "$root/benchmarks/real_matrix.py" "$@"
