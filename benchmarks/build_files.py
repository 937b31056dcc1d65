"""Writing build files that make Ninja, CMake and plain SCons run the same commands as scons-ascend."""

import json
import shlex
from pathlib import Path
from typing import NamedTuple

from projects import write

PLAIN_SCONSTRUCT = """\
import json, os

def spawn_without_shell(shell, escape, program, argv, variables):
    return os.spawnve(os.P_WAIT, argv[0], argv, variables)

def no_includes(node, env, path):
    return []

env = Environment(tools=[], ENV=os.environ, SPAWN=spawn_without_shell)
images = []
for step in json.load(open("steps.json")):
    node = env.Command(step["output"], step["inputs"], [step["argv"]], source_scanner=Scanner(no_includes))
    if step["depfile"]:
        env.ParseDepends(step["depfile"])
    else:
        images += node
Default(Alias("all", images))
"""


class ToolCall(NamedTuple):
    """One compile or link."""

    output: str
    inputs: list[str]
    #: It is empty for a link.
    depfile: str
    argv: list[str]


def read_steps(root: Path, dry_run: str) -> list[ToolCall]:
    """Take the steps from what 'scons -n verbose=1' has printed. Their outputs move to the folder 'out'."""
    build_folder = f"{root}/build/ascend910b1/release/"
    steps = []
    for line in dry_run.splitlines():
        is_command = line.startswith("/")
        if not is_command:
            continue
        argv = [word.replace(build_folder, "out/") for word in shlex.split(line)]
        output = _value_of("-o", argv)
        inputs = [word for word in argv if word.endswith((".cpp", ".o")) and word != output]
        steps.append(ToolCall(output=output, inputs=inputs, depfile=_value_of("-MF", argv), argv=argv))
    return steps


def _value_of(option: str, argv: list[str]) -> str:
    if option not in argv:
        return ""
    return argv[argv.index(option) + 1]


def write_ninja(root: Path, steps: list[ToolCall], ccache: bool) -> None:
    """Write the file as one would by hand: a rule for each kind of command, and a short line for each file."""
    rule_names: dict[str, str] = {}
    build_lines = []
    for step in steps:
        rule = _ninja_rule(step, ccache)
        if rule not in rule_names:
            rule_names[rule] = f"r{len(rule_names)}"
        build_lines.append(f"build {step.output}: {rule_names[rule]} {' '.join(step.inputs)}\n")
    rules = [f"rule {name}\n{rule}" for rule, name in rule_names.items()]
    write(root / "build.ninja", "".join(rules + build_lines))


def _ninja_rule(step: ToolCall, ccache: bool) -> str:
    # $in stands for all inputs, so it takes the place of the first and the others are left out.
    first_input, *other_inputs = step.inputs
    command = shlex.join(word for word in step.argv if word not in other_inputs)
    command = command.replace(step.output, "$out").replace(first_input, "$in")
    if not step.depfile:
        return f"  command = {command}\n"
    if ccache:
        # ccache skips a compile whose -x language it does not know. The vendor's build uses this flag too.
        command = "ccache " + command.replace("-x cce", "--cce-aicore-lang")
    return f"  command = {command}\n  depfile = $out.d\n  deps = gcc\n"


def write_cmake(root: Path, steps: list[ToolCall]) -> None:
    lines = ["cmake_minimum_required(VERSION 3.20)", "project(kernels NONE)"]
    images = []
    for step in steps:
        output = root / step.output
        output.parent.mkdir(parents=True, exist_ok=True)
        words = ["OUTPUT", str(output), "COMMAND", *step.argv, "DEPENDS"]
        words += [f"{root}/{path}" for path in step.inputs]
        if step.depfile:
            words += ["DEPFILE", f"{root}/{step.depfile}"]
        else:
            images.append(str(output))
        lines.append(f"add_custom_command({' '.join(words)} VERBATIM)")
    lines.append(f"add_custom_target(kernels ALL DEPENDS {' '.join(images)})")
    write(root / "CMakeLists.txt", "\n".join(lines) + "\n")


def write_plain_scons(root: Path, steps: list[ToolCall]) -> None:
    write(root / "steps.json", json.dumps([step._asdict() for step in steps]))
    write(root / "SConstruct", PLAIN_SCONSTRUCT)
