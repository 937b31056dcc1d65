"""What each target adds to the editor's view. It is kept until the target, or a file behind its plan, changes."""

from __future__ import annotations

import json
import os
from functools import partial
from typing import NamedTuple

from scons_ascend.engine.plan import ExternalFiles, Plan, PlanContext
from scons_ascend.engine.planning import PlanKeys, plan_target
from scons_ascend.engine.step import Step
from scons_ascend.errors import AscendError, suggest
from scons_ascend.files.tracker import FileTracker
from scons_ascend.ide import clang_commands, header_views
from scons_ascend.model import Located, SettingsLayer, Target
from scons_ascend.rules.common.compile import Compile
from scons_ascend.rules.common.sources import find_sources
from scons_ascend.rules.registry import KINDS
from scons_ascend.workspace.configuration import Configuration, configurations
from scons_ascend.workspace.settings import TargetKeys, active_layers, merge
from scons_ascend.workspace.workspace import Workspace

_HEADER_FLAGS = ("-Wno-pragma-once-outside-header",)


class Described(NamedTuple):
    """What one target shows in the editor, or all of them."""

    #: For each file, by its absolute path: the command of the source that it belongs to, and its own arguments.
    sources: dict[str, tuple[list[str], list[str]]]
    headers: dict[str, tuple[list[str], list[str]]]
    #: The entries with the real compiler's commands, as JSON text.
    real: list[str]
    #: The text of each header that a build will generate, by its name.
    provisional: dict[str, str]


class _Disk(PlanContext):
    """A context for planners in which nothing is built: what is on the disk counts as current."""

    def __init__(self, config: Configuration, tracker: FileTracker, external: ExternalFiles, forecast: bool) -> None:
        super().__init__(config, tracker, external)
        self._forecast = forecast

    def use(self, name: str, user: Target) -> bool:
        # A library's plan stays provisional, since its kernels may never have been built.
        return self.config.workspace.project.kinds[name] != "kernel"

    def is_current(self, path: str) -> bool:
        return not self._forecast and self.tracker.digest(path) is not None


def preferred_names(workspace: Workspace, strict: bool = False) -> list[str]:
    """Return the targets, with the variants that variant= names ahead of the others. A file's first user shows it."""
    project, words = workspace.project, workspace.variables.variant.replace(",", " ").split()
    known = {name: {name, *name.split(".")[1:]} for names in project.variants.values() for name in names}
    choices = sorted({word for words in known.values() for word in words})
    for word in words if strict else ():
        if word not in choices:
            raise AscendError(f"there is no variant '{word}'", fix=suggest(word, choices) or "No kernel has variants.")
    return sorted(project.kinds, key=lambda name: (name not in words, -len(known.get(name, set()) & set(words))))


def describe(workspace: Workspace, external: ExternalFiles, view: str) -> tuple[Described, set[str]]:
    """Return the whole view, and the files that it rests on."""
    names = preferred_names(workspace)
    whole, behind = Described({}, {}, [], {}), set()
    for config in configurations(workspace, workspace.choose_socs().socs):
        file = f"{workspace.variables.build_dir}/.state/editor.{config.soc.name}"
        tracker = FileTracker(file, workspace.version, config.answer)
        plan_keys = PlanKeys(config, external)
        for name in names:
            extra_key = view + plan_keys.of(name)
            part = tracker.memoize(
                f"view {name}", extra_key, partial(_describe_target, name, config, tracker, external)
            )
            behind |= tracker.inputs_of(f"view {name}")
            whole.real.extend(part.real)
            for table in ("sources", "headers", "provisional"):
                for key, value in getattr(part, table).items():
                    getattr(whole, table).setdefault(key, value)
        tracker.save()
    return whole, behind


def _describe_target(name: str, config: Configuration, tracker: FileTracker, external: ExternalFiles) -> Described:
    workspace = config.workspace
    plan = _plan(workspace.project.target(name), config, tracker, external)
    found = Described({}, {}, [], header_views.provisional(plan))
    steps = [
        s
        for s in plan.steps
        if isinstance(s.action, Compile) and not clang_commands.compile_of(s).source.startswith(f"{plan.gen}/")
    ]
    steps = [step for step in steps if tracker.digest(clang_commands.compile_of(step).source)]

    def absolute(path: str) -> str:
        return os.path.normpath(os.path.join(workspace.root, path))

    for step in steps:
        real = {
            "file": absolute(clang_commands.compile_of(step).source),
            "output": step.outputs[0],
            "arguments": step.commands[0].argv,
        }
        found.real.append(json.dumps({"directory": workspace.root, **real}, ensure_ascii=False))
    shown: dict[str, Step] = {}
    for step in sorted(steps, key=lambda step: clang_commands.core_rank(plan, clang_commands.compile_of(step).view)):
        shown.setdefault(clang_commands.compile_of(step).source, step)
    for source, step in shown.items():
        arguments = clang_commands.arguments(plan, step)
        found.sources[absolute(source)] = (arguments, [])
        for header, before in header_views.included(plan, source, arguments).items():
            own = [*_HEADER_FLAGS, *(word for path in before for word in ("-include", path))]
            found.headers.setdefault(absolute(header), (arguments, own))
    return found


def _plan(target: Target, config: Configuration, tracker: FileTracker, external: ExternalFiles) -> Plan:
    """Plan a target. A kernel whose source is too broken to tell its type or entries still needs a view."""
    context = _Disk(config, tracker, external, forecast=False)
    try:
        plan = plan_target(target, context, KINDS)
    except AscendError:
        plan = Plan(target, context)
    if target.kind not in ("kernel", "object") or any(isinstance(step.action, Compile) for step in plan.steps):
        return plan
    try:
        contents = merge(TargetKeys, active_layers(target, config))
        guess = clang_commands.guessed_type(plan, find_sources(plan, contents.sources))
    except AscendError:
        guess = clang_commands.guessed_type(plan, ())
    implied = SettingsLayer("editor", target.at, {"implied_type": Located(guess.name, target.at)})
    try:
        return plan_target(
            target._replace(defaults=(implied, *target.defaults)), _Disk(config, tracker, external, True), KINDS
        )
    except AscendError:
        # The build says what is wrong with the declaration.
        return plan
