# yaml-language-server: $schema=../schema/plan.schema.json
# May FP8 or 4-bit weights replace BF16 on the same devices, and what would that save?
#   shakedown run examples/quantization.yaml --dry-run
# The prices and days are invented. Put in your own, and your own prompts: rows with an `expected`
# answer also show whether tasks still come out right.
name: quantization
model: Qwen/Qwen3-32B
workload:
  file: prompts.jsonl
  max_tokens: 256
  demand: 50/s
requirements:
  # Quantization moves the numbers on purpose. `strict` is for another kernel at the same precision.
  correctness: standard
  ttft_p99: 2s
  tpot_p99: 50ms
  features: [json_schema]
economics:
  currency: USD
  years: 1
  utilization: 60%
  engineer_day: 900
  models_per_year: 4
reference: bf16
platforms:
  # All three are launched on this host, one at a time.
  bf16: &same-devices
    launch: vllm serve {model} --port {port} --tensor-parallel-size 2
    precision: bf16
    devices: 2
    telemetry: [{tool: nvidia-smi, devices: [0, 1]}]
    cost: {rental_per_hour: 4.60}

  fp8:
    <<: *same-devices
    model: Qwen/Qwen3-32B-FP8
    precision: fp8
    engineering: [{what: checking each new model, days_per_model: 1}]

  awq:
    <<: *same-devices
    model: Qwen/Qwen3-32B-AWQ
    precision: w4a16
    engineering: [{what: calibrating each new model, days_per_model: [2, 5]}]
