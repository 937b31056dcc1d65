"""A generator's command: its placeholders, and the files that it names."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterable

from scons_ascend.engine.plan import Plan
from scons_ascend.errors import AscendError
from scons_ascend.files import globs
from scons_ascend.formats.placeholders import fill
from scons_ascend.model import Command, Located
from scons_ascend.rules.common import command_lines
from scons_ascend.workspace.settings import TargetKeys, active_layers, merge

_TYPE_PLACEHOLDER = re.compile(r"\{type\.(?P<kernel>[\w.+-]+)\}")
_WORD = re.compile(r"""[^\s=,:;@"'`<>|&(){}]+""")
_QUOTED = re.compile(r"""(["'])(.*?)\1""")
_REDIRECTED_OUTPUT = re.compile(r">+\s*[^\s;|&]+")


def filled_command(plan: Plan) -> Command:
    """Return the command that the build runs. The generators that it needs must be in ``plan.used``."""
    target = plan.target
    values = {name: plan.layout.gen(name) for name in plan.used}
    values.update(_configuration_values(plan))
    for kernel in _kernels_in_command(plan):
        values[f"type.{kernel}"] = _type_of(plan, kernel)
    values["out"] = plan.gen
    values["work"] = plan.layout.generator_work(target.name)
    values["python"] = sys.executable

    program, *arguments = fill(target.get("command"), values)
    if "/" in program:
        program = os.path.abspath(os.path.join(target.folder, program))
    try:
        tool = plan.tool(program)
    except AscendError as error:
        message = f"the generator '{target.name}' cannot run: {error.message}"
        raise AscendError(message, target.at, error.fix) from None
    return Command(tool, tuple(arguments))


def named_files(plan: Plan, arguments: Iterable[str]) -> list[str]:
    """Return the files that some arguments name. Such a script or table is an input, listed or not."""
    files = []
    for argument in arguments:
        for name in _possible_names(argument):
            files += _files_for(plan, name)
    return files


def _possible_names(argument: str) -> list[str]:
    """A name may be the whole argument, the value of an option, an item of a list or a word of a shell command."""
    read_part = _REDIRECTED_OUTPUT.sub(" ", argument)
    parts = [argument.partition("=")[2], argument.removeprefix("@")]
    parts += [quoted for _, quoted in _QUOTED.findall(read_part)]
    parts += _WORD.findall(read_part)
    parts += [part[2:] for part in parts if re.match(r"-[A-Za-z]", part)]
    # Such a wildcard is more often a comment in a script than a wish to search the whole machine.
    names = [argument, *(part for part in parts if not (part.startswith("/") and globs.is_glob(part)))]
    # And a bare * is more often arithmetic than a wish for every file.
    return [name for name in dict.fromkeys(names) if name and ("." in name or not globs.is_glob(name))]


def possibly_named_files(plan: Plan) -> list[str]:
    """Return the files that the command may name, and its program if that is given by a path."""
    if not plan.target.get("command"):
        return []
    values = _configuration_values(plan)
    for kernel in _kernels_in_command(plan):
        # A kernel's type may depend on the toolkit, so the file of any type counts.
        values[f"type.{kernel}"] = "*"
    program, *arguments = fill(plan.target.get("command"), values)
    files = []
    if "/" in program:
        files += _files_for(plan, program)
    return files + named_files(plan, arguments)


def _files_for(plan: Plan, word: str) -> list[str]:
    build_folder = plan.config.workspace.layout.root
    paths = globs.expand(plan.target.folder, word, plan.tracker, skip=build_folder)
    return [path for path in paths if not plan.layout.holds(path)]


def _configuration_values(plan: Plan) -> dict[str, str]:
    values = dict(command_lines.places(plan))
    values["soc"] = plan.config.soc.name
    values["profile"] = plan.config.profile
    return values


def _kernels_in_command(plan: Plan) -> list[str]:
    return _TYPE_PLACEHOLDER.findall(" ".join(plan.target.get("command")))


def _type_of(plan: Plan, kernel: str) -> str:
    """Return a kernel's type from its declaration, so that the generator and the compiler agree."""
    at = plan.target.at
    variants = plan.project.resolve(Located(kernel, at), "kernel")
    types = set()
    for variant in variants:
        layers = active_layers(plan.project.target(variant), plan.config)
        declared_type = merge(TargetKeys, layers).type
        if not declared_type:
            raise AscendError(f"'{kernel}' has no 'type' to pass on", at, "Give the kernel a 'type'.")
        types.add(declared_type.text)
    if len(types) > 1:
        message = f"the variants of '{kernel}' have the types {' and '.join(sorted(types))}"
        raise AscendError(message, at, f"Name one variant, as in {{type.{variants[0]}}}.")
    return types.pop()
