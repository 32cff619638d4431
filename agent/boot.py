"""Runs one program from sources that came as an argument, so that nothing is installed.

`python -c` executes this file with JOB set: the program's name, its request and the sources.
"""

from __future__ import annotations

import importlib
import importlib.abc
import importlib.machinery
import linecache
import os
import sys
from types import ModuleType
from typing import Any

PACKAGE = "shakedown_agent"


class Carried(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    def __init__(self, sources: dict[str, str]) -> None:
        self.sources = {f"{PACKAGE}.{name}": text for name, text in sources.items()}
        self.sources[PACKAGE] = ""

    def find_spec(self, name: str, *_: Any) -> importlib.machinery.ModuleSpec | None:
        if name not in self.sources:
            return None
        return importlib.machinery.ModuleSpec(name, self, is_package=name == PACKAGE)

    def exec_module(self, module: ModuleType) -> None:
        text = self.sources[module.__name__]
        module.__file__ = file = module.__name__.replace(".", "/") + ".py"
        # Tracebacks and torch.compile look for the source here.
        linecache.cache[file] = (len(text), None, text.splitlines(keepends=True), file)
        exec(compile(text, file, "exec", dont_inherit=True), module.__dict__)


def boot(job: dict[str, Any]) -> None:
    # A scheduler may start more copies than the one that was asked for.
    if job["alone"] and {os.environ.get(name, "0") for name in ("RANK", "SLURM_PROCID")} != {"0"}:
        return
    # In its lazy mode, Gaudi skips work whose result is not read, such as what is timed.
    os.environ.setdefault("PT_HPU_LAZY_MODE", "0")
    # A folder named like a library must not shadow it.
    sys.path[:] = [entry for entry in sys.path if entry]
    sys.meta_path.insert(0, Carried(job["sources"]))
    wire = importlib.import_module(f"{PACKAGE}.wire")
    wire.settings.update(job["settings"])
    try:
        importlib.import_module(f"{PACKAGE}.{job['program']}").main(job["request"])
    except ModuleNotFoundError as error:
        if error.name == "torch":
            wire.refuse(f"{sys.executable} has no PyTorch", "Set `python` to one that has it.")
        raise
    wire.send("end", "")


boot(globals()["JOB"])
