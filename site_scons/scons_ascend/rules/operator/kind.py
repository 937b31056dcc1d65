"""An operator package as a kind of target, and the kinds of the targets that it is built from."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from scons_ascend.engine.target_kind import CHECK_KEYS, MergedFiles, OtherInputs, TargetKind
from scons_ascend.files.tracker import FileTracker
from scons_ascend.model import SettingsLayer, Target, Toolchain
from scons_ascend.workspace.configuration import Configuration
from scons_ascend.workspace.layout import OutputLayout

if TYPE_CHECKING:
    from scons_ascend.engine.plan import Plan
    from scons_ascend.manifest.schema import ValueType


class _OperatorKind(TargetKind):
    #: opc has defaults of its own, and an operator's sources are written for those.
    takes_toolchain_settings = False


class Package(_OperatorKind):
    name = "package"
    section = "packages"
    method = "AscendPackage"
    keys_outside_the_build = (*CHECK_KEYS, "merge_socs")

    def keys(self) -> Mapping[str, ValueType]:
        from scons_ascend.rules.operator.keys import PACKAGE_KEYS

        return PACKAGE_KEYS

    def with_members(self, target: Target, tracker: FileTracker, build_dir: str) -> list[Target]:
        from scons_ascend.rules.operator.members import package_with_members

        return package_with_members(target, tracker, build_dir)

    def plan(self, plan: Plan) -> None:
        from scons_ascend.rules.operator.planner import plan_package

        plan_package(plan)

    def products(self, target: Target, layout: OutputLayout, toolchain: Toolchain) -> tuple[str, ...]:
        if target.get("installer") and toolchain.builds_for_npu:
            return (layout.package_mark(target.name), layout.installer(target.name))
        return (layout.package_mark(target.name),)

    def runnable(self, target: Target, layout: OutputLayout, toolchain: Toolchain) -> str:
        return layout.package(target.name)

    def product_folder(self, target: Target, layout: OutputLayout) -> str:
        return layout.package(target.name)

    def installed_files(self, target: Target, config: Configuration) -> list[tuple[str, str]]:
        from scons_ascend.rules.operator.merged_install import tree_files

        return list(tree_files(target, config).items())

    def merged_installed_files(self, target: Target, configs: Sequence[Configuration]) -> MergedFiles:
        from scons_ascend.rules.operator.merged_install import merged_trees

        return merged_trees(target, configs)


class OperatorFolder(_OperatorKind):
    """One folder of a package. Its declaration holds all that it takes from the package's."""

    name = "operator"
    plans_alone = True

    def keys(self) -> Mapping[str, ValueType]:
        from scons_ascend.rules.operator.keys import MEMBER_KEYS

        return MEMBER_KEYS

    def plan(self, plan: Plan) -> None:
        from scons_ascend.rules.operator.planner import plan_operator

        plan_operator(plan)

    def add_editor_steps(self, plan: Plan) -> None:
        from scons_ascend.rules.operator.planner import add_editor_steps

        add_editor_steps(plan)

    def other_inputs(self, plan: Plan, layers: Sequence[SettingsLayer], sources: Sequence[str]) -> OtherInputs:
        from scons_ascend.rules.operator.other_inputs import other_inputs

        return other_inputs(plan, layers)


class SharedHostCode(_OperatorKind):
    """A package's own 'host_sources', which all its operators link."""

    name = "shared host code"

    def keys(self) -> Mapping[str, ValueType]:
        from scons_ascend.rules.operator.keys import MEMBER_KEYS

        return MEMBER_KEYS

    def plan(self, plan: Plan) -> None:
        from scons_ascend.rules.operator.planner import plan_shared_host_code

        plan_shared_host_code(plan)


KINDS = [Package(), OperatorFolder(), SharedHostCode()]
