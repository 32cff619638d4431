# yaml-language-server: $schema=../schema/plan.schema.json
# Is MI300X cheaper than the H100s in production, with AMD's AITER kernels or without?
#   shakedown run examples/amd.yaml --dry-run
# The hosts, prices and days are invented. Put in your own, and your own prompts.
name: amd-migration
model: meta-llama/Llama-3.3-70B-Instruct
workload:
  file: prompts.jsonl
  max_tokens: 256
  demand: 60/s
requirements:
  correctness: standard
  ttft_p99: 2s
  tpot_p99: 60ms
  errors: 1%
  features: [json_schema, prefix_caching]
economics:
  currency: USD
  years: 2
  utilization: 50%
  engineer_day: 900
  upgrades_per_year: 6
  overlap_months: 1
reference: h100
platforms:
  # Live production gets two requests at a time, so its capacity is stated and not measured.
  h100:
    url: https://llm.example/v1
    api_key_env: H100_KEY
    dedicated: false
    devices: 4
    cost: {rental_per_hour: 9.20, capacity: [9/s, 11/s]}

  # These two share their devices. shakedown has only one of them up at a time.
  mi300x: &mi300x
    url: http://amd-1.example:8000
    exec: ssh amd-1.example
    launch: vllm serve {model} --port 8000 --tensor-parallel-size 2 --enable-prefix-caching
    env: {VLLM_ROCM_USE_AITER: "0"}
    devices: 2
    telemetry: [{tool: amd-smi, devices: [0, 1]}]
    versions:
      rocm: {command: cat /opt/rocm/.info/version}
    cost: {rental_per_hour: [4.00, 5.00]}
    engineering:
      - {what: images and tuning, days: [10, 30], days_per_upgrade: 2}

  mi300x-aiter:
    <<: *mi300x
    env: {VLLM_ROCM_USE_AITER: "1"}
