# yaml-language-server: $schema=../schema/plan.schema.json
# Three llama-servers on this machine, all serving SmolLM2-135M-Instruct at Q8_0.
# scripts/demo fetches the server and the model, and sets the variables.
# The prices are examples, not quotes.
name: demo
model: SmolLM2-135M-Instruct
workload:
  file: prompts.jsonl
  max_tokens: 12
  concurrency: [1, 2, 4]
  context_ladder: []
  time_budget: 30s
requirements:
  # Short answers keep the demo to minutes on 2 cores, and are too few tokens for `standard`.
  correctness: lenient
reference: reference
platforms:
  reference:
    precision: q8_0
    launch: >-
      "$SHAKEDOWN_LLAMA_SERVER" --model "$SHAKEDOWN_DEMO_MODEL" --alias {model} --port {port}
      --parallel 4 --ctx-size 1024 --flash-attn on
    cost: {rental_per_hour: 0.10}

  # Another attention kernel: it rounds differently, and is just as right.
  no-flash-attention:
    precision: q8_0
    launch: >-
      "$SHAKEDOWN_LLAMA_SERVER" --model "$SHAKEDOWN_DEMO_MODEL" --alias {model} --port {port}
      --parallel 4 --ctx-size 1024 --flash-attn off
    cost: {rental_per_hour: 0.08}

  # A porting fault: the conversion left the attention weights' rows in the checkpoint's order.
  bad-conversion:
    precision: q8_0
    launch: >-
      "$SHAKEDOWN_LLAMA_SERVER" --model "$SHAKEDOWN_DEMO_BROKEN_MODEL" --alias {model} --port {port}
      --parallel 4 --ctx-size 1024 --flash-attn on
    cost: {rental_per_hour: 0.05}
