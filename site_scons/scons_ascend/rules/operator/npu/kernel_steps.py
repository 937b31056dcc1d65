"""The steps that turn an operator's kernels into binaries."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import NamedTuple

from scons_ascend.formats.operator_package import KERNEL_FOLDER
from scons_ascend.rules.common import command_lines
from scons_ascend.rules.common.patterns import matching_files
from scons_ascend.rules.operator.bundle import bundle_for_planner
from scons_ascend.rules.operator.contribution import Contribution
from scons_ascend.rules.operator.npu import opc_run
from scons_ascend.rules.operator.npu.binary_list import binaries_of, key_mode_flags
from scons_ascend.rules.operator.npu.binary_steps import BinarySteps, TypeToBuild
from scons_ascend.rules.operator.npu.definitions import Definitions, OperatorType
from scons_ascend.rules.operator.npu.generators import Generated, add_generators_step
from scons_ascend.rules.operator.npu.kernel_options import KernelOptions, kernel_options, stand_ins_for
from scons_ascend.rules.operator.npu.opc_actions import key_compiles_in
from scons_ascend.rules.operator.npu.opc_run import OpcInputs
from scons_ascend.rules.operator.npu.tools import OperatorTools
from scons_ascend.rules.operator.resolved import Operator
from scons_ascend.rules.operator.siblings import ForwardingHeaders, add_forwarding_headers, sibling_includes


class _Described(NamedTuple):
    """An operator type whose generators have a step."""

    operator_type: OperatorType
    options: KernelOptions
    generated: Generated
    to_build: TypeToBuild


class KernelSteps:
    def __init__(self, operator: Operator, tools: OperatorTools, tiling_library: str, layouts: str) -> None:
        self._operator = operator
        self._plan = operator.plan
        self._tools = tools
        self._tiling_library = tiling_library
        self._layouts = layouts
        self._line = self._plan.toolchain.packages[self._plan.config.soc.line]
        #: For each path in the package's tree, the file to copy there.
        self._files: dict[str, str] = {}

    def add_all(self, definitions: Definitions) -> Contribution:
        plan = self._plan
        siblings = sibling_includes(plan, self._operator.folder, self._operator.include_dirs(""))
        forwarding = add_forwarding_headers(plan, siblings)
        described = [self._describe(each, definitions.ini, forwarding) for each in definitions.types]
        plan.wait_for([self._layouts, *(each.generated.parameters for each in described)])

        tree_folders = {}
        binary_types = {}
        for each in described:
            name = each.operator_type.name
            for binary in binaries_of(self._operator, name, each.generated.parameters, each.options.has_twins):
                steps = BinarySteps(plan, self._tools, each.to_build, binary)
                steps.add_first_step()
                tree_folders[steps] = f"{KERNEL_FOLDER}/{self._line.soc}/{each.operator_type.file_stem}"
                binary_types[f"{tree_folders[steps]}/{binary.name}.json"] = name
        first_bundles = [steps.first_bundle for steps in tree_folders]
        plan.wait_for(first_bundles)
        if self._operator.keys.tiling_keys:
            self._operator.require_wanted_keys(self._keys_in(first_bundles))
        bundles = {steps.add_later_steps(): folder for steps, folder in tree_folders.items()}
        # The ops-info of each type has all types of the folder.
        ops_info = described[0].generated.ops_info
        return Contribution(ops_info=ops_info, files=self._files, bundles=bundles, binary_types=binary_types)

    def _describe(self, operator_type: OperatorType, ini: str, forwarding: ForwardingHeaders) -> _Described:
        operator = self._operator
        source = operator.kernel_source(operator_type.name, operator_type.file_stem)
        options = kernel_options(operator, operator_type.name, source, forwarding.flags)
        stand_ins = stand_ins_for(self._plan, options.flags)
        adapter_flags = [stand_ins.get(flag, flag) for flag in options.flags]
        generated = add_generators_step(self._plan, self._tools, operator_type, ini, adapter_flags)
        self._add_files_for_compiling_at_run_time(operator_type, source, generated.adapter)
        to_build = TypeToBuild(
            inputs=self._opc_inputs(operator_type, source, generated, stand_ins),
            entry=operator_type.entry,
            flags=options.flags,
            opc_flags=[*key_mode_flags(operator, operator_type.name), *options.opc_flags],
            layouts=self._layouts,
            headers=forwarding.paths,
            split_above=self._split_above(),
        )
        return _Described(operator_type, options, generated, to_build)

    def _opc_inputs(
        self, operator_type: OperatorType, source: str, generated: Generated, stand_ins: dict[str, str]
    ) -> OpcInputs:
        compiler = self._plan.tool("compiler")
        work_map = command_lines.option(self._plan, compiler, "prefix_map", {"from": opc_run.WORK, "to": "opc"})
        return OpcInputs(
            operator_type=operator_type.name,
            source=source,
            adapter=generated.adapter,
            ops_info=generated.ops_info,
            tiling_library=self._tiling_library,
            soc=self._line.soc,
            chip=self._line.chip,
            compiler=compiler.argv,
            linker=self._plan.tool("linker").argv,
            real_flags={name: flag for flag, name in stand_ins.items()},
            more_flags=(*command_lines.prefix_maps(self._plan, compiler), *work_map),
        )

    def _split_above(self) -> int:
        """Workers can only take the compiles of a split binary."""
        variables = self._plan.config.workspace.variables
        if variables.remote and variables.remote_mode == "execute":
            return 0
        return self._operator.keys.split_above

    def _add_files_for_compiling_at_run_time(self, operator_type: OperatorType, source: str, adapter: str) -> None:
        """A graph with fixed shapes compiles the kernel again. The adapter then seeks it under the type's file name."""
        top = f"op_impl/ai_core/tbe/{self._plan.target.get('package')}_impl"
        stem = operator_type.file_stem
        self._files[f"{top}/dynamic/{stem}.py"] = adapter
        source_folder = os.path.dirname(source)
        for path in matching_files(self._plan, source_folder, "**"):
            if os.path.basename(path) != "CMakeLists.txt":
                self._files[f"{top}/ascendc/{stem}/{os.path.relpath(path, source_folder)}"] = path
        self._files[f"{top}/ascendc/{stem}/{stem}.cpp"] = source

    def _keys_in(self, bundles: Sequence[str]) -> set[str]:
        keys = set()
        for path in bundles:
            for key_compile in key_compiles_in(bundle_for_planner(self._plan, path), self._plan.config.roots):
                keys.add(key_compile.tiling_key)
        return keys
