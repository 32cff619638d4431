"""Finds a missing PyTorch or device before any stage has spent time."""

from __future__ import annotations

import importlib.util
from typing import Any

from .wire import settings


def main(request: dict[str, Any]) -> None:
    # Importing PyTorch takes seconds, and every host has a CPU.
    if settings["device"] != "cpu" or importlib.util.find_spec("torch") is None:
        from .common import open_device

        open_device(0, request["ranks"])
