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
    #: Named as the variable is, because a change is reported by this name.
    PYTHONPATH: str

    name = "translate"
    prepares_sources = True

    def run(self, job: Job) -> None:
        job.run_all()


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
        "type": recipe.manifest_type.name if recipe.manifest_type else "",
        "socs": [plan.config.soc.spelling, plan.toolchain.values["pyasc_soc"]],
    }
    output = f"{plan.gen}/{plan.stem(source)}.cpp"
    depfile = f"{output}.d"
    folders = [os.path.dirname(source) or ".", *command_lines.include_dirs(plan, recipe.settings(source))]
    arguments = ("-B", _SCRIPT, source, output, depfile, json.dumps(request), *folders)
    python_path = plan.variable("PYTHONPATH") or ""
    plan.add(
        Step(
            Translate(plan.config.roots.portable(python_path)),
            plan.target.name,
            f"{plan.target.display_name} {plan.config.roots.shown(source)}",
            (output,),
            inputs=(source, _SCRIPT),
            after=tuple(plan.external),
            commands=(Command(_python(plan), arguments),),
            depfiles=(depfile,),
        )
    )
    plan.wait_for([output])
    recipe.origins[output] = source
    return output


def _python(plan: Plan) -> Tool:
    """An interpreter's place is its identity, since that decides which pyasc it finds. The depfile has the rest."""
    path = sys.executable
    if (named := plan.variable(PYTHON_VARIABLE)) and not (path := identify.which(named, plan.tracker) or ""):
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
