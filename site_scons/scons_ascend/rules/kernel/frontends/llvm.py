"""The LLVM IR front end: one step rewrites a module for LLVM 15, and one compiles it for a core."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from scons_ascend.engine.job import Job
from scons_ascend.engine.plan import Plan
from scons_ascend.engine.step import Action, Step
from scons_ascend.errors import AscendError, Position
from scons_ascend.formats.cxx.declarations import Entry
from scons_ascend.model import KernelType, Located
from scons_ascend.rules.common import command_lines
from scons_ascend.rules.common.compile import Compile
from scons_ascend.rules.common.prescan import text_of
from scons_ascend.rules.kernel import kernel_types
from scons_ascend.rules.kernel.frontends import llvm_text
from scons_ascend.rules.kernel.kernel_pass import EntryGroup, Pass
from scons_ascend.rules.kernel.resolved import ResolvedKernel

_BITCODE_MAGIC = b"BC\xc0\xde"


class RewriteForLlvm15(Action):
    name = "rewrite"
    uses_our_code = True

    def run(self, job: Job) -> None:
        from scons_ascend.formats.llvm15 import rewrite

        (source,) = job.step.inputs
        data = Path(source).read_bytes()
        if data.startswith(_BITCODE_MAGIC):
            fix = "Convert it with the llvm-dis of the LLVM that wrote it."
            raise job.failure("it is bitcode, not text", fix)
        module = data.decode("utf-8-sig", "surrogateescape")
        job.write_text(job.step.main_output, rewrite(module))


def plan_passes(kernel: ResolvedKernel) -> list[Pass]:
    """Add the steps. A module is already for one core, so a mixed kernel has a file for each."""
    plan = kernel.plan
    first_source = next(iter(kernel.sources))
    fix = "Device IR compiles for A2, A3 and A5. Add 'socs: [a2, a3, a5]' to the kernel."
    kernel.require_front_end(first_source, "ir_compile" in plan.toolchain.commands, fix)
    written = kernel.keys.type or kernel.keys.default_type
    if not written:
        message = f"'{plan.target.name}' has no kernel type, and LLVM IR declares none"
        fix = "Add a line to the kernel:    type: aiv_only    (or aic_only, mix_aic_1_1, mix_aic_1_2, ...)"
        raise AscendError(message, plan.target.at, fix)
    chosen = kernel_types.kernel_type(plan, written.text, written.at)
    return [_plan_pass(kernel, source, chosen) for source in kernel.sources]


def _plan_pass(kernel: ResolvedKernel, source: str, kernel_type: KernelType) -> Pass:
    plan = kernel.plan
    module = text_of(source, plan.tracker)
    file = plan.config.roots.shown(source)
    entries = llvm_text.entries_of(module, file)
    if target_cpu := llvm_text.first_target_cpu(module, _all_arches(plan), file):
        core = _core_of_cpu(plan, kernel_type, target_cpu)
    else:
        core = _core_of_entries(kernel_type, entries, file)

    suffix = kernel_type.suffixes.get(core, "")
    renamed = tuple(entry._replace(name=entry.name.removesuffix(suffix)) for entry in entries)
    group = EntryGroup(source=source, tiling_key=None, type=kernel_type, entries=renamed)
    rewritten = _add_rewrite_step(plan, source)
    return Pass(group=group, core=core, output=_add_compile_step(kernel, source, rewritten, core))


def _all_arches(plan: Plan) -> set[str]:
    """Return the architectures of the cores of every family."""
    arches = set()
    for toolchain in plan.config.workspace.catalog().toolchains.values():
        for core in toolchain.cores.values():
            arches.add(core.arch)
    return arches


def _core_of_cpu(plan: Plan, kernel_type: KernelType, target_cpu: Located) -> str:
    core_by_arch = {plan.toolchain.cores[core].arch: core for core in kernel_type.cores}
    if target_cpu.text not in core_by_arch:
        needed = f"{kernel_type.name} on {plan.config.soc.spelling} needs {' or '.join(core_by_arch)}"
        message = f"this module is for {target_cpu.text}, but {needed}"
        raise AscendError(message, target_cpu.at, "Correct the kernel's type or socs.")
    return core_by_arch[target_cpu.text]


def _core_of_entries(kernel_type: KernelType, entries: Sequence[Entry], file: str) -> str:
    """In a mixed kernel, the names of a module's entries must all point to the same core."""
    if len(kernel_type.cores) == 1:
        return kernel_type.cores[0]
    named_cores = []
    for core, suffix in kernel_type.suffixes.items():
        if any(entry.name.endswith(suffix) for entry in entries):
            named_cores.append(core)
    if len(named_cores) != 1:
        suffixes = " or ".join(kernel_type.suffixes.values())
        message = f"nothing tells which core of a {kernel_type.name} kernel this module is for"
        fix = f"Give each core a file, with entries that end in {suffixes}."
        raise AscendError(message, Position(file), fix)
    return named_cores[0]


def _add_rewrite_step(plan: Plan, source: str) -> str:
    """Add the step, and return the module that it writes."""
    rewritten = f"{plan.gen}/{plan.stem(source)}.ll"
    step = Step(
        action=RewriteForLlvm15(),
        owner=plan.target.name,
        label=f"{plan.target.name} {plan.config.roots.shown(source)}",
        outputs=(rewritten,),
        inputs=(source,),
    )
    plan.add(step)
    return rewritten


def _add_compile_step(kernel: ResolvedKernel, source: str, rewritten: str, core: str) -> str:
    """Add the step, and return its object."""
    plan = kernel.plan
    settings = kernel.settings(source, core)
    arch = plan.toolchain.cores[core].arch
    command_lines.check_arch(plan, kernel.layers(source, core), settings, [arch])
    compiler = command_lines.tool_for(plan, "ir_compile")
    flags = command_lines.without_preprocessing([*settings.flags, *settings.device_flags])
    output = f"{plan.obj}/{plan.stem(source)}.{core}.o"
    values = {
        "source": rewritten,
        "output": output,
        "arch": arch,
        "opt_level": settings.opt_level,
        "flags": flags,
    }
    retry_flags = tuple(command_lines.option(plan, compiler, "retry"))
    step = Step(
        action=Compile(source=rewritten, view=core, retry=retry_flags, remedies=plan.toolchain.remedies),
        owner=plan.target.name,
        label=f"{plan.target.name} ({core}) {plan.config.roots.shown(source)}",
        outputs=(output,),
        inputs=(rewritten, *command_lines.named_files(plan, flags)),
        commands=command_lines.commands(plan, "ir_compile", values),
        colour_flags=tuple(command_lines.option(plan, compiler, "colour")),
    )
    plan.add(step)
    return output
