"""How many processors and how much memory a build may use, and holding steps to that memory."""

from __future__ import annotations

import math
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

#: The bytes that a step is expected to need before any step has been measured.
FIRST_GUESS = 1 << 30


def default_jobs() -> int:
    """Return MAX_JOBS if it is set, or else the number of processors that this process may use."""
    wanted = os.environ.get("MAX_JOBS", "").strip()
    if _is_positive_number(wanted):
        return int(wanted)
    jobs = len(os.sched_getaffinity(0))
    for folder in _cgroup_folders("cpu"):
        allowed = _processors_allowed(folder)
        if allowed is not None:
            jobs = min(jobs, allowed)
    return jobs


def memory_limit() -> int:
    """Return the machine's memory in bytes, or less if a control group allows less."""
    limit = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    for folder in _cgroup_folders("memory"):
        # The first file is that of cgroup v2, and the second that of v1.
        words = _words_in(f"{folder}/memory.max") + _words_in(f"{folder}/memory.limit_in_bytes")
        for word in words:
            if word.isdecimal():
                limit = min(limit, int(word))
    return limit


def _processors_allowed(folder: str) -> int | None:
    """Return how many processors a control group may keep busy, or None if it has no limit."""
    words = _words_in(f"{folder}/cpu.max")
    if not words:
        # cgroup v1 has the same two numbers in two files.
        words = _words_in(f"{folder}/cpu.cfs_quota_us") + _words_in(f"{folder}/cpu.cfs_period_us")
    if len(words) != 2:
        return None
    quota, period = words
    if not _is_positive_number(quota) or not _is_positive_number(period):
        return None
    return math.ceil(int(quota) / int(period))


def _is_positive_number(text: str) -> bool:
    return text.isdecimal() and int(text) > 0


def _cgroup_folders(controller: str) -> list[str]:
    """Return the folders of this process's control group and of the groups above it."""
    top = os.environ.get("SCONS_ASCEND_CGROUP_DIR", "/sys/fs/cgroup")
    folders = []
    for line in _words_in("/proc/self/cgroup") or ["0::/"]:
        # A line is 'number:controllers:group'. In cgroup v2 it names no controllers.
        _, _, after_number = line.partition(":")
        controllers, _, group = after_number.partition(":")
        if not controllers:
            folders += _folders_down_to(top, group)
        elif controller in controllers.split(","):
            folders += _folders_down_to(top, group)
            folders += _folders_down_to(os.path.join(top, controllers), group)
    return folders


def _folders_down_to(top: str, group: str) -> list[str]:
    folder = top
    folders = [folder]
    for name in group.split("/"):
        if name:
            folder = os.path.join(folder, name)
            folders.append(folder)
    return folders


def _words_in(path: str) -> list[str]:
    try:
        with open(path) as file:
            return file.read().split()
    except OSError:
        return []


class MemoryBudget:
    """Starts steps in order while their expected peaks fit. One step always runs, however large."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        #: The last peak of each running step, or 0 for one that has never been measured.
        self._running_peaks: list[int] = []
        #: One token for each waiting step, in the order of arrival.
        self._waiting: list[object] = []
        self._largest_peak = 0
        self._changed = threading.Condition()

    def learn(self, peak: int) -> None:
        """Note a measured peak. A step with none is expected to need the largest so far."""
        with self._changed:
            self._largest_peak = max(self._largest_peak, peak)
            self._changed.notify_all()

    @contextmanager
    def hold(self, expected: int) -> Iterator[None]:
        """Wait until a step fits, and reserve its memory. ``expected`` is its last peak, or 0."""
        token = object()
        with self._changed:
            self._waiting.append(token)
            while self._waiting[0] is not token or not self._fits(expected):
                self._changed.wait()
            self._waiting.remove(token)
            self._running_peaks.append(expected)
            self._changed.notify_all()
        try:
            yield
        finally:
            with self._changed:
                self._running_peaks.remove(expected)
                self._changed.notify_all()

    def _fits(self, expected: int) -> bool:
        if not self._running_peaks:
            return True
        guess = self._largest_peak or FIRST_GUESS
        total = sum(peak or guess for peak in (*self._running_peaks, expected))
        return total <= self._limit
