"""What a build prints. The same calls fill in its result, so that the two cannot disagree."""

from __future__ import annotations

import re
import sys
import threading
import time
from collections.abc import Iterable
from typing import TextIO

from scons_ascend.engine.build_result import BuildResult, StepResult
from scons_ascend.errors import AscendError


def without_colour(text: str) -> str:
    return re.sub(r"\x1b\[[0-9;]*[mK]", "", text)


class Console:
    """Each call writes one block, so that the lines of parallel steps never interleave."""

    def __init__(self, silent: bool = False) -> None:
        self.silent = silent
        self.colour = sys.stderr.isatty()
        self.result = BuildResult()
        #: How many steps the build is expected to run in all.
        self.total = 0
        self._started = time.monotonic()
        self._notices: set[str] = set()
        self._lock = threading.RLock()

    def step(self, step: StepResult, line: str, notes: Iterable[str] = ()) -> None:
        """Announce a step as it starts."""
        with self._lock:
            self.result.steps.append(step)
            count = len(self.result.steps)
            self.total = max(self.total, count)
            self.say("\n".join((f"[{count}/{self.total}] {line}", *notes)))

    def expect(self, more_steps: int) -> None:
        """Change the expected number of steps. ``more_steps`` may be negative."""
        with self._lock:
            self.total += more_steps

    def count_compiles(self, outcome: str, count: int = 1) -> None:
        with self._lock:
            self.result.compiles[outcome] += count

    def say(self, text: str) -> None:
        if not self.silent:
            self._write(sys.stdout, text)

    def diagnose(self, text: str) -> None:
        """Print errors, warnings or notes."""
        if not text.strip():
            return
        if not self.colour:
            text = without_colour(text)
        self._write(sys.stderr, text)

    def notify(self, text: str) -> None:
        """Print a warning or a note, unless it has been printed already."""
        with self._lock:
            if text not in self._notices:
                self._notices.add(text)
                self.diagnose(text)

    def fail(self, error: AscendError, printed: str = "", step: StepResult | None = None) -> None:
        """Report an error. ``printed`` is what the commands of the failed ``step`` had printed."""
        with self._lock:
            self.result.add_failure(error, without_colour(printed), step)
            self.notify(f"{printed}{error}")

    def summary(self) -> None:
        compiles = self.result.compiles
        parts = [f"{compiles[outcome]} {outcome}" for outcome in ("compiled", "from cache", "up to date")]
        if self.result.failures:
            parts.append(f"{len(self.result.failures)} failed")
        self.say(f"ascend: {', '.join(parts)}, {time.monotonic() - self._started:.1f} s")

    def _write(self, stream: TextIO, text: str) -> None:
        # A character that the stream cannot encode is escaped, and must not stop the build.
        encoding = getattr(stream, "encoding", None) or "utf-8"
        printable = text.rstrip("\n").encode(encoding, "backslashreplace").decode(encoding)
        with self._lock:
            stream.write(printable + "\n")
            stream.flush()
