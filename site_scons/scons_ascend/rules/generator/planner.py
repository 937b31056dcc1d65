"""A user's own command as a step: a code generator, or a whole outside build."""

from __future__ import annotations

import os
import re
import sys

from scons_ascend.engine.plan import Plan
from scons_ascend.engine.step import Step
from scons_ascend.errors import AscendError
from scons_ascend.files import globs
from scons_ascend.formats.placeholders import fill
from scons_ascend.model import Command, Located
from scons_ascend.rules.common import command_lines, sources
from scons_ascend.rules.generator.action import Generate
from scons_ascend.workspace.settings import TargetKeys, active_layers, merge


def plan_generator(plan: Plan) -> None:
    target = plan.target
    for key, example in (("command", "[python3, gen.py, '{out}']"), ("outputs", "[shapes.h]")):
        if not target.get(key):
            raise AscendError(f"the generator '{target.name}' has no '{key}'", target.at, f"Add '{key}: {example}'.")
    for word in target.get("outputs"):
        if os.path.isabs(word.text) or ".." in word.text.split("/"):
            raise AscendError(f"'{word.text}' leaves the generator's folder", word.at, "Name it relative to {out}.")
    needed = sources.needed_folders(plan, target.get("needs", ()), target.get("inputs", ()))
    inputs = list(sources.find_sources(plan, target.get("inputs", ()), needed))
    values = {
        **{name: plan.layout.gen(name) for name in plan.used},
        **command_lines.places(plan),
        **_types(plan, target.get("command")),
        "out": plan.gen,
        "work": plan.layout.generator_work(target.name),
        "python": sys.executable,
        "soc": plan.config.soc.name,
        "profile": plan.config.profile,
    }
    program, *arguments = fill(target.get("command"), values)
    if "/" in program:
        program = os.path.abspath(os.path.join(target.folder, program))
    try:
        tool = plan.tool(program)
    except AscendError as error:
        raise AscendError(f"the generator '{target.name}' cannot run: {error.message}", target.at, error.fix) from None
    # A script or table that the command names counts as an input, listed or not.
    named = [path for word in arguments if "." in word for path in globs.expand(target.folder, word, plan.tracker)]
    named = [path for path in named if not path.startswith(plan.config.layout.root)]
    action = Generate(
        folder=target.folder,
        outputs=tuple(word.text for word in target.get("outputs")),
        environment={name: plan.variable(name) for name in target.get("environment", ())},
    )
    step = Step(
        action,
        target.name,
        target.name,
        (plan.layout.generator_listing(target.name),),
        inputs=tuple(dict.fromkeys((*inputs, *named, *(plan.layout.generator_listing(name) for name in plan.used)))),
        commands=(Command(tool, tuple(arguments)),),
        output_folder=plan.gen,
        cacheable=False,
    )
    plan.add(step)


def _types(plan: Plan, command: tuple[str, ...]) -> dict[str, str]:
    """Fill {type.<kernel>}, so that a generator and the compiler cannot disagree on a kernel's type."""
    values = {}
    for name in re.findall(r"\{type\.([\w.+-]+)\}", " ".join(command)):
        kernels = [plan.project.target(one) for one in plan.project.resolve(Located(name, plan.target.at), "kernel")]
        given = (merge(TargetKeys, active_layers(kernel, plan.config)).type for kernel in kernels)
        types = sorted({word.text if word else "" for word in given})
        if "" in types:
            raise AscendError(f"'{name}' has no 'type' to pass on", plan.target.at, "Give the kernel a 'type'.")
        if len(types) > 1:
            fix = f"Name one variant, as in {{type.{kernels[0].name}}}."
            raise AscendError(f"the variants of '{name}' have the types {' and '.join(types)}", plan.target.at, fix)
        values[f"type.{name}"] = types[0]
    return values
