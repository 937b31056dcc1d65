"""The LLVM IR front end: a step that rewrites a module for LLVM 15, and one that compiles it for a core."""

from __future__ import annotations

import re
from pathlib import Path

from scons_ascend.engine.job import Job
from scons_ascend.engine.step import Action, Step
from scons_ascend.errors import AscendError, Position
from scons_ascend.formats.cxx.declarations import Entry, Parameter
from scons_ascend.model import KernelType
from scons_ascend.rules.common import command_lines
from scons_ascend.rules.common.compile import Compile
from scons_ascend.rules.common.prescan import text_of
from scons_ascend.rules.kernel.kernel_pass import EntryGroup, Pass
from scons_ascend.rules.kernel.resolved import ResolvedKernel

_ENTRY = re.compile(
    r"^define (?![^@]*\b(?:internal|private|linkonce\w*|weak\w*|hidden|available_externally)\b)"
    r"[^@]*\bvoid @(\w+)\((.*)",
    re.MULTILINE,
)
_SCALARS = {
    **{f"i{bits}": f"int{bits}_t" for bits in (8, 16, 32, 64)},
    "i1": "bool",
    "half": "half",
    "float": "float",
    "double": "double",
    "ptr": "__gm__ uint8_t*",
}


class RewriteForLlvm15(Action):
    name = "rewrite"
    uses_our_code = True

    def run(self, job: Job) -> None:
        from scons_ascend.formats.llvm15 import rewrite

        data = Path(job.step.inputs[0]).read_bytes()
        if data.startswith(b"BC\xc0\xde"):
            raise job.failure("it is bitcode, not text", "Convert it with the llvm-dis of the LLVM that wrote it.")
        text = rewrite(data.decode("utf-8-sig", "surrogateescape"))
        Path(job.path(job.step.outputs[0])).write_bytes(text.encode("utf-8", "surrogateescape"))


def plan_passes(recipe: ResolvedKernel) -> list[Pass]:
    """Add the steps. A module is already for one core, so a mixed kernel has a file for each."""
    plan, kind = recipe.plan, recipe.manifest_type
    fix = "Device IR compiles for A2, A3 and A5. Add 'socs: [a2, a3, a5]' to the kernel."
    recipe.require_front_end(next(iter(recipe.sources)), "ir_compile" in plan.toolchain.commands, fix)
    if not kind:
        fix = "Add a line to the kernel:    type: aiv_only    (or aic_only, mix_aic_1_1, mix_aic_1_2, ...)"
        raise AscendError(f"'{plan.target.name}' has no kernel type, and LLVM IR declares none", plan.target.at, fix)
    passes = []
    for source in recipe.sources:
        text, at = text_of(source, plan.tracker), Position(plan.config.roots.shown(source))
        entries = _entries(text, at)
        core = _core(recipe, kind, text, entries, at)
        entries = [entry._replace(name=entry.name.removesuffix(kind.suffixes.get(core, ""))) for entry in entries]
        passes.append(Pass(EntryGroup(source, None, kind, tuple(entries)), core, _add_steps(recipe, source, core)))
    return passes


def _add_steps(recipe: ResolvedKernel, source: str, core: str) -> str:
    plan, settings = recipe.plan, recipe.settings(source, core)
    name, shown, arch = plan.target.name, plan.config.roots.shown(source), plan.toolchain.cores[core].arch
    rewritten, output = f"{plan.gen}/{plan.stem(source)}.ll", f"{plan.obj}/{plan.stem(source)}.{core}.o"
    plan.add(Step(RewriteForLlvm15(), name, f"{name} {shown}", (rewritten,), (source,)))
    command_lines.check_arch(plan, recipe.layers(source, core), settings, [arch])
    tool = command_lines.tool_for(plan, "ir_compile")
    flags = command_lines.without_preprocessing([*settings.flags, *settings.device_flags])
    values = {"source": rewritten, "output": output, "arch": arch, "opt_level": settings.opt_level}
    step = Step(
        Compile(rewritten, core, retry=tuple(command_lines.option(plan, tool, "retry"))),
        name,
        f"{name} ({core}) {shown}",
        (output,),
        inputs=(rewritten, *command_lines.named_files(plan, flags)),
        commands=command_lines.commands(plan, "ir_compile", {**values, "flags": flags}),
        colour_flags=tuple(command_lines.option(plan, tool, "colour")),
    )
    return plan.add(step).outputs[0]


def _core(recipe: ResolvedKernel, kind: KernelType, text: str, entries: list[Entry], at: Position) -> str:
    plan = recipe.plan
    arches = {plan.toolchain.cores[core].arch: core for core in kind.cores}
    families = plan.config.workspace.catalog().toolchains.values()
    known = {core.arch for family in families for core in family.cores.values()}
    if match := next((cpu for cpu in re.finditer(r'"target-cpu"="([^"]+)"', text) if cpu[1] in known), None):
        if match[1] not in arches:
            needed = f"{kind.name} on {plan.config.soc.spelling} needs {' or '.join(arches)}"
            at = at._replace(line=text.count("\n", 0, match.start()) + 1)
            raise AscendError(f"this module is for {match[1]}, but {needed}", at, "Correct the kernel's type or socs.")
        return arches[match[1]]
    named = {core for core, suffix in kind.suffixes.items() if any(entry.name.endswith(suffix) for entry in entries)}
    if len(cores := kind.cores if len(kind.cores) == 1 else tuple(named)) != 1:
        fix = f"Give each core a file, with entries that end in {' or '.join(kind.suffixes.values())}."
        raise AscendError(f"nothing tells which core of a {kind.name} kernel this module is for", at, fix)
    return cores[0]


def _entries(text: str, at: Position) -> list[Entry]:
    """Every exported function that returns nothing can be launched."""
    entries = []
    for match in _ENTRY.finditer(text):
        listed, count = match[2], 1
        while count:
            listed, count = re.subn(r"\([^()]*\)|\{[^{}]*\}|<[^<>]*>|\[[^\[\]]*\]", "?", listed)
        parameters = []
        for index, words in enumerate(filter(None, map(str.split, listed.partition(")")[0].split(",")))):
            is_plain = not any(word.startswith(("byval", "byref")) for word in words)
            spelling = _SCALARS.get("ptr" if "*" in "".join(words) else words[0], "") if is_plain else ""
            parameters.append(Parameter(spelling, f"arg{index}"))
        place = at._replace(line=text.count("\n", 0, match.start()) + 1)
        entries.append(Entry(match[1], "", False, False, tuple(parameters), (), place, "manifest"))
    return entries
