"""A user's own command as a step: a code generator, or a whole outside build."""

from __future__ import annotations

import os

from scons_ascend.engine.plan import Plan
from scons_ascend.engine.step import Step
from scons_ascend.errors import AscendError
from scons_ascend.model import Target
from scons_ascend.rules.common import sources
from scons_ascend.rules.generator.action import Generate
from scons_ascend.rules.generator.command import filled_command, named_files

#: The keys that a generator must have, each with an example of its value.
_REQUIRED_KEYS = {"command": "[python3, gen.py, '{out}']", "outputs": "[shapes.h]"}


def plan_generator(plan: Plan) -> None:
    target = plan.target
    _check_declaration(target)
    patterns = target.get("inputs", ())
    needed_folders = sources.needed_folders(plan, target.get("needs", ()), patterns)
    inputs = list(sources.find_sources(plan, patterns, needed_folders))
    command = filled_command(plan)
    inputs += named_files(plan, command.args)
    inputs += [plan.layout.generator_listing(name) for name in plan.used]
    action = Generate(
        folder=target.folder,
        outputs=tuple(word.text for word in target.get("outputs")),
        environment=plan.step_variables(target.get("environment", ())),
        executable_inputs=tuple(map(plan.config.roots.portable, filter(plan.tracker.is_executable, inputs))),
    )
    step = Step(
        action=action,
        owner=target.name,
        label=target.name,
        outputs=(plan.layout.generator_listing(target.name),),
        inputs=tuple(dict.fromkeys(inputs)),
        commands=(command,),
        output_folder=plan.gen,
        cacheable=False,
    )
    plan.add(step)


def _check_declaration(target: Target) -> None:
    for key, example in _REQUIRED_KEYS.items():
        if not target.get(key):
            message = f"the generator '{target.name}' has no '{key}'"
            raise AscendError(message, target.at, f"Add '{key}: {example}'.")
    for word in target.get("outputs"):
        if os.path.isabs(word.text) or ".." in word.text.split("/"):
            message = f"'{word.text}' leaves the generator's folder"
            raise AscendError(message, word.at, "Name it relative to {out}.")
