"""What differs between building an operator package for an NPU and for the CPU."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from scons_ascend.engine.plan import Plan
from scons_ascend.rules.operator.contribution import Contribution
from scons_ascend.rules.operator.host_code import HostCode
from scons_ascend.rules.operator.resolved import Operator


class SharedCode(NamedTuple):
    """The package's own 'host_sources'. Both lists are empty if it has none."""

    objects: Sequence[str]
    #: The same code, for a link that is to take only what it needs.
    archives: Sequence[str]


class PackageBackend(ABC):
    """Adds steps to the plan of one target. ``planner.py`` picks the subclass."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan

    @abstractmethod
    def host_api_flags(self) -> list[str]:
        """Return the flags with which host code finds the operator host API."""

    @abstractmethod
    def plan_operator(self, operator: Operator, host: HostCode, shared: SharedCode) -> Contribution:
        """Add the steps of one folder."""

    def add_editor_steps(self) -> None:  # noqa: B027
        """Give an operator's plan a compile of each kernel's own file, if it has none and earlier steps have run."""

    @abstractmethod
    def plan_package(self, host: HostCode, contributions: Sequence[Contribution], shared: SharedCode) -> None:
        """Add the steps that link the package's libraries and write its tree."""
