# yaml-language-server: $schema=../schema/plan.schema.json
# A pilot of three simulated servers. It needs no model:
#   shakedown run examples/simulated.yaml --quick
# The prices are invented. docs/simulator.md explains the flags.
name: simulated
model: sim
workload:
  max_tokens: 32
requirements:
  correctness: standard
  ttft_p90: 2s
  tpot_p90: 100ms
reference: reference
platforms:
  reference:
    launch: shakedown sim --port {port} --ttft 5ms --tpot 1ms
    cost: {rental_per_hour: 4.00}
  # Other kernels round differently, which is no fault.
  honest:
    launch: shakedown sim --port {port} --ttft 5ms --tpot 1ms --fault noise=0.05
    cost: {rental_per_hour: 3.00}
  # Right alone, wrong from 3 streams up.
  wrong-under-load:
    launch: shakedown sim --port {port} --ttft 5ms --tpot 1ms --fault noise=1@streams=3
    cost: {rental_per_hour: 2.00}
