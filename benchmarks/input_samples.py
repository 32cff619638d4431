"""Writes each kind of input at any size, for input_growth.py."""

import dataclasses
import json
from collections.abc import Callable, Iterator

Lines = Iterator[str]
WORDS = "Sum up the report below for a reader who has a minute, and name its weakest claim. "


@dataclasses.dataclass(frozen=True)
class Sample:
    file: str
    usual: int
    unit: str
    lines: Callable[[int], Lines]
    kind: str  # What the command must print, so that a file read as another kind is not timed.
    command: tuple[str, ...] = ("inspect",)


def plan(count: int) -> Lines:
    yield "platforms:"
    for i in range(count):
        yield f"  p{i}:\n    url: http://host-{i}:8000\n    cost: {{rental_per_hour: 18.40}}"
        yield "    checklist: {cooling: air, supply: six weeks}\n    accelerator: h100"


def prompts(count: int) -> Lines:
    for i in range(count):
        yield json.dumps({"prompt": f"{i}: {WORDS * 10}", "max_tokens": 128})


def schemas(count: int) -> Lines:
    for i in range(count):
        fields = {"id": {"type": "string", "pattern": "^[a-z]+$"}, f"n{i}": {"type": "integer"}}
        yield json.dumps({"prompt": WORDS, "schema": {"type": "object", "properties": fields}})


def talk(turns: int) -> str:
    said = [{"from": who, "value": WORDS * 5} for who in ("human", "gpt")] * turns
    return json.dumps({"conversations": said})


def sharegpt(count: int) -> Lines:
    for i in range(count):
        yield ("," if i else "[") + talk(3)
    yield "]"


def trace(count: int) -> Lines:
    yield "TIMESTAMP,ContextTokens,GeneratedTokens"
    for i in range(count):
        second = i // 100
        time = f"{second // 3600:02}:{second // 60 % 60:02}:{second % 60:02}.{i % 100:02}"
        yield f"2024-05-10 {time},{100 + i % 4000},{1 + i % 300}"


def block_trace(count: int) -> Lines:
    for i in range(count):
        blocks = [i % 50, *range(i * 16, i * 16 + 15)]
        lengths = {"input_length": 8000, "output_length": 200}
        yield json.dumps({"timestamp": i * 100, **lengths, "hash_ids": blocks})


def load_result(count: int) -> Lines:
    totals = {"request_throughput": 1.0, "completed": count, "duration": count}
    each = {"ttfts": 0.125, "itls": [0.0215] * 127, "output_lens": 128, "errors": ""}
    yield json.dumps(totals | {key: [value] * count for key, value in each.items()})


def collectives(count: int) -> Lines:
    for _ in range(count):
        yield "# nThread 1 nGpus 2 minBytes 8 maxBytes 8589934592"
        yield "# size count type redop root" + " time algbw busbw #wrong" * 2
        for size in (8 << power for power in range(31)):
            yield f"{size} {size // 4} float sum -1" + f" {size / 1e3:.3f} 1.00 1.00 0" * 2
        yield "# Out of bounds values : 0 OK"


def training(count: int) -> Lines:
    for i in range(1, count + 1):
        time = "elapsed time per iteration (ms): 950.5"
        yield f" iteration {i}/ {count} | {time} | global batch size: 8 | lm loss: {2 + 1 / i} |"


def device_samples(count: int) -> Lines:
    yield "index, name, power.draw [W], utilization.gpu [%], memory.used [MiB]"
    for i in range(count):
        yield f"{i % 8}, GPU, {300 + i % 99}.50 W, {i % 100} %, 70000 MiB"


def scrape(count: int) -> Lines:
    for name in ("POWER_USAGE", "GPU_UTIL", "FB_USED", "FB_FREE", "GPU_TEMP", "SM_CLOCK"):
        for i in range(count):
            yield f'DCGM_FI_DEV_{name}{{gpu="{i % 8}",UUID="GPU-{i}",Hostname="n{i // 8}"}} 50'


def server_log(count: int) -> Lines:
    for i in range(count):
        trouble = f"ERROR request {i}: torch.OutOfMemoryError: CUDA out of memory."
        yield f"INFO 05-10 18:17:03 request {i} took 120 ms" if i % 100 else trouble


def model_config(count: int) -> Lines:
    sizes = {"hidden_size": 4096, "intermediate_size": 14336, "vocab_size": 128256}
    shape = {"model_type": "llama", "num_hidden_layers": 32, "num_attention_heads": 32, **sizes}
    ignored = [f"model.layers.{i}.mlp.gate" for i in range(count)]
    yield json.dumps(shape | {"quantization_config": {"quant_method": "fp8", "ignore": ignored}})


def catalog(count: int) -> Lines:
    for i in range(count):
        yield f"mine-{i}: {{memory_gb: 96, memory_tb_s: 4, bf16_tflops: 400}}"


def measurements(count: int) -> Lines:
    yield "model,device,precision,tp,isl,osl,concurrency,ttft_ms,tpot_ms"
    for i in range(count):
        streams = 1 + i % 64
        times = f"{40 + streams},{8 + streams / 9}"
        yield f"config.json,h100,bf16,1,{500 + i % 500},128,{streams},{times}"


SAMPLES = {
    "plan": Sample("plan.yaml", 20, "platforms", plan, "plan"),
    "prompts": Sample("rows.jsonl", 10_000, "rows", prompts, "prompts"),
    "schemas": Sample("rows.jsonl", 1_000, "rows", schemas, "with_schema"),
    "sharegpt": Sample("rows.json", 5_000, "conversations", sharegpt, "sharegpt"),
    "conversation": Sample("rows.json", 1_000, "turns", lambda n: iter([talk(n)]), "sharegpt"),
    "trace": Sample("trace.csv", 50_000, "rows", trace, "azure"),
    "block_trace": Sample("trace.jsonl", 20_000, "rows", block_trace, "mooncake"),
    "load_result": Sample("result.json", 2_000, "requests", load_result, "vllm_bench"),
    "collectives": Sample("nccl.log", 100, "tables", collectives, "collectives"),
    "training": Sample("train.log", 10_000, "steps", training, "megatron"),
    "device_samples": Sample("smi.csv", 10_000, "rows", device_samples, "nvidia-smi"),
    "scrape": Sample("metrics.txt", 400, "devices", scrape, "dcgm-exporter"),
    "server_log": Sample("server.log", 100_000, "lines", server_log, "signatures"),
    "model_config": Sample("config.json", 20_000, "modules", model_config, "llama", ("size",)),
    "catalog": Sample(
        "devices.yaml", 50, "devices", catalog, "mine-1", ("size", "--list-devices", "--catalog")
    ),
    "measurements": Sample(
        "rows.csv", 1_000, "rows", measurements, "h100", ("size", "--calibrate")
    ),
}
