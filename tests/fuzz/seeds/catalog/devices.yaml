h100: {memory_gb: 94}
mine: {like: mi300x, memory_tb_s: 6, source: a quote}
other: {bf16_tflops: 400, scaleup_domain: 8}
