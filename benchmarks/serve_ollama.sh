#!/usr/bin/env bash
# serve_ollama.sh PORT GGUF: serves one file as `smollm2`, from a store of its own.
set -euo pipefail
OLLAMA_MODELS=$(mktemp -d)
trap 'rm -rf "$OLLAMA_MODELS"' EXIT
export OLLAMA_MODELS OLLAMA_HOST=127.0.0.1:$1 OLLAMA_NUM_PARALLEL=4 OLLAMA_NO_CLOUD=1

# Ollama doesn't read the checkpoint's template, and penalizes repeats unless told not to.
cat >"$OLLAMA_MODELS/Modelfile" <<EOF
FROM $2
TEMPLATE """{{ range \$i, \$m := .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}{{ if ne (len (slice \$.Messages \$i)) 1 }}<|im_end|>
{{ else if ne .Role "assistant" }}<|im_end|>
<|im_start|>assistant
{{ end }}{{ end }}"""
SYSTEM You are a helpful AI assistant named SmolLM, trained by Hugging Face
PARAMETER repeat_penalty 1
PARAMETER num_ctx 512
PARAMETER num_thread 1
EOF
"${OLLAMA:-ollama}" serve &
until "${OLLAMA:-ollama}" create smollm2 -f "$OLLAMA_MODELS/Modelfile"; do
  kill -0 $!
  sleep 1
done
wait
