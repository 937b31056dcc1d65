"""What a build prints. Each call writes one block, so that parallel steps never interleave."""

from __future__ import annotations

import re
import sys
import threading
import time
from collections import Counter
from collections.abc import Iterable
from typing import TextIO

_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")


def without_colour(text: str) -> str:
    return _COLOUR.sub("", text)


class Console:
    def __init__(self, silent: bool = False) -> None:
        self.silent = silent
        self.colour = sys.stderr.isatty()
        #: How many steps have been announced, and how many are expected in all.
        self.count = 0
        self.total = 0
        #: How many compiles ended in each way.
        self.compiles: Counter[str] = Counter()
        self.failures = 0
        self._started = time.monotonic()
        self._said: set[str] = set()
        self._lock = threading.RLock()

    def step(self, text: str, notes: Iterable[str] = ()) -> None:
        with self._lock:
            self.count += 1
            self.total = max(self.total, self.count)
            self.say("\n".join((f"[{self.count}/{self.total}] {text}", *notes)))

    def expect_fewer(self) -> None:
        with self._lock:
            self.total -= 1

    def tally(self, outcome: str, count: int = 1) -> None:
        with self._lock:
            self.compiles[outcome] += count

    def say(self, text: str) -> None:
        if not self.silent:
            self._write(sys.stdout, text)

    def diagnose(self, text: str) -> None:
        if text.strip():
            self._write(sys.stderr, text if self.colour else without_colour(text))

    def notify(self, text: str) -> None:
        """Print a warning or a note, unless it has been printed already."""
        with self._lock:
            if text not in self._said:
                self._said.add(text)
                self.diagnose(text)

    def fail(self, text: str) -> None:
        with self._lock:
            self.failures += 1
            self.notify(text)

    def summary(self) -> None:
        parts = [f"{self.compiles[outcome]} {outcome}" for outcome in ("compiled", "from cache", "up to date")]
        parts += [f"{self.failures} failed"] if self.failures else []
        self.say(f"ascend: {', '.join(parts)}, {time.monotonic() - self._started:.1f} s")

    def _write(self, stream: TextIO, text: str) -> None:
        encoding = getattr(stream, "encoding", None) or "utf-8"
        with self._lock:
            stream.write(text.rstrip("\n").encode(encoding, "backslashreplace").decode(encoding) + "\n")
            stream.flush()
