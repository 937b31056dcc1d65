"""The compile steps of a plan, in the form in which the editor's files use them."""

from __future__ import annotations

from typing import NamedTuple

from scons_ascend import NATIVE
from scons_ascend.engine.plan import Plan
from scons_ascend.model import Command
from scons_ascend.rules.common.compile import Compile


class CompileStep(NamedTuple):
    action: Compile
    #: The step's first command, which is the one that reads the source.
    command: Command
    output: str

    @property
    def source(self) -> str:
        return self.action.source


def compile_steps(plan: Plan) -> list[CompileStep]:
    found = []
    for step in plan.steps:
        # This package's own sources are not the user's to edit.
        if isinstance(step.action, Compile) and not step.action.source.startswith(NATIVE):
            found.append(CompileStep(action=step.action, command=step.commands[0], output=step.main_output))
    return found
