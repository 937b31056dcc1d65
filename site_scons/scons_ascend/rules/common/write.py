"""The step that writes files whose text a planner knows."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from scons_ascend.engine.job import Job
from scons_ascend.engine.plan import Plan
from scons_ascend.engine.step import Action, Step


@dataclass(frozen=True)
class Write(Action):
    #: The text of each output, in their order.
    texts: tuple[str, ...]

    name = "write"
    prepares_sources = True

    def run(self, job: Job) -> None:
        for path, text in zip(job.step.outputs, self.texts, strict=True):
            job.write_text(path, text)


def add_write_step(plan: Plan, what: str, texts: Mapping[str, str]) -> None:
    """``texts`` has the text for each path, and ``what`` describes the files on the console."""
    action = Write(tuple(texts.values()))
    label = f"{plan.target.display_name} {what}"
    plan.add(Step(action, plan.target.name, label, tuple(texts), cacheable=False))
