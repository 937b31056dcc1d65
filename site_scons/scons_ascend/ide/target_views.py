"""What each target adds to the editor's view. That is kept until the target or an input of its plan changes."""

from __future__ import annotations

import json
import os
from functools import partial
from typing import NamedTuple

from scons_ascend.engine.plan import ExternalFiles, Plan
from scons_ascend.engine.planning import PlanKeys
from scons_ascend.files.tracker import FileTracker
from scons_ascend.ide import clang_commands, header_views
from scons_ascend.ide.compiles import CompileStep, compile_steps
from scons_ascend.ide.cores import is_wanted_core
from scons_ascend.ide.plain_headers import PlainHeaders
from scons_ascend.ide.provisional_headers import provisional_headers
from scons_ascend.ide.target_plans import plan_for_editor
from scons_ascend.ide.variants import preferred_names
from scons_ascend.workspace.configuration import Configuration, configurations
from scons_ascend.workspace.workspace import Workspace


class FileCommand(NamedTuple):
    """The editor's command for one file, without the name of the file."""

    #: The command of a source. The source and all its headers share this one list.
    shared: list[str]
    #: The flags that only this file gets.
    own: list[str]


class Description(NamedTuple):
    """What one target shows in the editor, or what all of them show."""

    #: The command of each source, by its absolute path.
    sources: dict[str, FileCommand]
    #: The command of each header, by its absolute path.
    headers: dict[str, FileCommand]
    #: The entries with the real compiler's commands, as JSON text.
    compiler_entries: list[str]
    #: The text of each header that a build will generate, by its name.
    provisional_headers: dict[str, str]
    #: The text that clangd is to read in the place of a header, by the header's absolute path.
    plain_headers: dict[str, str]

    def add(self, other: Description) -> None:
        """Add what another target shows. A file that is here already keeps what it has."""
        for path, command in other.sources.items():
            self.sources.setdefault(path, command)
        for path, command in other.headers.items():
            self.headers.setdefault(path, command)
        for name, text in other.provisional_headers.items():
            self.provisional_headers.setdefault(name, text)
        self.plain_headers.update(other.plain_headers)
        self.compiler_entries.extend(other.compiler_entries)

    def commands(self) -> dict[str, FileCommand]:
        """Return the command of every file. One that is both compiled and included counts as a source."""
        return {**self.headers, **self.sources}


def describe(workspace: Workspace, external: ExternalFiles, view_key: str) -> tuple[Description, set[str]]:
    """Describe all targets. Also return the files that the description depends on."""
    names = preferred_names(workspace)
    description = Description(sources={}, headers={}, compiler_entries=[], provisional_headers={}, plain_headers={})
    inputs: set[str] = set()
    for config in configurations(workspace, workspace.choose_socs().socs):
        state_file = workspace.layout.editor_state(config.soc.name)
        tracker = FileTracker(state_file, workspace.version, config.answer)
        plan_keys = PlanKeys(config, external)
        for name in names:
            key = f"view {name}"
            describe_target = partial(_describe_target, name, config, tracker, external)
            description.add(tracker.memoize(key, view_key + plan_keys.of(name), describe_target))
            inputs |= tracker.inputs_of(key)
        tracker.save()
    return description, inputs


def _describe_target(name: str, config: Configuration, tracker: FileTracker, external: ExternalFiles) -> Description:
    plan = plan_for_editor(config.workspace.project.target(name), config, tracker, external)
    description = Description(
        sources={}, headers={}, compiler_entries=[], provisional_headers=provisional_headers(plan), plain_headers={}
    )
    steps = _steps_of_users_sources(plan)
    for step in steps:
        description.compiler_entries.append(_compiler_entry(plan, step))
    for step in _one_step_for_each_source(plan, steps):
        _add_source(description, plan, step)
    return description


def _add_source(description: Description, plan: Plan, step: CompileStep) -> None:
    """Add a source and the project's headers that it includes."""
    arguments = clang_commands.arguments(plan, step)
    plain = PlainHeaders(plan, arguments)
    if copies := plain.included_by(step.source):
        description.plain_headers.update(copies)
        arguments += ["-ivfsoverlay", plan.config.workspace.layout.header_overlay]
    description.sources[_absolute(plan, step.source)] = FileCommand(arguments, own=plain.flags_to_open(step.source))
    for header, earlier_headers in header_views.included(plan, step.source, arguments).items():
        command = FileCommand(arguments, own=_header_flags(earlier_headers) + plain.flags_to_open(header))
        description.headers.setdefault(_absolute(plan, header), command)


def _steps_of_users_sources(plan: Plan) -> list[CompileStep]:
    """Leave out the sources that the target writes for itself, and those that do not exist yet."""
    steps = []
    for step in compile_steps(plan):
        if not step.source.startswith(f"{plan.gen}/") and plan.tracker.digest(step.source):
            steps.append(step)
    return steps


def _one_step_for_each_source(plan: Plan, steps: list[CompileStep]) -> list[CompileStep]:
    """Take a source's first step for the wanted core, or else its first step."""
    preferred = [step for step in steps if is_wanted_core(plan, step.action.view)]
    chosen: dict[str, CompileStep] = {}
    for step in preferred + steps:
        chosen.setdefault(step.source, step)
    return list(chosen.values())


def _compiler_entry(plan: Plan, step: CompileStep) -> str:
    entry = {
        "directory": plan.config.workspace.root,
        "file": _absolute(plan, step.source),
        "output": step.output,
        "arguments": step.command.argv,
    }
    return json.dumps(entry, ensure_ascii=False)


def _header_flags(earlier_headers: list[str]) -> list[str]:
    flags = ["-Wno-pragma-once-outside-header"]
    for header in earlier_headers:
        flags += ["-include", header]
    return flags


def _absolute(plan: Plan, path: str) -> str:
    return os.path.normpath(os.path.join(plan.config.workspace.root, path))
