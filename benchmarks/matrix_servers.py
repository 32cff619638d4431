"""Starts the matrix's engines on loopback. real_matrix.sh sets the variables that name them."""

import contextlib
import dataclasses
import json
import os
import pathlib
import secrets
import signal
import socket
import subprocess
import time
import urllib.error
import urllib.request
from collections.abc import Iterator

CACHE = pathlib.Path(os.environ["CACHE"])
CONTEXT = 2048
# LiteLLM doesn't start without a key. The engines ignore it.
KEY_VARIABLE = "LITELLM_MASTER_KEY"
os.environ[KEY_VARIABLE] = "sk-" + secrets.token_hex(32)
ENVIRONMENT = {
    "VLLM_NO_USAGE_STATS": "1",
    "HF_HUB_OFFLINE": "1",
    "VLLM_HOST_IP": "127.0.0.1",
    "GLOO_SOCKET_IFNAME": "lo",
    "VLLM_CPU_OMP_THREADS_BIND": "nobind",
    # Otherwise one more process spins on a core.
    "VLLM_ENABLE_V1_MULTIPROCESSING": "0",
    "OMP_NUM_THREADS": "1",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
}


# A folder's model under the name that its users know it by.
FULL_NAMES = {"granite": "granite-3.1-1b-a400m-instruct", "smolvlm-imagenet": "smolvlm-right"}


@dataclasses.dataclass(frozen=True)
class Engine:
    name: str
    model: str
    command: str  # With {model} and {port}, and for a gateway {upstream}.
    upstream: "Engine | None" = None


def llama(checkpoint: str, precision: str = "f16", flags: str = "") -> Engine:
    file = f"{checkpoint}-{precision}"
    return Engine(
        f"llama-{file}",
        FULL_NAMES.get(checkpoint, checkpoint),
        f'LD_PRELOAD="$FAST_GGML" exec "$LLAMA_SERVER" --model "$CACHE/models/{file}.gguf"'
        f" --alias {{model}} --port {{port}} --parallel 8 --ctx-size {8 * CONTEXT} --threads 1"
        f" {flags}",
    )


def vllm(checkpoint: str, flags: str = "") -> Engine:
    return Engine(
        f"vllm-{checkpoint}",
        FULL_NAMES.get(checkpoint, checkpoint),
        f'exec "$VLLM" serve "$CACHE/{checkpoint}" --served-model-name {{model}} --host 127.0.0.1'
        f" --port {{port}} --dtype bfloat16 --max-model-len {CONTEXT} --enforce-eager"
        " --max-num-batched-tokens 512 --max-num-seqs 40 --kv-cache-memory-bytes 1000000000"
        f" --gpu-memory-utilization 0.2 {flags}",
    )


def sglang(checkpoint: str) -> Engine:
    return Engine(
        f"sglang-{checkpoint}",
        checkpoint,
        "SGLANG_USE_CPU_ENGINE=1 SGLANG_CPU_OMP_THREADS_BIND=0 SGLANG_HOST_IP=127.0.0.1"
        ' TORCHDYNAMO_DISABLE=1 exec "$SGLANG_PYTHON" -m sglang.launch_server'
        f' --model-path "$CACHE/{checkpoint}" --served-model-name {{model}} --host 127.0.0.1'
        f" --port {{port}} --device cpu --attention-backend torch_native --context-length {CONTEXT}"
        " --max-total-tokens 16384 --disable-overlap-schedule --sleep-on-idle",
    )


def litellm(upstream: Engine) -> Engine:
    return Engine(
        "litellm",
        upstream.model,
        'exec "$LITELLM" --model hosted_vllm/{model} --alias {model} --api_base {upstream}/v1'
        " --host 127.0.0.1 --port {port}",
        upstream,
    )


def vision_checkpoint(name: str, **preprocessing: list[float]) -> str:
    """A copy of SmolVLM that takes each image as one tile, which two cores can afford."""
    folder = CACHE / name
    folder.mkdir(exist_ok=True)
    for source in (CACHE / "smolvlm").iterdir():
        (folder / source.name).unlink(missing_ok=True)
        if source.name != "preprocessor_config.json":
            (folder / source.name).symlink_to(source)
            continue
        settings = json.loads(source.read_text(encoding="utf-8"))
        settings.update(preprocessing, do_image_splitting=False, size={"longest_edge": 512})
        (folder / source.name).write_text(json.dumps(settings), encoding="utf-8")
    return name


def is_up(url: str) -> bool:
    key = {"Authorization": "Bearer " + os.environ[KEY_VARIABLE]}
    request = urllib.request.Request(url + "/v1/models", headers=key)
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request):
            return True
    except (urllib.error.URLError, ConnectionError):
        return False


@contextlib.contextmanager
def served(engine: Engine, upstream: str, logs: pathlib.Path) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    url, path = f"http://127.0.0.1:{port}", logs / f"{engine.name}-{port}.log"
    with path.open("wb") as log:
        process = subprocess.Popen(
            engine.command.format(model=engine.model, port=port, upstream=upstream),
            shell=True,
            env=os.environ | ENVIRONMENT,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    try:
        deadline = time.monotonic() + 600
        while not is_up(url):
            if process.poll() is not None or time.monotonic() > deadline:
                raise SystemExit(f"{engine.name} did not start; see {path}")
            time.sleep(0.5)
        yield url
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@dataclasses.dataclass
class Servers:
    """Keeps an engine up from one row to the next, since vLLM takes a minute to start."""

    logs: pathlib.Path
    running: dict[Engine, tuple[str, contextlib.ExitStack]] = dataclasses.field(
        default_factory=dict
    )

    def keep_only(self, *engines: Engine) -> None:
        for engine in set(self.running) - {*engines, *(each.upstream for each in engines)}:
            self.running.pop(engine)[1].close()

    def url_of(self, engine: Engine) -> str:
        if engine not in self.running:
            upstream = self.url_of(engine.upstream) if engine.upstream else ""
            stack = contextlib.ExitStack()
            self.running[engine] = stack.enter_context(served(engine, upstream, self.logs)), stack
        return self.running[engine][0]
