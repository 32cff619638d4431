name: triage
model: org/model
seed: 7
workload: {file: rows.jsonl, max_tokens: 128, demand: 600/min, rate: [2/s, 5/s], burstiness: 0.5}
requirements:
  correctness: strict
  ttft_p99: 1.5s
  errors: 0.1%
  context: 16k
  features: [tools, json_schema]
timeouts: {connect: 5s, total: 10min}
economics: {years: 3, utilization: [40%, 60%], electricity_per_kwh: 0.2, spares: 10%, current: old}
reference: old
platforms:
  old: &shared
    url: https://gpu-1:8000/v1
    api_key_env: KEY
    headers: {X-Team: blue}
    extra_body: {top_k: 1, stop: [a, "2"]}
    cost: {rental_per_hour: [15, 18.40, 20], contract: {replicas: 4, months_left: 18}}
  new:
    <<: *shared
    accelerator: {like: h100, memory_gb: 96}
    cost: {purchase: 250000, life_years: 4, power_w: 8000}
    engineering: [{incidents_per_year: 4, days_per_incident: 2}]
