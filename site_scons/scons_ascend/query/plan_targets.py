"""The targets in plan.json."""

from __future__ import annotations

import glob
import os
from collections.abc import Sequence
from typing import Any

from scons_ascend.engine.plan import Plan
from scons_ascend.model import Target
from scons_ascend.query.declaring_files import DeclaringFiles
from scons_ascend.query.origins import settings_with_origins
from scons_ascend.query.plan_steps import History
from scons_ascend.query.possible_inputs import InputFinder, PossibleInputs
from scons_ascend.query.project_paths import project_path, project_paths
from scons_ascend.rules.registry import KINDS


class TargetEntries:
    """Describes the targets of one SoC."""

    def __init__(self, finder: InputFinder, declaring_files: DeclaringFiles) -> None:
        self._finder = finder
        self._config = finder.config
        self._declaring_files = declaring_files

    def public_name(self, name: str) -> str:
        """A target whose output the user chose goes by the path of that output."""
        target = self._finder.targets[name]
        if not KINDS[target.kind].has_chosen_output:
            return name
        main_product, *_ = self._config.products(target)
        return project_path(self._config, main_product)

    def entry(self, target: Target, plan: Plan | None, histories: Sequence[History | None]) -> dict[str, Any]:
        """``histories`` has one item for each step of the plan."""
        config = self._config
        inputs = self._finder.of(target.name)
        state = _state_of(plan, histories)
        might_find = self._globs_that_a_script_may_use(target, inputs)
        if state != "current":
            might_find += inputs.absent
        return {
            "name": self.public_name(target.name),
            "kind": target.kind,
            "soc": config.soc.name,
            "at": str(target.at),
            "state": state,
            "forecast": plan is None or plan.is_provisional,
            "products": project_paths(config, config.products(target)),
            "uses": [self.public_name(name) for name in inputs.used_targets],
            "declared_in": self._declaring_files.of(target, inputs.layers),
            "depends": self._finder.added_dependencies(target),
            "globs": inputs.globs,
            "settings": settings_with_origins(inputs.layers, config),
            "might_read": inputs.files,
            "might_find": might_find,
        }

    def _globs_that_a_script_may_use(self, target: Target, inputs: PossibleInputs) -> list[str]:
        """SCons' Glob() does not keep its pattern, so any file like one of the sources may match it."""
        is_from_manifest = target.at.file in self._config.workspace.project.listed_by
        if is_from_manifest:
            return []
        found = set()
        for path, includer in inputs.files.items():
            if not includer:
                folder = glob.escape(os.path.dirname(path))
                _, suffix = os.path.splitext(path)
                found.add(os.path.join(folder, f"*{suffix}"))
        return sorted(found)


def _state_of(plan: Plan | None, histories: Sequence[History | None]) -> str:
    if plan is None or not _has_been_built(plan, histories):
        return "unbuilt"
    are_steps_current = all(history and history.is_current for history in histories)
    if are_steps_current and not plan.is_provisional:
        return "current"
    return "stale"


def _has_been_built(plan: Plan, histories: Sequence[History | None]) -> bool:
    """A step that only inspects does not count, because 'scons plan' itself runs it."""
    steps_that_ran = [step for step, history in zip(plan.steps, histories, strict=True) if history]
    return any(not step.action.only_inspects for step in steps_that_ran)
