"""The MLIR front end: a step in which bishengir-compile turns a module into device code."""

from __future__ import annotations

from typing import NamedTuple

from scons_ascend.engine.step import Step
from scons_ascend.errors import AscendError, Position
from scons_ascend.model import Command, KernelType
from scons_ascend.rules.common import command_lines
from scons_ascend.rules.common.prescan import text_of
from scons_ascend.rules.kernel import kernel_types
from scons_ascend.rules.kernel.frontends import mlir_text
from scons_ascend.rules.kernel.frontends.bishengir import find_bishengir
from scons_ascend.rules.kernel.frontends.mlir_action import Lower
from scons_ascend.rules.kernel.kernel_pass import EntryGroup, Pass
from scons_ascend.rules.kernel.resolved import ResolvedKernel
from scons_ascend.workspace.settings import Settings


class _LoweredFiles(NamedTuple):
    code: str
    #: The module after lowering. It tells the entries and the kernel type.
    module: str


def plan_passes(kernel: ResolvedKernel) -> list[Pass]:
    """Add the step. Its one output holds the code of every core, so it counts as one pass."""
    plan = kernel.plan
    source, *other_sources = kernel.sources
    fix = "bishengir-compile serves A2, A3 and A5. Add 'socs: [a2, a3, a5]' to the kernel."
    kernel.require_front_end(source, "mlir" in plan.toolchain.options, fix)
    if other_sources:
        second_at = kernel.sources[other_sources[0]].at
        raise AscendError("a kernel takes one .mlir source", second_at, "Make it two kernels.")

    dialect = kernel.front_end_options(source).get("input")
    if not dialect:
        dialect = mlir_text.dialect_of(text_of(source, plan.tracker))
    files = _add_lower_step(kernel, source, dialect)
    plan.wait_for([files.code])

    lowered = text_of(files.module, plan.tracker)
    at = Position(plan.config.roots.shown(source))
    kernel_type = _kernel_type(kernel, lowered, at)
    type_from = "manifest" if kernel.manifest_type else "compiler"
    entries = []
    for entry in mlir_text.entries_of(lowered, dialect, at):
        entries.append(entry._replace(type_from=type_from))
    group = EntryGroup(source=source, tiling_key=None, type=kernel_type, entries=tuple(entries))
    return [Pass(group=group, core=kernel_type.cores[0], output=files.code, may_be_linked=True)]


def _add_lower_step(kernel: ResolvedKernel, source: str, dialect: str) -> _LoweredFiles:
    plan = kernel.plan
    bishengir = find_bishengir(plan, kernel.sources[source].at)
    stem = f"{plan.obj}/{plan.stem(source)}"
    files = _LoweredFiles(code=f"{stem}.o", module=f"{stem}.hivm.mlir")
    temps_folder = f"{stem}.temps"

    flags = []
    for name in _option_names(dialect, kernel.settings(source)):
        flags += command_lines.option(plan, bishengir.tool, name)
    if bishengir.can_save_temps:
        flags += ["--save-temps", temps_folder]
    users_flags = kernel.front_end_options(source)["flags"]
    values = {
        "source": command_lines.as_argument(source),
        "output": files.code,
        "target": bishengir.target,
        "flags": [*flags, *users_flags],
    }
    arguments = command_lines.option(plan, bishengir.tool, "mlir", values)
    step = Step(
        action=Lower(hivmc_folder=bishengir.hivmc_folder, variant_folder=bishengir.variant_folder),
        owner=plan.target.name,
        label=f"{plan.target.display_name} {plan.config.roots.shown(source)}",
        outputs=(files.code, files.module),
        inputs=(source, *command_lines.named_files(plan, users_flags)),
        commands=(Command(bishengir.tool, tuple(arguments)),),
        temps=(temps_folder,),
    )
    plan.add(step)
    return files


def _option_names(dialect: str, settings: Settings) -> list[str]:
    """Name the toolchain's options that apply."""
    names = [f"mlir_{dialect}"]
    if settings.debug:
        names.append("mlir_debug")
    if settings.sanitize:
        names.append("mlir_sanitize")
    return names


def _kernel_type(kernel: ResolvedKernel, lowered: str, at: Position) -> KernelType:
    """The compiler decides which cores the module uses. A manifest can refine that, as by a ratio."""
    plan = kernel.plan
    compiled_type = None
    if name := mlir_text.kernel_type_of(lowered):
        compiled_type = kernel_types.kernel_type(plan, name, at)

    if kernel.manifest_type:
        # While the plan is provisional, the lowered module may be an old one.
        if compiled_type and not plan.is_provisional:
            _check_same_cores(kernel, compiled_type, at)
        return kernel.manifest_type
    if compiled_type:
        return compiled_type
    if default := kernel.keys.default_type:
        return kernel_types.kernel_type(plan, default.text, default.at)
    if plan.is_provisional:
        # Any type will do until the module has been lowered.
        return kernel_types.kernel_type(plan, "aiv_only", at)
    message = f"'{plan.target.name}' has no kernel type, and its compiler names none"
    fix = "Add a line to the kernel:    type: aiv_only    (or aic_only, mix_aic_1_1, mix_aic_1_2)"
    raise AscendError(message, plan.target.at, fix)


def _check_same_cores(kernel: ResolvedKernel, compiled_type: KernelType, at: Position) -> None:
    written = kernel.keys.type
    assert written and kernel.manifest_type
    if kernel.manifest_type.cores != compiled_type.cores:
        name = kernel.plan.target.name
        message = f"'{name}' has type {written.text} here, but {at} compiles to {compiled_type.name}"
        raise AscendError(message, written.at, "Remove 'type' to follow the source, or correct it.")
