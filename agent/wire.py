"""How the agent reports. It needs no PyTorch."""

from __future__ import annotations

import json
import math
import os
import sys
from typing import Any, NoReturn

# From the plan: "device", which may be empty.
settings: dict[str, str] = {}

# Libraries print too, and ranks share one output. srun cuts lines there at 1,024 bytes.
_MARK = "@shakedown"
_PIECE = 960
_output = os.dup(1)
_sender = os.urandom(4).hex()


def send(kind: str, text: str) -> None:
    pieces = [text[at : at + _PIECE] for at in range(0, len(text), _PIECE)] or [""]
    for place, piece in enumerate(pieces, 1):
        tag = kind if place == len(pieces) else "more"
        os.write(_output, f"\n{_MARK} {_sender} {tag} {piece}|\n".encode())


def _plain(value: Any) -> Any:
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [_plain(item) for item in value]
    return value


def emit(kind: str, /, **fields: Any) -> None:
    """Prints one JSON line of any length. NaN and infinities go as "nan", "inf" and "-inf"."""
    send("line", json.dumps(_plain({"kind": kind, **fields}), separators=(",", ":")))


def beat() -> None:
    """Shows that the program is not hanging. It is not stored."""
    send("beat", "")


def refuse(cause: str, fix: str) -> NoReturn:
    """Stops the whole run with exit code 64, for something that the user must put right."""
    send("refusal", json.dumps({"cause": cause, "fix": fix}))
    sys.exit(64)
