"""The content of plan.json. docs/graph.md describes it."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from typing import Any

from scons_ascend import NATIVE, __version__
from scons_ascend.engine.plan import Plan
from scons_ascend.engine.step import Step
from scons_ascend.query.ci_key import digests
from scons_ascend.query.plan_steps import History, StepTable
from scons_ascend.query.plan_targets import TargetEntries
from scons_ascend.query.possible_inputs import InputFinder
from scons_ascend.query.project_paths import project_path, project_paths
from scons_ascend.query.scons_facts import SConsFacts
from scons_ascend.query.toolchain_files import toolchain_files, toolchain_globs
from scons_ascend.workspace.configuration import Configuration

#: Raise this when a key goes or changes its meaning.
FORMAT = 1


class PlanFile:
    def __init__(self, root: str, build_dir: str, facts: SConsFacts, is_offline: bool) -> None:
        """An offline plan is the one of paper=1. It has no steps, and has the digests for CI keys."""
        self._facts = facts
        self._is_offline = is_offline
        self._steps = StepTable()
        self.data: dict[str, Any] = {
            "format": FORMAT,
            "version": __version__,
            "root": root,
            "build_dir": build_dir,
            "paper": is_offline,
            "configurations": [],
            "targets": [],
            "steps": [],
            "search_paths": [],
            "shared_reads": {},
            "other_builders": {"files": facts.external, "scripts": facts.scripts},
        }

    def add(
        self,
        config: Configuration,
        plans: Mapping[str, Plan],
        history_of: Callable[[Step], History | None],
    ) -> None:
        """Add a SoC with its targets, and the steps of those that have a plan."""
        finder = InputFinder(config, self._facts)
        configuration = _configuration_entry(config)
        if self._is_offline:
            configuration["digests"] = digests(finder)
        self.data["configurations"].append(configuration)

        targets = TargetEntries(finder)
        for name, target in finder.targets.items():
            plan = plans.get(name)
            histories = []
            if plan:
                for step in plan.steps:
                    history = history_of(step)
                    histories.append(history)
                    self._steps.add(config, targets.public_name(step.owner), step, history)
            self.data["targets"].append(targets.entry(target, plan, histories))

    def encode(self) -> bytes:
        self.data["steps"] = self._steps.entries
        self.data["search_paths"] = list(self._steps.search_paths)
        self.data["shared_reads"] = self._steps.shared_reads
        members = [f'"{key}": {_json_text(value)}' for key, value in self.data.items()]
        return ("{\n" + ",\n".join(members) + "\n}\n").encode()


def _configuration_entry(config: Configuration) -> dict[str, Any]:
    toolkit = None
    header_roots = [NATIVE]
    if config.toolkit:
        toolkit = {"root": config.toolkit.root, "version": config.toolkit.version}
        header_roots.append(config.toolkit.root)
    files = toolchain_files(config)
    return {
        "soc": config.soc.name,
        "line": config.soc.line,
        "profile": config.profile,
        "out": project_path(config, config.layout.root),
        "toolkit": toolkit,
        "toolchain_files": project_paths(config, files),
        "toolchain_globs": toolchain_globs(config, files),
        "header_roots": project_paths(config, header_roots),
    }


def _json_text(value: object) -> str:
    """Give each item of a list one line, which keeps the file small and fit for grep and diff."""
    if not isinstance(value, list) or not value:
        return json.dumps(value)
    lines = [json.dumps(item) for item in value]
    return "[\n" + ",\n".join(lines) + "\n]"
