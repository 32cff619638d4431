# Three llama-servers on this machine, all serving SmolLM2-135M-Instruct at Q8_0.
# scripts/demo fetches the server and the model, and sets the two variables.
# The prices are examples, not quotes.
name: demo
model: SmolLM2-135M-Instruct
workload:
  max_tokens: 24
  concurrency: [1, 2, 4]
requirements:
  correctness: standard
reference: reference
platforms:
  reference:
    precision: q8_0
    launch: >-
      "$SHAKEDOWN_LLAMA_SERVER" --model "$SHAKEDOWN_DEMO_MODEL" --alias {model} --port {port}
      --parallel 4 --ctx-size 2048 --flash-attn on
    cost: {rental_per_hour: 0.10}

  # Another attention kernel: it rounds differently, and is just as right.
  no-flash-attention:
    precision: q8_0
    launch: >-
      "$SHAKEDOWN_LLAMA_SERVER" --model "$SHAKEDOWN_DEMO_MODEL" --alias {model} --port {port}
      --parallel 4 --ctx-size 2048 --flash-attn off
    cost: {rental_per_hour: 0.08}

  # A porting fault: Llama's default RoPE base, where this model was trained with 100,000.
  wrong-rope-base:
    precision: q8_0
    launch: >-
      "$SHAKEDOWN_LLAMA_SERVER" --model "$SHAKEDOWN_DEMO_MODEL" --alias {model} --port {port}
      --parallel 4 --ctx-size 2048 --flash-attn on --rope-freq-base 10000
    cost: {rental_per_hour: 0.05}
