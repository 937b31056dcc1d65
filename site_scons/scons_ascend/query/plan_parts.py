"""Making the parts of plan.json that describe one SoC."""

from __future__ import annotations

import json
from collections.abc import Callable
from functools import cached_property
from typing import Any

from scons_ascend import NATIVE
from scons_ascend.engine.plan import Plan
from scons_ascend.engine.step import Step
from scons_ascend.files.io import digest_of
from scons_ascend.query.declaring_files import DeclaringFiles
from scons_ascend.query.plan_file import TargetPart
from scons_ascend.query.plan_steps import History, shared_reads_entry, shared_reads_name, step_entry
from scons_ascend.query.plan_targets import TargetEntries
from scons_ascend.query.possible_inputs import InputFinder
from scons_ascend.query.project_paths import project_path, project_paths
from scons_ascend.query.scons_facts import SConsFacts
from scons_ascend.query.toolchain_files import toolchain_files, toolchain_globs
from scons_ascend.workspace.configuration import Configuration


class PlanParts:
    def __init__(self, config: Configuration, facts: SConsFacts, history_of: Callable[[Step], History | None]) -> None:
        self._config = config
        self._history_of = history_of
        self._finder = InputFinder(config, facts)
        self._declaring_files = DeclaringFiles(config.workspace, facts.scripts, self._finder.declared)
        self._targets = TargetEntries(self._finder, self._declaring_files)
        #: The entry of each set of toolkit and system headers that a step has referred to, by its name.
        self.shared_reads: dict[str, str] = {}

    def configuration(self) -> str:
        config = self._config
        toolkit = None
        header_roots = [NATIVE]
        if config.toolkit:
            toolkit = {"root": config.toolkit.root, "version": config.toolkit.version}
            header_roots.append(config.toolkit.root)
        files = self._toolchain_files
        entry: dict[str, Any] = {
            "soc": config.soc.name,
            "line": config.soc.line,
            "profile": config.profile,
            "out": project_path(config, config.layout.root),
            "toolkit": toolkit,
            "toolchain_files": project_paths(config, files),
            "toolchain_globs": toolchain_globs(config, files),
            "header_roots": project_paths(config, header_roots),
        }
        if config.workspace.variables.paper:
            from scons_ascend.query.ci_key import digests

            entry["digests"] = digests(self._finder)
        return json.dumps(entry)

    def surroundings(self) -> str:
        """Return a hash of what the part of any target may rest on, besides its plan and the files that it reads.

        The hash is saved too. Its key, in scons/goals/saved_plan.py, must cover all that is read here.
        """
        workspace = self._config.workspace
        return digest_of(
            self._finder.facts,
            self._config.roots.folders,
            list(self._finder.targets),
            sorted(self._finder.made_files),
            workspace.project.listed_by,
            self._declaring_files.for_every_target,
            # A part has the lines of a toolchain's settings, which no plan depends on.
            [workspace.tracker.digest(path) for path in self._toolchain_files],
        )

    def target(self, name: str, plan: Plan | None) -> TargetPart:
        if name not in self._finder.targets:
            return TargetPart()
        config = self._config
        planned_steps = plan.steps if plan else []
        histories = []
        steps = []
        shared_names: dict[str, None] = {}
        for step in planned_steps:
            history = self._history_of(step)
            histories.append(history)
            entry = step_entry(config, self._targets.public_name(step.owner), step, history)
            steps.append((json.dumps(entry), tuple(project_paths(config, step.search))))
            if history and history.shared:
                shared_names[self._add_shared_reads(history)] = None
        target_entry = self._targets.entry(self._finder.targets[name], plan, histories)
        return TargetPart(json.dumps(target_entry), tuple(steps), tuple(shared_names))

    @cached_property
    def _toolchain_files(self) -> list[str]:
        return toolchain_files(self._config)

    def _add_shared_reads(self, history: History) -> str:
        name = shared_reads_name(self._config, history)
        if name not in self.shared_reads:
            self.shared_reads[name] = json.dumps(shared_reads_entry(self._config, history))
        return name
