"""Searches a real llama-server's toggles, then runs the recommendation again by itself.

benchmarks/real_toggles.sh fetches what it needs, and gives it these:
SHAKEDOWN LLAMA_SERVER MODEL OUT
"""

import json
import pathlib
import shlex
import subprocess
import sys
from typing import Any

TOGGLES = {
    "flash": {"args": "--flash-attn on", "args_when_off": "--flash-attn off"},
    "kv": {"args": "--cache-type-k {value} --cache-type-v {value}", "values": ["f16", "q8_0"]},
    "batch": {"args": "--ubatch-size {value}", "values": [4, 256]},
    "rope": {"args": "--rope-freq-base 20"},  # The harmful one.
}


def pilot(program: str, out: pathlib.Path, stage: str, seed: int, platforms: Any) -> Any:
    """Gives the candidate's part of the result."""
    plan = {
        "seed": seed,
        "workload": {"max_tokens": 8},
        "toggle_search": {"streams": 4},
        "platforms": platforms,
    }
    path = out / f"{stage}.yaml"
    path.write_text(json.dumps(plan, indent=2))
    command = [program, "run", str(path), "--quick", "--only", stage, "--out", str(out / stage)]
    subprocess.run(command, check=False)
    return json.loads((out / stage / "result.json").read_text())["platforms"]["candidate"]


def main(program: str, server: str, model: str, folder: str) -> int:
    out = pathlib.Path(folder)
    out.mkdir(parents=True)
    launch = shlex.join([server, "--model", str(pathlib.Path(model).resolve())])
    launch += " --port {port} --parallel 4 --ctx-size 2048 --threads 1"
    reference = {"launch": launch}
    candidate = {"launch": launch + " {toggles}", "toggles": TOGGLES}
    platforms = {"reference": reference, "candidate": candidate}
    found = pilot(program, out, "toggles", 1, platforms)["toggles"]
    if not found["confirmed"]:
        print("Nothing was recommended.")
        return 1
    platforms["candidate"] = {"launch": found["launch_line"]}
    again = pilot(program, out, "correctness", 2, platforms)["verdict"]
    print(f"Failing: {found['failing']}\nRecommended: {found['recommended']}")
    print(f"Launches: {found['launches']}\nAgain, on other prompts: {again}")
    return 0 if ["rope"] in found["failing"] and again == "qualified" else 1


if __name__ == "__main__":
    if len(sys.argv) != 5:
        sys.exit(__doc__)
    sys.exit(main(*sys.argv[1:]))
