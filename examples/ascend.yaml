# yaml-language-server: $schema=../schema/plan.schema.json
# Should a model move from rented H100s to bought Ascend 910Bs?
#   shakedown run examples/ascend.yaml --dry-run
# The hosts, prices and days are invented. Put in your own, and your own prompts.
name: ascend-migration
model: Qwen/Qwen3-30B-A3B
workload:
  file: prompts.jsonl
  max_tokens: 256
  demand: 200/s
requirements:
  correctness: standard
  ttft_p99: 2s
  tpot_p99: 50ms
  errors: 1%
  context: 32k
  features: [tools, json_schema]
  recovery: 10min                  # This turns the fault drills on.
  observability: [device_health, queue]
economics:
  currency: USD
  years: 4
  utilization: [40%, 60%]
  discount_rate: 8%
  electricity_per_kwh: 0.12
  pue: 1.3
  engineer_day: 900
  engineer_year: 200000
  upgrades_per_year: 4
  models_per_year: 3
  overlap_months: 2
  spares: 1
reference: h100
platforms:
  h100:
    url: http://gpu-1.example:8000
    api_key_env: H100_KEY
    dedicated: true                # A replica out of rotation, so it may be loaded fully.
    precision: bf16
    devices: 4
    telemetry: ["http://gpu-1.example:9400/metrics"]
    cost:
      rental_per_hour: 9.20
      contract: {replicas: 4, months_left: 6}
    engineering:
      - {what: upkeep, days_per_upgrade: 1, days_per_model: 2, staff: 0.25}

  ascend:
    url: http://npu-1.example:8000
    exec: ssh npu-1.example
    launch: >-
      vllm serve /models/Qwen3-30B-A3B-W8A8 --served-model-name {model} --port 8000
      --quantization ascend --tensor-parallel-size 4 --max-model-len 32768
      --enable-auto-tool-choice --tool-call-parser hermes
    precision: w8a8
    devices: 4
    telemetry: [npu-smi]
    versions:
      driver: {command: cat /usr/local/Ascend/driver/version.info}
      packages: {command: "pip freeze | grep -iE 'vllm|torch'"}
    cost:
      purchase: [70000, 90000]
      life_years: 4
      residual: 5%
      host_power_w: 600            # npu-smi sees only the devices.
      hosting_per_month: 400
      support_per_month: 500
      fallback_per_month: 3000
      delay_months: [2, 5]
    engineering:
      - {what: porting and plugin patches, days: [30, 60, 150], days_per_upgrade: [3, 8]}
      - {what: quantizing each new model, days_per_model: [5, 15]}
      - {what: operations, staff: 0.5, incidents_per_year: [4, 12], days_per_incident: 2}
    checklist:
      supply: Ask for the lead time of a replacement card.
      community: Check how far the plugin trails the vLLM release that you need.
      fallback: Keep the H100 deployment ready to scale up.
