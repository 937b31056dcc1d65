"""What the runners of all SoCs share in one build."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import TYPE_CHECKING

from scons_ascend.engine import processes
from scons_ascend.engine.cache import Cache
from scons_ascend.engine.console import Console
from scons_ascend.engine.limits import MemoryBudget, default_jobs, memory_limit
from scons_ascend.engine.records import Records
from scons_ascend.engine.signals import on_interruption
from scons_ascend.engine.step import Step
from scons_ascend.manifest.variables import Variables

if TYPE_CHECKING:
    from scons_ascend.engine.remote.client import Client


class Services:
    def __init__(self, variables: Variables, console: Console, several_socs: bool) -> None:
        self.variables = variables
        self.console = console
        self.several_socs = several_socs
        self.cache: Cache | None = None
        if variables.cache != "disable":
            self.cache = Cache(variables.cache_folder(), variables.cache_size, console.notify)
        self._own_caches: dict[str, Cache] = {}
        self.budget = MemoryBudget(variables.memory or memory_limit())
        #: The steps of this build by key, so that an equal one is copied even with no cache.
        self.finished: dict[str, tuple[Records, Step]] = {}
        self._turns: dict[str, threading.Lock] = {}

        self._remote: Client | None = None
        self._connecting = threading.Lock()
        self._processors: AbstractContextManager[object] = nullcontext()
        if variables.remote and variables.remote_mode == "execute":
            # SCons then has more job slots than this machine has processors.
            self._processors = threading.Semaphore(default_jobs())

    @contextmanager
    def supervising(self, mark_file: str) -> Iterator[None]:
        """Steps may run within this. A signal then stops them, and no process of a killed build runs beside them."""
        processes.take_over(mark_file)
        stop_watching_signals = on_interruption(self._interrupt)
        try:
            yield
        finally:
            stop_watching_signals()
            processes.hand_back(mark_file)

    def turn_of(self, key: str) -> threading.Lock:
        """Return the lock that makes steps with one key take turns, so that the second finds the first's result."""
        return self._turns.setdefault(key, threading.Lock())

    def cache_for(self, step: Step) -> Cache | None:
        """Return the build's cache, unless the step's kind has been given one of its own."""
        folder = os.environ.get(step.action.cache_variable)
        if not folder:
            return self.cache
        cache = Cache(os.path.abspath(folder), self.variables.cache_size, self.console.notify)
        return self._own_caches.setdefault(folder, cache)

    def remote(self) -> Client | None:
        """Return the server's client, if remote= names one. It connects when the first step has to run."""
        with self._connecting:
            if self.variables.remote and not self._remote:
                from scons_ascend.engine.remote.client import Client

                self._remote = Client(self.variables, self.console)
        return self._remote

    @contextmanager
    def admit(self, peak_rss: int) -> Iterator[None]:
        """Wait until this machine has room for some work. ``peak_rss`` is the memory that it should need, or 0."""
        with self._processors, self.budget.hold(peak_rss):
            yield

    def close(self) -> None:
        if self._remote:
            self._remote.close()
        if self.cache:
            self.cache.close()
        for cache in self._own_caches.values():
            cache.close()

    def _interrupt(self, signal_number: int) -> None:
        processes.pass_on(signal_number)
        if self._remote:
            self._remote.interrupt()
