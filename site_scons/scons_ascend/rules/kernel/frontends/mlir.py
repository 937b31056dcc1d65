"""The MLIR front end: a step in which bishengir-compile turns a module into device code."""

from __future__ import annotations

import os
import re
from pathlib import Path

from scons_ascend.engine.job import Job
from scons_ascend.engine.step import Action, Step
from scons_ascend.errors import AscendError, Position
from scons_ascend.formats.cxx.declarations import Entry, Parameter, without_noise
from scons_ascend.model import Command, KernelType
from scons_ascend.rules.common import command_lines
from scons_ascend.rules.common.prescan import text_of
from scons_ascend.rules.kernel import kernel_types
from scons_ascend.rules.kernel.frontends.bishengir import find_bishengir
from scons_ascend.rules.kernel.kernel_pass import EntryGroup, Pass
from scons_ascend.rules.kernel.resolved import ResolvedKernel

_TYPES = {"AIV": "aiv_only", "AIC": "aic_only", "MIX": "mix_aic_1_2"}
_SCALARS = {
    **{f"i{bits}": f"int{bits}_t" for bits in (8, 16, 32, 64)},
    "i1": "bool",
    "index": "int64_t",
    "f16": "half",
    "f32": "float",
    "f64": "double",
}


_LOCATION = re.compile(r'loc\("([^"]*)":(\d+):(\d+)\): ')


class Lower(Action):
    name = "lower"
    is_compile = True

    def run(self, job: Job) -> None:
        """Run bishengir-compile. It reports success whether or not hivmc wrote anything."""
        step, (command,) = job.step, job.step.commands
        folders = command.tool.system_dirs
        path = os.pathsep.join(dict.fromkeys((*reversed(folders), job.config.environment.get("PATH", os.defpath))))
        result = job.attempt(command, environment={"PATH": path, "BISHENG_INSTALL_PATH": folders[0]})
        text = _LOCATION.sub(lambda at: f"{job.config.roots.shown(at[1])}:{at[2]}:{at[3]}: ", result.text)
        job.accept(result._replace(text=text))

        output, lowered = map(job.path, step.outputs)
        # Older releases put the finished code under a name of their own.
        names = [f"{stem}{ending}" for ending in ("_reloc.o", ".o") for stem in (output.removesuffix(".o"), output)]
        if not (written := next((name for name in names if os.path.isfile(name) and os.path.getsize(name)), None)):
            fix = job.pasteable(command.argv, environment=result.environment)
            raise job.failure("bishengir-compile exited with status 0, but hivmc wrote no code", fix)
        os.replace(written, output)
        module = Path(job.path(step.temps[0]), "module.hivm.opt.mlir")
        Path(lowered).write_bytes(module.read_bytes() if module.is_file() else b"")


def plan_passes(recipe: ResolvedKernel) -> list[Pass]:
    """Add the step. Its one output holds the code of every core, so it counts as one pass."""
    plan, (source, *others) = recipe.plan, recipe.sources
    fix = "bishengir-compile serves A2, A3 and A5. Add 'socs: [a2, a3, a5]' to the kernel."
    recipe.require_front_end(source, "mlir" in plan.toolchain.options, fix)
    if others:
        raise AscendError("a kernel takes one .mlir source", recipe.sources[others[0]].at, "Make it two kernels.")
    options, settings = recipe.front_end_options(source), recipe.settings(source)
    dialect = options.get("input") or _dialect(text_of(source, plan.tracker))
    tool, target = find_bishengir(plan, recipe.sources[source].at)
    stem = f"{plan.obj}/{plan.stem(source)}"
    output, lowered, folder = f"{stem}.o", f"{stem}.hivm.mlir", f"{stem}.temps"
    names = [f"mlir_{dialect}", *["mlir_debug"] * settings.debug, *["mlir_sanitize"] * settings.sanitize]
    flags = [flag for name in names for flag in command_lines.option(plan, tool, name)]
    flags += [] if "--save-temps" in tool.rejects else ["--save-temps", folder]
    values = {"source": command_lines.as_argument(source), "output": output, "target": target}
    arguments = command_lines.option(plan, tool, "mlir", {**values, "flags": [*flags, *options["flags"]]})
    plan.add(
        Step(
            Lower(),
            plan.target.name,
            f"{plan.target.display_name} {plan.config.roots.shown(source)}",
            (output, lowered),
            inputs=(source, *command_lines.named_files(plan, options["flags"])),
            commands=(Command(tool, tuple(arguments)),),
            temps=(folder,),
        )
    )
    plan.wait_for([output])
    text, at = text_of(lowered, plan.tracker), Position(plan.config.roots.shown(source))
    kind, origin = _type(recipe, text, at)
    entries = tuple(entry._replace(type_from=origin) for entry in _entries(text, dialect == "triton", at))
    return [Pass(EntryGroup(source, None, kind, entries), kind.cores[0], output, may_be_linked=True)]


def _dialect(text: str) -> str:
    code = without_noise(text)
    if re.search(r"\bglobal_kernel\b", code):
        return "triton"
    return "linalg" if re.search(r"\b(linalg|hfusion)\.\w", code) else "hivm"


def _type(recipe: ResolvedKernel, lowered: str, at: Position) -> tuple[KernelType, str]:
    """The compiler decides which cores the module uses. A manifest can add only the ratio and the like."""
    plan, given, word = recipe.plan, recipe.manifest_type, recipe.keys.type
    match = re.search(r"module_core_type<(AIV|AIC|MIX)>", lowered)
    found = kernel_types.kernel_type(plan, _TYPES[match[1]], at) if match else None
    if given and word and found and given.cores != found.cores and not plan.is_provisional:
        message = f"'{plan.target.name}' has type {word.text} here, but {at} compiles to {found.name}"
        raise AscendError(message, word.at, "Remove 'type' to follow the source, or correct it.")
    if given:
        return given, "manifest"
    if found or plan.is_provisional:
        return found or kernel_types.kernel_type(plan, "aiv_only", at), "compiler"
    fix = "Add a line to the kernel:    type: aiv_only    (or aic_only, mix_aic_1_1, mix_aic_1_2)"
    raise AscendError(f"'{plan.target.name}' has no kernel type, and its compiler names none", plan.target.at, fix)


def _entries(lowered: str, is_triton: bool, at: Position) -> list[Entry]:
    """Read the lowered entries. If one has a parameter of unknown layout, leave all of them to the image."""
    entries = {}
    for name, listed, attributes in re.findall(r"func\.func @(\w+)\((.*)\) attributes (.*)", lowered):
        if "hacc.entry" not in attributes:
            continue
        parameters = []
        for index, text in enumerate(re.split(r"%\w+: ", listed)[1:]):
            # Outside Triton kernels, a buffer of unknown shape is passed with its sizes and strides.
            is_pointer = text.startswith("memref<") and (is_triton or "?" not in text)
            spelling = "__gm__ uint8_t*" if is_pointer else _SCALARS.get(re.split(r"\W", text)[0])
            if not spelling:
                return []
            if "ffts_base_address" in text:
                parameters.append(Parameter("__gm__ uint8_t*", "ffts", "ffts"))
            else:
                parameters.append(Parameter(spelling, f"arg{index}"))
        name = re.sub(r"_mix_ai[cv]$", "", name)
        entries[name] = Entry(name, "", False, False, tuple(parameters), (), at)
    return list(entries.values())
