"""Has each rank say where it stood when the job broke. The one at fault differs from the rest."""

from __future__ import annotations

import os
import select
import signal
import threading
import time

from .wire import emit

# For the other ranks to speak, before the launcher ends them all.
LAST_WORDS_S = 2


class Watch:
    def __init__(self, rank: int, timeout_s: float) -> None:
        self.rank = rank
        self.timeout_s = timeout_s
        self.size = 0
        self.waiting = False
        self.moved = time.monotonic()
        self.spoken = threading.Lock()
        # Python's handlers don't run while the main thread waits in a library. This pipe is
        # written even then.
        self.signals, writer = os.pipe()
        os.set_blocking(writer, False)
        signal.signal(signal.SIGTERM, lambda *_: None)
        signal.set_wakeup_fd(writer)
        threading.Thread(target=self.keep, daemon=True).start()

    def step(self, *, waiting: bool) -> None:
        """`waiting` is for the other ranks, as against working by itself."""
        self.moved = time.monotonic()
        self.waiting = waiting

    def keep(self) -> None:
        while time.monotonic() - self.moved < self.timeout_s:
            ready = select.select([self.signals], [], [], 0.5)[0]
            if ready and signal.SIGTERM in os.read(self.signals, 64):
                self.give_up("stopped")
        self.give_up("timeout")

    def give_up(self, why: str, error: str = "") -> None:
        with self.spoken:
            emit(
                "stuck", rank=self.rank, why=why, waiting=self.waiting, bytes=self.size, error=error
            )
            time.sleep(0 if why == "stopped" else LAST_WORDS_S)
            os._exit(1)
