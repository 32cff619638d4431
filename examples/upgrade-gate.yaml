# yaml-language-server: $schema=../schema/plan.schema.json
# Gates each driver or engine upgrade in CI, against a run that you accepted. No second cluster.
#   Once:              shakedown run examples/upgrade-gate.yaml --out runs/accepted
#   For each upgrade:  shakedown run examples/upgrade-gate.yaml --reference runs/accepted --out runs/gate
# The first run has nothing to be compared with, so it ends as inconclusive.
# The exit code fails the job. runs/gate has junit.xml for CI, and report.md for the pull request.
name: upgrade-gate
model: Qwen/Qwen3-8B
workload:
  file: prompts.jsonl
  max_tokens: 128
requirements:
  correctness: standard
  regression: 10%                  # How much slower than the accepted run it may be.
  ttft_p99: 2s
  errors: 1%
  features: [tools, json_schema]
platforms:
  serving:
    launch: vllm serve {model} --port {port} --enable-auto-tool-choice --tool-call-parser hermes
    devices: 1
    # The report shows which of these changed.
    versions:
      driver: {command: "nvidia-smi --query-gpu=driver_version --format=csv,noheader"}
      packages: {command: "pip freeze | grep -iE 'vllm|torch|flashinfer'"}
