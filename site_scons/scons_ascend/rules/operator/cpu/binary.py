"""One binary of an operator for the CPU. It is scanned, compiled and linked like any kernel."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from scons_ascend.engine.job import Job
from scons_ascend.engine.step import Action, Step
from scons_ascend.errors import AscendError, Position, suggest
from scons_ascend.formats.cxx.declarations import Entry, KernelDeclarations
from scons_ascend.formats.operator_names import snake_case
from scons_ascend.model import Located, SettingsLayer
from scons_ascend.rules.kernel.entry_groups import group_entries
from scons_ascend.rules.kernel.image_link import link_image
from scons_ascend.rules.kernel.passes import add_compile_steps, list_passes
from scons_ascend.rules.kernel.products import ImageFiles
from scons_ascend.rules.kernel.resolved import ResolvedKernel
from scons_ascend.rules.kernel.scan import read_scan, scan_step
from scons_ascend.rules.kernel.source_analysis import SourceAnalysis, prescan_sources
from scons_ascend.rules.kernel.template_entries import with_template_keys
from scons_ascend.rules.kernel.tiling_header import add_tiling_header, registered_structs
from scons_ascend.rules.kernel.tiling_keys import choose_tiling_keys
from scons_ascend.rules.kernel.wrapper_policy import Wrapping
from scons_ascend.rules.operator.cpu.description import DefinedType
from scons_ascend.rules.operator.cpu.signatures import Signature
from scons_ascend.rules.operator.cpu.tiling_structs import KnownStructs, struct_definitions, structs_by_condition
from scons_ascend.rules.operator.resolved import Operator
from scons_ascend.workspace.settings import TargetKeys, with_core

#: Of the flags in an operator's CMake files, only those that start like this mean the same to the CPU's compiler.
_PORTABLE_FLAGS = ("-D", "-U", "-I")


@dataclass(frozen=True)
class AddSignature(Action):
    """Copies a kernel's JSON, and adds what a package says of its binaries."""

    support_info: Mapping[str, Any]

    name = "write"

    def run(self, job: Job) -> None:
        (kernel_json,) = job.step.inputs
        description = {**json.loads(Path(kernel_json).read_bytes()), "supportInfo": self.support_info}
        job.write_text(job.step.main_output, json.dumps(description, indent=2) + "\n")


class OperatorKernel(ResolvedKernel):
    """The kernel of an operator type, with the settings of one signature."""

    def __init__(
        self, operator: Operator, defined: DefinedType, signature: Signature, part: str, flags: Sequence[str]
    ) -> None:
        file_stem = defined.options.get("opFile.value", snake_case(defined.name))
        self.source = operator.kernel_source(defined.name, file_stem)
        self.plan = operator.plan
        self.part = part
        self.keys = TargetKeys(tiling_keys=Located("auto", defined.at))
        self.manifest_type = None
        self.origins = {}
        self.forced_headers = {}
        self._operator = operator
        cmake_flags = [flag for flag in operator.cmake.options_for(defined.name) if flag.startswith(_PORTABLE_FLAGS)]
        defaults = {
            "defines": {"HAVE_WORKSPACE": None, "HAVE_TILING": None, **signature.macros()},
            "flags": (*flags, *cmake_flags),
            "padded_reads": True,
        }
        self._defaults = [self.plan.toolchain.settings, SettingsLayer("operator", defined.at, defaults)]

    def layers(self, source: str = "", core: str = "") -> list[SettingsLayer]:
        layers = [*self._defaults, *self._operator.layers_for(self.source)]
        return with_core(layers, self._sections_for(core))


class BinarySteps:
    """``add_scan`` comes first. The plan waits for its output, and then ``add_image`` adds the rest."""

    def __init__(
        self, operator: Operator, defined: DefinedType, signature: Signature, part: str, flags: Sequence[str]
    ) -> None:
        """``part`` tells this binary from the operator's others, in labels and file names."""
        self._plan = operator.plan
        self._defined = defined
        self._signature = signature
        self._wanted_keys = [int(key.text) for key in operator.keys.tiling_keys]
        self._kernel = OperatorKernel(operator, defined, signature, part, flags)
        self._scan_output = ""
        #: The keys that ``add_image`` has planned.
        self.tiling_keys: list[int] = []

    def add_scan(self) -> str:
        source = self._kernel.source
        prescan = prescan_sources(self._kernel, [source])[source]
        self._scan_output = self._plan.add(scan_step(self._kernel, source, prescan)).main_output
        return self._scan_output

    def add_image(self, known_structs: KnownStructs) -> ImageFiles | None:
        """Return the files for the tree, or None if none of the wanted keys is this binary's."""
        plan, kernel = self._plan, self._kernel
        name = self._signature.name
        declared = read_scan(plan, self._scan_output)
        entry = self._find_entry(declared)
        self.tiling_keys = self._choose_keys(declared)
        if not self.tiling_keys:
            return None

        self._add_tiling_header(declared, entry, known_structs)
        analysis = self._analysis(declared, entry._replace(name=name))
        passes = list_passes(kernel, analysis)
        add_compile_steps(kernel, analysis, passes)
        linked = ImageFiles(f"{plan.obj}/{name}{plan.toolchain.image_suffix}", f"{plan.obj}/{name}.json")
        link_image(plan, kernel.settings(), passes, files=linked)

        output = f"{plan.obj}/{name}.signed.json"
        action = AddSignature(self._signature.support_info())
        plan.add(Step(action, plan.target.name, f"{kernel.display_name} signature", (output,), inputs=(linked.json,)))
        return linked._replace(json=output)

    def _add_tiling_header(self, declared: KernelDeclarations, entry: Entry, known_structs: KnownStructs) -> None:
        # The generated entry has the binary's name, and calls the user's function through this macro.
        definitions = [f"#define {self._signature.name} {entry.name}"]
        structs = registered_structs(declared)
        # A kernel that names its structs also defines them.
        if not structs:
            structs = structs_by_condition(self._defined.layouts)
            definitions += struct_definitions(self._defined.layouts.values(), known_structs)
        add_tiling_header(self._kernel, self._kernel.source, structs, definitions)

    def _find_entry(self, declared: KernelDeclarations) -> Entry:
        defined = self._defined
        wanted = defined.options.get("opInterface.value", snake_case(defined.name))
        entries = {entry.name: entry for entry in declared.entries}
        if wanted not in entries:
            fix = suggest(wanted, list(entries)) if entries else "An entry is a '__global__' function."
            raise AscendError(
                f"the kernel of {defined.name} has no entry '{wanted}'", Position(self._kernel.source), fix
            )
        entry = entries[wanted]

        tensors = (*defined.definition.inputs, *defined.definition.outputs)
        names = [*(tensor.name for tensor in tensors), "workspace", "tiling"]
        if len(entry.parameters) != len(names):
            message = f"'{wanted}' has {len(entry.parameters)} parameters, but {defined.name} passes {len(names)}"
            raise AscendError(message, entry.at, f"Give it one GM_ADDR for each of: {', '.join(names)}.")
        if entry.is_template and not declared.template_keys:
            fix = "Declare them with ASCENDC_TPL_ARGS_DECL, and choose their values with ASCENDC_TPL_SEL."
            raise AscendError(f"nothing selects the template arguments of '{wanted}'", entry.at, fix)
        return entry

    def _choose_keys(self, declared: KernelDeclarations) -> list[int]:
        keys = []
        if declared.template_keys:
            numbers = self._signature.numbers()
            for key in declared.template_keys:
                if all(numbers.get((each.tensor, each.aspect)) == each.number for each in key.conditions):
                    keys.append(key.key)
        else:
            keys = [key or 0 for key in choose_tiling_keys(self._plan, self._kernel.keys, declared)]
        if self._wanted_keys:
            return [key for key in keys if key in self._wanted_keys]
        return keys

    def _analysis(self, declared: KernelDeclarations, entry: Entry) -> SourceAnalysis:
        """Present the source as one with a plain entry, which has the keys and types that were chosen here."""
        tested_keys = tuple((key, entry.at) for key in self.tiling_keys)
        declared = declared._replace(entries=(entry,), keys=tested_keys)
        if entry.is_template:
            chosen = [key for key in declared.template_keys if key.key in self.tiling_keys]
            declared = with_template_keys(declared, chosen)
        declarations = {self._kernel.source: declared}
        self._kernel.keys = self._kernel.keys._replace(implied_type=Located(_implied_type(declared), entry.at))
        groups = group_entries(self._kernel, declarations)
        return SourceAnalysis(declarations, groups, is_scanned=True, wrapping=Wrapping.FULL, is_embedded=False)


def _implied_type(declared: KernelDeclarations) -> str:
    """An operator need not declare its type. The vendor's tools then go by its machine code, and we by its words."""
    if not declared.multiplies_matrices:
        return "aiv_only"
    return "mix_aic_1_2" if declared.synchronises else "aic_only"
