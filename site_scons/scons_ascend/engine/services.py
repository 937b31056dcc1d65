"""What the runners of all SoCs share in one build."""

from __future__ import annotations

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import TYPE_CHECKING, Any

from scons_ascend.engine.cache import Cache
from scons_ascend.engine.console import Console
from scons_ascend.engine.limits import MemoryBudget, default_jobs, memory_limit
from scons_ascend.engine.records import Records
from scons_ascend.engine.remote.signals import on_interruption
from scons_ascend.files.io import write_atomically
from scons_ascend.manifest.variables import Variables
from scons_ascend.model import Step

if TYPE_CHECKING:
    from scons_ascend.engine.remote.client import Client


class Services:
    def __init__(self, variables: Variables, console: Console, several_socs: bool) -> None:
        self.variables = variables
        self.console = console
        self.several_socs = several_socs
        self.cache = None
        if variables.cache != "disable":
            self.cache = Cache(variables.cache_folder(), variables.cache_size, console.notify)
        self.budget = MemoryBudget(variables.memory or memory_limit())
        #: The steps of this run by key, so that an equal one is copied even with no cache.
        self.finished: dict[str, tuple[Records, Step]] = {}
        #: Equal steps take turns, so that the second finds the result of the first.
        self.turns: dict[str, threading.Lock] = {}
        #: What ran, for the report.
        self.events: list[dict[str, Any]] = []
        # With a server SCons has more job slots than this machine has processors.
        has_workers = variables.remote and variables.remote_mode == "execute"
        self._processors = threading.Semaphore(default_jobs()) if has_workers else nullcontext()
        self._remote: Client | None = None
        self._connecting = threading.Lock()
        self._end_watch = on_interruption(self._interrupt) if variables.remote else lambda: None

    def remote(self) -> Client | None:
        """Connect when the first step has to run."""
        with self._connecting:
            if self.variables.remote and not self._remote:
                from scons_ascend.engine.remote.client import Client

                self._remote = Client(self.variables, self.console)
        return self._remote

    @contextmanager
    def admit(self, peak_rss: int) -> Iterator[None]:
        """Wait until this machine has room for some work. ``peak_rss`` is its expected peak, or 0."""
        with self._processors, self.budget.hold(peak_rss):
            yield

    def _interrupt(self) -> None:
        if remote := self._remote:
            remote.interrupt()

    def close(self) -> None:
        self._end_watch()
        if self._remote:
            self._remote.close()
        if self.cache:
            self.cache.close()
        if self.events:
            with suppress(OSError):
                write_atomically(f"{self.variables.build_dir}/.state/last-build.json", json.dumps(self.events).encode())
