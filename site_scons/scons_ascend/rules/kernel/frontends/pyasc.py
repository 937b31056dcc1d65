"""The Python front end: a step in which pyasc turns an @asc.jit function into Ascend C."""

from __future__ import annotations

import json
import os
import sys
from dataclasses import dataclass

from scons_ascend.engine.job import Job
from scons_ascend.engine.plan import Plan
from scons_ascend.engine.step import Action, Step
from scons_ascend.errors import AscendError
from scons_ascend.formats.cxx.declarations import Entry, KernelDeclarations
from scons_ascend.model import Command, Tool
from scons_ascend.rules.common import command_lines
from scons_ascend.rules.kernel.resolved import ResolvedKernel
from scons_ascend.toolchain import identify

PYTHON_VARIABLE = "SCONS_ASCEND_PYASC_PYTHON"
_SCRIPT = os.path.join(os.path.dirname(__file__), "pyasc_child.py")


@dataclass(frozen=True)
class Translate(Action):
    #: The field has the variable's name, because a change is reported by the field's name.
    PYTHONPATH: str

    name = "translate"
    prepares_sources = True

    def run(self, job: Job) -> None:
        job.run_all()


def translate(kernel: ResolvedKernel, source: str) -> str:
    """Add the step, and return the file that it writes."""
    plan = kernel.plan
    fix = "pyasc writes kernels for A2 and A3. Add 'socs: [a2, a3, host]' to the kernel."
    kernel.require_front_end(source, "pyasc_soc" in plan.toolchain.values, fix)
    output = f"{plan.gen}/{plan.stem(source)}.cpp"
    depfile = f"{output}.d"
    source_folder = os.path.dirname(source) or "."
    import_folders = [source_folder, *command_lines.include_dirs(plan, kernel.settings(source))]
    arguments = ("-B", _SCRIPT, source, output, depfile, _request(kernel, source), *import_folders)
    python_path = plan.variable("PYTHONPATH") or ""
    step = Step(
        action=Translate(PYTHONPATH=plan.config.roots.portable(python_path)),
        owner=plan.target.name,
        label=f"{plan.target.display_name} {plan.config.roots.shown(source)}",
        outputs=(output,),
        inputs=(source, _SCRIPT),
        after=tuple(plan.external),
        commands=(Command(_interpreter(plan), arguments),),
        depfiles=(depfile,),
    )
    plan.add(step)
    plan.wait_for([output])
    kernel.origins[output] = source
    return output


def _request(kernel: ResolvedKernel, source: str) -> str:
    """Return the JSON that tells pyasc_child.py what to translate."""
    plan = kernel.plan
    options = kernel.front_end_options(source)
    function = options.pop("function", "")
    arguments = options.pop("arguments")
    # Only the MLIR front end takes flags.
    del options["flags"]
    request = {
        "function": function,
        "arguments": arguments,
        "options": options,
        "type": kernel.manifest_type.name if kernel.manifest_type else "",
        "socs": [plan.config.soc.spelling, plan.toolchain.values["pyasc_soc"]],
    }
    return json.dumps(request)


def _interpreter(plan: Plan) -> Tool:
    """An interpreter's path is its identity, because the path decides which pyasc it finds.

    The files of pyasc itself, and those of pyasc_translator, are listed in the depfile.
    """
    chosen = plan.variable(PYTHON_VARIABLE)
    if not chosen:
        return Tool(argv=(sys.executable,), identity=sys.executable)
    path = identify.which(chosen, plan.tracker)
    if not path:
        fix = f"Correct {PYTHON_VARIABLE}, or unset it."
        raise AscendError(f"'{chosen}' is not a program that can be run", fix=fix)
    return Tool(argv=(path,), identity=path)


def with_supplied(declarations: KernelDeclarations) -> KernelDeclarations:
    """Mark the parameter that pyasc appends to each entry, so that the launchers pass it."""
    entries = tuple(_with_ffts_pointer(entry) for entry in declarations.entries)
    return declarations._replace(entries=entries)


def _with_ffts_pointer(entry: Entry) -> Entry:
    if not entry.parameters:
        return entry
    *users_parameters, last = entry.parameters
    if not last.type.replace(" ", "").endswith("uint64_t*"):
        return entry
    return entry._replace(parameters=(*users_parameters, last._replace(supplied="ffts_pointer")))
