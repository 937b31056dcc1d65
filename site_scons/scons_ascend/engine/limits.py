"""How many processors and how much memory a build may use, and holding steps to that memory."""

from __future__ import annotations

import math
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

#: What a step is expected to need before any has been measured.
FIRST_GUESS = 1 << 30


def default_jobs() -> int:
    wanted = os.environ.get("MAX_JOBS", "").strip()
    if wanted.isdecimal() and int(wanted) > 0:
        return int(wanted)
    jobs = len(os.sched_getaffinity(0))
    for folder in _groups("cpu"):
        words = _words(f"{folder}/cpu.max") or _words(f"{folder}/cpu.cfs_quota_us") + _words(
            f"{folder}/cpu.cfs_period_us"
        )
        if len(words) == 2 and all(word.isdecimal() and int(word) for word in words):
            jobs = min(jobs, math.ceil(int(words[0]) / int(words[1])))
    return jobs


def memory_limit() -> int:
    files = (f"{folder}/{name}" for folder in _groups("memory") for name in ("memory.max", "memory.limit_in_bytes"))
    limits = [int(word) for file in files for word in _words(file) if word.isdecimal()]
    return min([os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"), *limits])


def _groups(controller: str) -> Iterator[str]:
    """Yield the folders of this process's control group and its ancestors, in cgroup v2 and v1."""
    top = os.environ.get("SCONS_ASCEND_CGROUP_DIR", "/sys/fs/cgroup")
    for line in _words("/proc/self/cgroup") or ["0::/"]:
        controllers, _, path = line.partition(":")[2].partition(":")
        if not controllers or controller in controllers.split(","):
            parts = [part for part in path.split("/") if part]
            for depth in range(len(parts) + 1):
                yield from dict.fromkeys(os.path.join(top, name, *parts[:depth]) for name in ("", controllers))


def _words(path: str) -> list[str]:
    try:
        with open(path) as file:
            return file.read().split()
    except OSError:
        return []


class MemoryBudget:
    """Admits steps in order while their expected peaks fit. One step always runs, however large."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._running: list[int] = []
        self._queue: list[object] = []
        self._largest = 0
        self._change = threading.Condition()

    def learn(self, peak: int) -> None:
        """Expect a step that has never been measured to need as much as the largest compile so far."""
        with self._change:
            self._largest = max(self._largest, peak)
            self._change.notify_all()

    @contextmanager
    def hold(self, expected: int) -> Iterator[None]:
        """``expected`` is the step's last peak, or 0."""
        ticket = object()

        def may_start() -> bool:
            total = sum(peak or self._largest or FIRST_GUESS for peak in (*self._running, expected))
            return self._queue[0] is ticket and (not self._running or total <= self._limit)

        with self._change:
            self._queue.append(ticket)
            self._change.wait_for(may_start)
            self._queue.pop(0)
            self._running.append(expected)
            self._change.notify_all()
        try:
            yield
        finally:
            with self._change:
                self._running.remove(expected)
                self._change.notify_all()
