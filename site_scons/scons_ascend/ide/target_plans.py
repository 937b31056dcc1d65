"""Planning a target for the editor: nothing is built, and the sources may have errors."""

from __future__ import annotations

from contextlib import suppress

from scons_ascend.engine.plan import ExternalFiles, Plan, PlanContext
from scons_ascend.engine.planning import plan_target
from scons_ascend.errors import AscendError
from scons_ascend.files.tracker import FileTracker
from scons_ascend.ide.compiles import compile_steps
from scons_ascend.ide.cores import guessed_type
from scons_ascend.model import Located, SettingsLayer, Target
from scons_ascend.rules.common.sources import find_sources
from scons_ascend.rules.kernel.kind import CceObject, Kernel
from scons_ascend.rules.registry import KINDS
from scons_ascend.workspace.configuration import Configuration
from scons_ascend.workspace.settings import TargetKeys, active_layers, merge


class _EditorContext(PlanContext):
    """Every file that exists counts as current."""

    def use(self, name: str, user: Target) -> bool:
        # A library's plan stays provisional, since its kernels may never have been built.
        kind = KINDS[self.config.workspace.project.kinds[name]]
        return not isinstance(kind, Kernel)

    def is_current(self, path: str) -> bool:
        return self.tracker.digest(path) is not None


class _ProvisionalContext(_EditorContext):
    """No file counts as current, so a planner gives the steps that it expects before any scan."""

    def is_current(self, path: str) -> bool:
        return False


def plan_for_editor(target: Target, config: Configuration, tracker: FileTracker, external: ExternalFiles) -> Plan:
    context = _EditorContext(config, tracker, external)
    try:
        plan = plan_target(target, context, KINDS)
    except AscendError:
        plan = Plan(target, context)
    if config.builds(target):
        # The build says what is wrong with the declaration.
        with suppress(AscendError):
            KINDS[target.kind].add_editor_steps(plan)
    has_kernel_type = isinstance(KINDS[target.kind], (Kernel, CceObject))
    if not has_kernel_type or compile_steps(plan):
        return plan

    # The source is too broken to tell the kernel's type or entries. It still needs a command.
    try:
        return plan_target(_with_guessed_type(plan), _ProvisionalContext(config, tracker, external), KINDS)
    except AscendError:
        # The build says what is wrong with the declaration.
        return plan


def _with_guessed_type(plan: Plan) -> Target:
    target = plan.target
    try:
        keys = merge(TargetKeys, active_layers(target, plan.config))
        kernel_type = guessed_type(plan, find_sources(plan, keys.sources))
    except AscendError:
        kernel_type = guessed_type(plan, sources=())
    values = {"implied_type": Located(kernel_type.name, target.at)}
    layer = SettingsLayer(origin="editor", at=target.at, values=values)
    return target._replace(defaults=(layer, *target.defaults))
