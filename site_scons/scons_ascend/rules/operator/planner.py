"""The plans of a package, of each of its operators, and of the host code that they share."""

from __future__ import annotations

from collections.abc import Sequence

from scons_ascend.engine.plan import Plan
from scons_ascend.errors import AscendError, Position
from scons_ascend.manifest.project import MEMBERS_KEY
from scons_ascend.rules.backends.choice import backend_for
from scons_ascend.rules.common import sources
from scons_ascend.rules.library.link_library import add_archive_step
from scons_ascend.rules.operator.backend import PackageBackend, SharedCode
from scons_ascend.rules.operator.contribution import (
    Contribution,
    add_contribution_step,
    contribution_file,
    read_contribution,
)
from scons_ascend.rules.operator.host_code import HostCode
from scons_ascend.rules.operator.keys import OperatorKeys
from scons_ascend.rules.operator.members import operator_folders
from scons_ascend.rules.operator.resolved import resolve_operator
from scons_ascend.workspace.settings import active_layers, merge

#: The names under which the shared host code lists its objects and their archive.
_SHARED_OBJECTS = "shared"
_SHARED_ARCHIVE = "shared archive"


def plan_package(plan: Plan) -> None:
    if not plan.target.get(MEMBERS_KEY):
        # This raises the error that was put off while the package might be skipped.
        operator_folders(plan.target, plan.tracker, plan.config.workspace.layout.root)
    backend = _backend_for(plan)
    members = _contributions_of_members(plan)
    if plan.is_provisional:
        return
    operators = [contribution for contribution in members if contribution.types]
    if not operators:
        message = f"no operator of '{plan.target.name}' is built for {plan.config.soc.spelling}"
        fix = "Add the SoC to their definitions with AddConfig, or limit the package with 'socs'."
        raise AscendError(message, plan.target.at, fix)
    _refuse_equal_types(operators)
    backend.plan_package(HostCode(plan, backend.host_api_flags(), (), ()), operators, _shared_code(members))


def plan_operator(plan: Plan) -> None:
    backend = _backend_for(plan)
    keys = merge(OperatorKeys, active_layers(plan.target, plan.config))
    if keys.skip:
        add_contribution_step(plan, Contribution())
        return
    operator = resolve_operator(plan, keys)
    if not operator.files.definitions:
        message = f"'{operator.name}' is left out, because no file under op_host has an OP_ADD"
        fix = "AI CPU operators are not built. Take the folder out of 'operators' with a pattern that starts with '!'."
        plan.warn(message, Position(operator.folder), fix)
        add_contribution_step(plan, Contribution())
        return

    shared = _shared_code(_contributions_of_members(plan))
    host = HostCode(plan, backend.host_api_flags(), operator.host_include_dirs(), operator.generated_folders)
    contribution = backend.plan_operator(operator, host, shared)
    if contribution.types and operator.files.unbuilt_parts:
        message = f"'{operator.name}' is built without its {' and '.join(operator.files.unbuilt_parts)}"
        plan.warn(message, Position(operator.folder), "A step under 'generated' can build such parts.")
    add_contribution_step(plan, contribution)


def add_editor_steps(plan: Plan) -> None:
    from scons_ascend.rules.operator import editor

    backend = _backend_for(plan)
    keys = merge(OperatorKeys, active_layers(plan.target, plan.config))
    if keys.skip:
        return
    operator = resolve_operator(plan, keys)
    host = HostCode(plan, backend.host_api_flags(), operator.host_include_dirs(), operator.generated_folders)
    editor.add_host_steps(operator, host)
    backend.add_editor_steps()
    editor.add_guessed_kernel_steps(operator)


def plan_shared_host_code(plan: Plan) -> None:
    keys = merge(OperatorKeys, active_layers(plan.target, plan.config))
    generated_folders = tuple(sources.needed_folders(plan, keys.needs, keys.host_sources))
    host = HostCode(plan, _backend_for(plan).host_api_flags(), (), generated_folders)
    objects = [host.compile(path) for path in sources.find_sources(plan, keys.host_sources, generated_folders)]
    archive = f"{plan.obj}/shared.a"
    add_archive_step(plan, archive, objects)
    add_contribution_step(plan, Contribution(objects={_SHARED_OBJECTS: objects, _SHARED_ARCHIVE: [archive]}))


def _backend_for(plan: Plan) -> PackageBackend:
    if plan.config.soc.line not in plan.toolchain.packages:
        message = f"the toolchain '{plan.toolchain.family}' builds no operator packages for {plan.config.soc.spelling}"
        fix = "Limit the package with 'socs', or add the product line under 'packages' in the toolchain file."
        raise AscendError(message, plan.target.at, fix)
    # Each is imported only where it is needed.
    if backend_for(plan.config).makes_device_images:
        from scons_ascend.rules.operator.npu.planner import NpuPackages

        return NpuPackages(plan)
    if toolkit := plan.config.toolkit:
        from scons_ascend.rules.operator.cpu.toolkit_host import ToolkitHostPackages, can_call_host_code

        if can_call_host_code(plan, toolkit):
            return ToolkitHostPackages(plan, toolkit)
    from scons_ascend.rules.operator.cpu.planner import CpuPackages

    return CpuPackages(plan)


def _contributions_of_members(plan: Plan) -> list[Contribution]:
    names = [word.text for word in plan.target.get(MEMBERS_KEY)]
    plan.use(names)
    plan.wait_for(contribution_file(plan.layout, name) for name in names)
    return [read_contribution(plan, name) for name in names]


def _shared_code(contributions: Sequence[Contribution]) -> SharedCode:
    for contribution in contributions:
        if _SHARED_OBJECTS in contribution.objects:
            return SharedCode(contribution.objects[_SHARED_OBJECTS], contribution.objects[_SHARED_ARCHIVE])
    return SharedCode(objects=(), archives=())


def _refuse_equal_types(operators: Sequence[Contribution]) -> None:
    defined_in: dict[str, str] = {}
    for operator in operators:
        for operator_type, file in operator.types.items():
            if operator_type in defined_in:
                fix = f"The other is in {defined_in[operator_type]}. Rename one, or leave one out of 'operators'."
                raise AscendError(f"the operator type {operator_type} is defined twice", Position(file), fix)
            defined_in[operator_type] = file
