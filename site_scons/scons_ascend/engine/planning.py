"""Planning a target of any kind, and telling when a plan that was made earlier still holds."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from functools import cached_property

from scons_ascend.engine.plan import Plan, PlanContext
from scons_ascend.engine.target_kind import Kinds
from scons_ascend.files.io import digest_of
from scons_ascend.model import Target
from scons_ascend.workspace.configuration import Configuration

_KEY_LENGTH = 24


def plan_target(target: Target, context: PlanContext, kinds: Kinds) -> Plan:
    plan = Plan(target, context)
    if not plan.config.builds(target):
        return plan
    try:
        kinds[target.kind].plan(plan)
    except Exception:
        # A provisional plan rests on files that are old, damaged or missing, so it may fail in any way.
        # A real fault is met again once they are made.
        if not plan.is_provisional:
            raise
        plan.is_cut_short = True
    return plan


class PlanKeys:
    """For each target, a hash of all that its plan rests on besides files and programs."""

    def __init__(self, config: Configuration, external_files: Iterable[str]) -> None:
        self._config = config
        workspace = config.workspace
        self._project = project = workspace.project
        self._alone = {name for name, kind in workspace.kinds.items() if kind.plans_alone}
        self._environment_keys: dict[int, str] = {}
        shared_declarations = [project.sums[name] for name, kind in project.kinds.items() if kind not in self._alone]
        self._shared = digest_of(
            workspace.catalog().digest,
            config.toolkit,
            project.profiles,
            project.uses,
            workspace.option_values(),
            shared_declarations,
            workspace.variables.run_mode,
            workspace.variables.intermediates,
            sorted(external_files),
            sys.executable,
        )

    def of(self, name: str) -> str:
        number = self._project.environment_numbers.get(name, 0)
        if number not in self._environment_keys:
            settings = self._config.workspace.environment_of(name).settings
            variables = self._config.for_target(name).compiler_variables
            self._environment_keys[number] = digest_of(self._shared, settings, variables)[:_KEY_LENGTH]
        if self._project.kinds.get(name) in self._alone:
            return self._environment_keys[number] + self._project.sums[name]
        return self._environment_keys[number] + self._all_declarations

    def of_all(self) -> str:
        """Return one hash for all the targets together."""
        settings = [environment.settings for environment in self._config.workspace.environments]
        return digest_of(self._shared, settings, self._project.environment_numbers, self._all_declarations)

    @cached_property
    def _all_declarations(self) -> str:
        return digest_of("".join(self._project.sums.values()))[:_KEY_LENGTH]
