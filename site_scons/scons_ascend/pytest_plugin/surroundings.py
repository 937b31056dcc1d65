"""What is arranged around each test that uses the fixture: variables, a turn for the device, and a short traceback."""

from __future__ import annotations

from collections.abc import Generator, Mapping
from contextlib import ExitStack
from types import TracebackType
from typing import Any

import pytest

from scons_ascend import PACKAGE
from scons_ascend.errors import AscendError
from scons_ascend.rules.check.device_turn import device_turn


class Surroundings:
    """A target may be kept by a fixture of a wider scope. So once it is loaded, its needs hold for later tests too."""

    def __init__(self) -> None:
        self._variables: dict[str, str] = {}
        self._needs_device = False
        self._entered = ExitStack()

    def add(self, variables: Mapping[str, str], needs_device: bool) -> None:
        self._variables.update(variables)
        self._needs_device |= needs_device

    def enter(self) -> None:
        self.leave()
        patch = self._entered.enter_context(pytest.MonkeyPatch.context())
        for name, value in self._variables.items():
            patch.setenv(name, value)
        if self._needs_device:
            self._entered.enter_context(device_turn())

    def leave(self) -> None:
        self._entered.close()

    # pytest calls the next three.

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        if "ascend" in getattr(item, "fixturenames", ()):
            self.enter()

    def pytest_runtest_logfinish(self) -> None:
        self.leave()

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self, call: pytest.CallInfo[Any]) -> Generator[None, None, None]:
        """End the traceback of one of our errors at the user's line. Its message says all the rest."""
        if call.excinfo and isinstance(call.excinfo.value, AscendError):
            _cut_at_our_code(call.excinfo.tb)
        yield


def _cut_at_our_code(entry: TracebackType) -> None:
    """pytest makes its list of frames anew from Python's own, so that is the one to shorten."""
    while entry.tb_next and not entry.tb_next.tb_frame.f_code.co_filename.startswith(f"{PACKAGE}/"):
        entry = entry.tb_next
    entry.tb_next = None
