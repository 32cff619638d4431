training: {ranks: 2, token_budget: 300B, learning_rate: 0.001}
fabric: {operations: [all_reduce], ranks: 8, largest: 256 MiB}
operators: {precisions: [bf16], timeout: 5min}
layers: {model: models/small, depth: 4}
storage:
  profiles: [unet3d, {name: clips, sample_size: 12MB, batch: 32, step: 400ms}]
  size: 5GB
requirements:
  all_reduce_bandwidth: 200 GB/s
  training: {tokens_per_s: 50k, loss_gap: 1%}
  operators: {slowdown: 2, matmul_tflops: {bf16: 300}}
  storage: {read_bandwidth: 2GB/s, devices: 8}
platforms:
  node: {python: python3, device: cpu, exec: ssh node, storage: {dir: /mnt/data}}
