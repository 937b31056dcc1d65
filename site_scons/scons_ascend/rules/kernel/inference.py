"""Inferring the type of a source that nothing gives one, from the machine code that it compiles to.

As in the vendor's CMake, the source is compiled for each kind of core. The headers leave out the calls that a core
cannot carry out, so an object has a core's special instructions only if the source has work for that core.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from scons_ascend.engine.job import Job
from scons_ascend.engine.plan import Plan
from scons_ascend.engine.step import Action, Step
from scons_ascend.formats import machine_code
from scons_ascend.formats.cxx.declarations import KernelDeclarations
from scons_ascend.model import Command, Remedy
from scons_ascend.rules.common import command_lines
from scons_ascend.rules.common.retries import attempt_with_retries
from scons_ascend.rules.kernel.entry_types import no_type_error
from scons_ascend.rules.kernel.kernel_pass import SourceAndKey
from scons_ascend.rules.kernel.pass_flags import device_flags
from scons_ascend.rules.kernel.resolved import ResolvedKernel
from scons_ascend.workspace.programs import COMPILE_VARIABLES

_CORES = ("cube", "vec")
#: Each type that can be inferred, and what the code of such a kernel has.
_EVIDENCE = {
    "aiv_only": "no cube instructions",
    "aic_only": "cube and no vector instructions",
    "mix_aiv_1_0": "no cube instructions, and its cores synchronise",
    "mix_aic_1_0": "cube and no vector instructions, and its cores synchronise",
    "mix_aic_1_2": "both cube and vector instructions",
}
_HOW_TO_CONFIRM = "To settle that, declare the type in the source. 'default_type' gives one to all untyped entries."


def type_of_code(code: Mapping[str, Collection[int]], patterns: Mapping[str, tuple[str, ...]]) -> str:
    """``code`` has the instructions that the source compiles to for each core. ``patterns`` are the toolchain's."""
    has_cube_work = machine_code.has_any(code["cube"], patterns["cube"])
    has_vector_work = machine_code.has_any(code["vec"], patterns["vec"])
    if has_cube_work and has_vector_work:
        return "mix_aic_1_2"
    # Cores that wait for each other hang unless they are launched as a mixed type.
    synchronises = machine_code.has_any(code["cube" if has_cube_work else "vec"], patterns.get("sync", ()))
    if has_cube_work:
        return "mix_aic_1_0" if synchronises else "aic_only"
    return "mix_aiv_1_0" if synchronises else "aiv_only"


@dataclass(frozen=True)
class InferType(Action):
    """The step has a command for each core, and a temporary object that the command writes. Its output is a type."""

    instructions: Mapping[str, tuple[str, ...]]
    retry: tuple[str, ...]
    remedies: tuple[Remedy, ...]

    name = "infer"
    uses_our_code = True
    # The note names the kernel, so another kernel cannot share the result.
    uses_output_names = True
    variables = COMPILE_VARIABLES
    prepares_sources = True
    only_inspects = True
    has_independent_commands = True
    typical_seconds = 2.0

    def run(self, job: Job) -> None:
        step = job.step
        code = {}
        for core, command, built in zip(_CORES, step.commands, step.temps, strict=True):
            self._compile(job, command, core)
            try:
                code[core] = machine_code.instructions_in(Path(job.path(built)).read_bytes())
            except ValueError as error:
                raise job.failure(f"cannot read the compiler's object: {error}") from None

        type_name = type_of_code(code, self.instructions)
        job.write_text(step.main_output, type_name)
        # The real passes will repeat any warnings of the compiler.
        job.messages = ""
        message = f"{step.label} declares no type. It is built as {type_name}, as it has {_EVIDENCE[type_name]}"
        job.warn(message, _HOW_TO_CONFIRM, severity="note")

    def _compile(self, job: Job, command: Command, core: str) -> None:
        result = attempt_with_retries(job, command, self.retry, self.remedies)
        if result.status != 0:
            message = f"{job.step.label} declares no type, so it must compile for the {core} core too"
            job.warn(message, "If it is not meant for that core, give the kernel a 'default_type'.", severity="note")
        job.accept(result)
        job.require(command)


def infer_types(
    kernel: ResolvedKernel, untyped: Sequence[SourceAndKey], declarations: Mapping[str, KernelDeclarations]
) -> dict[SourceAndKey, str]:
    """Return the name of a type for each source and tiling key."""
    plan = kernel.plan
    toolchain = plan.toolchain
    if plan.is_provisional:
        # Only the scans can tell which sources have no type. This ends the plan, and nobody sees it.
        raise no_type_error(plan, None, None, "")
    if "cube" not in toolchain.cores:
        return dict.fromkeys(untyped, "aicore")
    if all(core in toolchain.instructions and core in toolchain.cores for core in _CORES):
        _refuse_templates(plan, untyped, declarations)
        return _types_from_code(kernel, untyped)
    return {each: _type_from_words(plan, each, declarations[each.source]) for each in untyped}


def _refuse_templates(
    plan: Plan, untyped: Sequence[SourceAndKey], declarations: Mapping[str, KernelDeclarations]
) -> None:
    for source, tiling_key in untyped:
        for entry in declarations[source].entries:
            if entry.instances:
                raise no_type_error(plan, entry, tiling_key, "A template has no code of its own to infer a type from.")


def _type_from_words(plan: Plan, untyped: SourceAndKey, declared: KernelDeclarations) -> str:
    """The CPU has no such code. There, only a source that names no matrix operation is a clear case."""
    if declared.multiplies_matrices:
        reason = f"It multiplies matrices, and a build for {plan.config.soc.spelling} cannot tell if it is mixed."
        raise no_type_error(plan, next(iter(declared.entries), None), untyped.tiling_key, reason)
    name = "mix_aiv_1_0" if declared.synchronises else "aiv_only"
    subject = f"{plan.config.roots.shown(untyped.source)} of '{plan.target.display_name}'"
    message = f"{subject} declares no type. It is built as {name}, as it names no matrix operation"
    plan.warn(message, None, _HOW_TO_CONFIRM, severity="note")
    return name


def _types_from_code(kernel: ResolvedKernel, untyped: Sequence[SourceAndKey]) -> dict[SourceAndKey, str]:
    """Add a step for each source and tiling key, and wait for them all."""
    plan = kernel.plan
    outputs = {each: plan.add(_step(kernel, each)).main_output for each in untyped}
    plan.wait_for(outputs.values())
    types = {}
    for each, output in outputs.items():
        name = (plan.tracker.read(output) or b"").decode(errors="replace")
        # Until the step has run, the plan is provisional and any type will do.
        types[each] = name if name in _EVIDENCE else "aiv_only"
    return types


def _step(kernel: ResolvedKernel, untyped: SourceAndKey) -> Step:
    plan = kernel.plan
    source, tiling_key = untyped
    origin = kernel.origin(source)
    label = f"{plan.config.roots.shown(origin)} of '{plan.target.display_name}'"
    stem = f"{plan.obj}/{plan.stem(origin)}.{plan.target.name}"
    if tiling_key is not None:
        label += f" with tiling key {tiling_key}"
        stem += f".{tiling_key}"
    compiler = command_lines.tool_for(plan, "compile")

    included = kernel.forced_headers.get(source, ())

    commands: list[Command] = []
    objects = []
    search: list[str] = []
    for core in _CORES:
        # Printing and the sanitizer bring in instructions of their own.
        settings = kernel.settings(source, core)._replace(dump=False, sanitize=False, debug=False)
        flags = device_flags(plan, settings, core, None, f"{tiling_key or 0}UL")
        flags += command_lines.option(plan, compiler, "infer")
        flags += command_lines.before_each("-include", included)
        output = f"{stem}.infer.{core}.o"
        values = {
            "source": command_lines.as_argument(source),
            "output": output,
            "depfile": f"{output}.d",
            "arch": plan.toolchain.cores[core].arch,
            # Without optimisation, code that can never run would count.
            "opt_level": "3",
            "flags": flags,
        }
        commands += command_lines.commands(plan, "compile", values)
        objects.append(output)
        search += command_lines.search_path(plan, compiler, flags)

    retry = tuple(command_lines.option(plan, compiler, "retry"))
    return Step(
        InferType(plan.toolchain.instructions, retry, plan.toolchain.remedies),
        owner=plan.target.name,
        label=label,
        outputs=(f"{stem}.type",),
        inputs=(*included, source, *command_lines.named_files(plan, kernel.settings(source).flags)),
        after=tuple(plan.external),
        commands=tuple(commands),
        depfiles=tuple(f"{output}.d" for output in objects),
        temps=tuple(objects),
        search=tuple(search),
    )
