"""What the doctor has found."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from scons_ascend.errors import AscendError

# These are the statuses of a finding.
OK = "ok"
NOTE = "note"
WARNING = "warning"
#: The build, as it is configured, cannot work.
ERROR = "error"


class Finding(NamedTuple):
    name: str
    status: str
    text: str
    fix: str = ""
    #: The SoC that a probe was built for.
    soc: str = ""
    #: What only a bug report needs, such as a compiler's whole output and its command.
    details: str = ""


def status_of_fault(stops_build: bool) -> str:
    return ERROR if stops_build else WARNING


class Findings:
    """Collects findings, and hands each new one to ``on_finding``."""

    def __init__(self, on_finding: Callable[[Finding], None] | None) -> None:
        self.all: list[Finding] = []
        self._on_finding = on_finding

    def add(self, name: str, status: str, text: str, fix: str = "", soc: str = "", details: str = "") -> None:
        finding = Finding(
            name=name, status=status, text=text.strip(), fix=fix.strip(), soc=soc, details=details.strip()
        )
        # Several families may use the same program.
        if finding in self.all:
            return
        self.all.append(finding)
        if self._on_finding:
            self._on_finding(finding)

    def add_fault(self, name: str, error: AscendError, stops_build: bool) -> None:
        text = error.message
        if error.at:
            text = f"{error.at}: {text}"
        self.add(name, status_of_fault(stops_build), text, error.fix)
