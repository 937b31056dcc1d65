"""The Python front end: a step in which pyasc turns an @asc.jit function into Ascend C."""

from __future__ import annotations

import json
import os
import sys

from scons_ascend.engine.plan import Plan
from scons_ascend.errors import AscendError
from scons_ascend.formats.cxx.declarations import Entry, KernelDeclarations
from scons_ascend.model import Command, Step, Tool
from scons_ascend.rules.common import command_lines
from scons_ascend.rules.kernel.resolved import ResolvedKernel
from scons_ascend.toolchain import identify

PYTHON_VARIABLE = "SCONS_ASCEND_PYASC_PYTHON"
_SCRIPT = os.path.join(os.path.dirname(__file__), "pyasc_child.py")


def translate(recipe: ResolvedKernel, source: str) -> str:
    """Add the step, and return the file that it writes."""
    plan = recipe.plan
    fix = "pyasc writes kernels for A2 and A3. Add 'socs: [a2, a3, host]' to the kernel."
    recipe.require_front_end(source, "pyasc_soc" in plan.toolchain.values, fix)
    options = recipe.front_end_options(source)
    request = {
        "function": options.pop("function", ""),
        "arguments": options.pop("arguments"),
        "options": {name: value for name, value in options.items() if name != "flags"},
        "type": recipe.given.name if recipe.given else "",
        "socs": [plan.config.soc.spelling, plan.toolchain.values["pyasc_soc"]],
    }
    output = f"{plan.gen}/{plan.stem(source)}.cpp"
    depfile = f"{output}.d"
    folders = [os.path.dirname(source) or ".", *command_lines.include_dirs(plan, recipe.settings(source))]
    arguments = ("-B", _SCRIPT, source, output, depfile, json.dumps(request), *folders)
    python_path = plan.tracker.ask("variable PYTHONPATH") or ""
    plan.add(
        Step(
            "translate",
            plan.target.name,
            f"{plan.target.name} {plan.config.roots.shown(source)}",
            (output,),
            inputs=(source, _SCRIPT),
            after=tuple(plan.external),
            commands=(Command(_python(plan), arguments),),
            temps=(depfile,),
            detail={"PYTHONPATH": plan.config.roots.portable(python_path)},
        )
    )
    plan.wait([output])
    recipe.origins[output] = source
    return output


def _python(plan: Plan) -> Tool:
    """An interpreter's place is its identity, since that decides which pyasc it finds. The depfile has the rest."""
    path = sys.executable
    if (named := plan.tracker.ask(f"variable {PYTHON_VARIABLE}")) and not (
        path := identify.which(named, plan.tracker) or ""
    ):
        raise AscendError(f"'{named}' is not a program that can be run", fix=f"Correct {PYTHON_VARIABLE}, or unset it.")
    return Tool((path,), path)


def with_supplied(survey: KernelDeclarations) -> KernelDeclarations:
    """Mark the parameter that pyasc appends to each entry, so that launchers pass it and users do not."""

    def marked(entry: Entry) -> Entry:
        if not entry.parameters or not entry.parameters[-1].type.replace(" ", "").endswith("uint64_t*"):
            return entry
        *own, ffts = entry.parameters
        return entry._replace(parameters=(*own, ffts._replace(supplied="ffts_pointer")))

    return survey._replace(entries=tuple(map(marked, survey.entries)))
