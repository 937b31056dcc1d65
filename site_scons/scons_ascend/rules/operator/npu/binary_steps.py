"""The steps of one operator type's binaries.

A small binary is one step. A large one has three kinds: opc says what it would compile, each of those compiles is an
ordinary step, and opc runs again to link their objects and write the JSON.
"""

from __future__ import annotations

import dataclasses
import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from scons_ascend.engine.plan import Plan
from scons_ascend.engine.step import Step
from scons_ascend.formats.operator_binary import TWIN_SUFFIX
from scons_ascend.model import Command
from scons_ascend.rules.common import command_lines
from scons_ascend.rules.common.compile import Compile
from scons_ascend.rules.common.write import add_write_step
from scons_ascend.rules.operator.bundle import bundle_for_planner
from scons_ascend.rules.operator.npu import opc_run, relay
from scons_ascend.rules.operator.npu.binary_list import Binary
from scons_ascend.rules.operator.npu.opc_actions import (
    GENERATED_MEMBERS,
    Opc,
    key_compiles_in,
    portable_flags,
)
from scons_ascend.rules.operator.npu.opc_run import KeyCompile, OpcInputs
from scons_ascend.rules.operator.npu.tools import OperatorTools
from scons_ascend.rules.operator.siblings import PROJECT_ON_INCLUDE_PATH

#: The console shows only the start of the hash in a binary's name.
_HASH = re.compile(r"(?P<start>[0-9a-f]{8})[0-9a-f]{24}")


class TypeToBuild(NamedTuple):
    """What all binaries of one operator type have in common."""

    inputs: OpcInputs
    entry: str
    #: The compiler's flags from the user.
    flags: Sequence[str]
    opc_flags: Sequence[str]
    #: The file with the layouts of its tiling structs.
    layouts: str
    #: Generated headers that the kernel may include.
    headers: Sequence[str]
    split_above: int


class BinarySteps:
    def __init__(self, plan: Plan, tools: OperatorTools, to_build: TypeToBuild, binary: Binary) -> None:
        self._plan = plan
        self._tools = tools
        self._type = to_build
        self._binary = binary
        short_name = _HASH.sub(r"\g<start>", binary.name.removesuffix(TWIN_SUFFIX))
        self._label = f"{plan.target.name} {short_name}"
        if binary.is_twin:
            self._label += " (relocatable)"
        self._action = Opc(
            parameters=binary.parameters,
            flags=tuple(portable_flags(list(to_build.inputs.real_flags.values()), plan.config.roots)),
            family=plan.toolchain.family,
            inputs=to_build.inputs,
            split_above=to_build.split_above,
            objects={},
        )
        self.first_bundle = f"{plan.obj}/{binary.name}.zip"

    def add_first_step(self) -> None:
        self._add_opc_step(self._action, self._label, self.first_bundle, more_inputs=())

    def add_later_steps(self) -> str:
        """The plan must have waited for the first step. Return the bundle that has the results."""
        members = bundle_for_planner(self._plan, self.first_bundle)
        compiles = [each for each in key_compiles_in(members, self._plan.config.roots) if each.is_postponed]
        if not compiles:
            return self.first_bundle
        folder = f"{self._plan.gen}/{self._binary.name}"
        texts = {}
        for name, data in members.items():
            if name.startswith(GENERATED_MEMBERS):
                texts[f"{folder}/{name.removeprefix(GENERATED_MEMBERS)}"] = os.fsdecode(data)
        add_write_step(self._plan, f"wrapper of {self._label.partition(' ')[2]}", texts)

        objects = {}
        for each in compiles:
            own_folder = f"{folder}/{each.version}"
            generated_files = [path for path in texts if path.startswith(own_folder)]
            key = relay.compile_key(each.command, each.version)
            objects[key] = self._add_compile_step(each, own_folder, generated_files)
        output = f"{self._plan.obj}/{self._binary.name}.linked.zip"
        action = dataclasses.replace(self._action, split_above=None, objects=objects)
        self._add_opc_step(action, f"{self._label} (link)", output, more_inputs=list(objects.values()))
        return output

    def _add_opc_step(self, action: Opc, label: str, output: str, more_inputs: Sequence[str]) -> None:
        plan = self._plan
        inputs = self._type.inputs
        opc_flags = list(self._type.opc_flags)
        if self._binary.is_twin:
            opc_flags += self._tools.option("operator_twin")
        values = {
            "adapter": opc_run.adapter_path(inputs.operator_type),
            "entry": self._type.entry,
            "parameters": opc_run.PARAMETER_FILE,
            "chip": opc_run.CHIP,
            "output": opc_run.OUTPUT_FOLDER,
            "flags": opc_flags,
        }
        named_files = command_lines.named_files(plan, self._type.flags)
        step = Step(
            action=action,
            owner=plan.target.name,
            label=label,
            outputs=(output,),
            inputs=(inputs.source, inputs.adapter, inputs.ops_info, self._type.layouts, *named_files, *more_inputs),
            after=(inputs.tiling_library, *self._type.headers, *plan.external),
            commands=(self._tools.command("opc", self._tools.opc(), values),),
            depfiles=(f"{output}.d",),
            search=command_lines.search_path(plan, plan.tool("compiler"), self._type.flags),
        )
        plan.add(step)

    def _add_compile_step(self, key_compile: KeyCompile, generated_folder: str, generated_files: list[str]) -> str:
        plan = self._plan
        compiler = plan.tool("compiler")
        output = f"{plan.obj}/keys/{key_compile.object_name}"
        depfile = f"{output}.d"
        args = []
        for word in key_compile.command:
            args.append(output if word == relay.OUTPUT else word.replace(relay.GENERATED, generated_folder))
        args += [*PROJECT_ON_INCLUDE_PATH, *command_lines.prefix_maps(plan, compiler), "-MD", "-MF", depfile]
        core = core_of(plan, args)
        source = self._type.inputs.source
        retry_flags = tuple(command_lines.option(plan, compiler, "retry"))
        step = Step(
            action=Compile(source=source, view=core, retry=retry_flags, remedies=plan.toolchain.remedies),
            owner=plan.target.name,
            label=f"{self._label} ({core}, key {key_compile.tiling_key}) {source}",
            outputs=(output,),
            inputs=(source, *generated_files, *command_lines.named_files(plan, self._type.flags)),
            after=(*self._type.headers, *plan.external),
            commands=(Command(compiler, tuple(args)),),
            depfiles=(depfile,),
            search=command_lines.search_path(plan, compiler, args),
            colour_flags=tuple(command_lines.option(plan, compiler, "colour")),
        )
        plan.add(step)
        return output


def core_of(plan: Plan, args: Sequence[str]) -> str:
    """Tell which core a command of opc compiles for."""
    arches = {word.partition("=")[2] for word in args if word.startswith(plan.toolchain.arch_flags)}
    for name, core in plan.toolchain.cores.items():
        if core.arch in arches:
            return name
    return next(iter(plan.toolchain.cores))
