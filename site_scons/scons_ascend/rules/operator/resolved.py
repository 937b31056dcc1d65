"""An operator with all that its declaration, its folder and its CMake files say."""

from __future__ import annotations

import os
from collections.abc import Collection
from typing import Any, NamedTuple

from scons_ascend.engine.plan import Plan
from scons_ascend.errors import AscendError, Position
from scons_ascend.model import SettingsLayer
from scons_ascend.rules.common import command_lines, sources
from scons_ascend.rules.common.patterns import matching_files, parts_of
from scons_ascend.rules.operator.cmake_settings import CMakeSettings, read_cmake_settings
from scons_ascend.rules.operator.folder import OperatorFiles, code_of, find_files
from scons_ascend.rules.operator.keys import OperatorKeys
from scons_ascend.workspace.settings import Settings, active_layers, merge


class Operator(NamedTuple):
    """One folder. It nearly always defines one operator type, but may define several."""

    plan: Plan
    folder: str
    keys: OperatorKeys
    files: OperatorFiles
    cmake: CMakeSettings
    #: The folders that the package's generators write.
    generated_folders: tuple[str, ...]

    @property
    def name(self) -> str:
        return self.plan.target.name

    @property
    def at(self) -> Position:
        """The place that an error about the operator's definition points at."""
        return Position(self.files.definitions[0])

    def layers_for(self, source: str) -> list[SettingsLayer]:
        return users_layers(self.plan, self.generated_folders, source)

    def explicit_settings(self, source: str) -> dict[str, Any]:
        """Return the last value of each key that the user has set. Our defaults are not among them."""
        values: dict[str, Any] = {}
        for layer in self.layers_for(source):
            values.update(layer.values)
        return values

    def include_dirs(self, source: str) -> list[str]:
        return command_lines.include_dirs(self.plan, merge(Settings, self.layers_for(source)))

    def host_include_dirs(self) -> list[str]:
        """Return the folders that its host code searches before those of its settings."""
        folders = [*own_include_dirs(self.folder), *self.cmake.host_include_dirs]
        return list(filter(self.plan.tracker.is_dir, dict.fromkeys(folders)))

    def kernel_source(self, operator_type: str, file_stem: str) -> str:
        """Find a type's kernel. ``file_stem`` is what its definition calls the file, such as add_custom."""
        name = self.cmake.kernel_file_for(operator_type) or f"{file_stem}.cpp"
        path = os.path.normpath(os.path.join(self.folder, "op_kernel", name))
        if self.plan.tracker.is_file(path):
            return path
        in_subfolders = matching_files(self.plan, self.folder, f"op_kernel/*/{name}")
        if len(in_subfolders) == 1:
            return in_subfolders[0]
        fix = 'Give the kernel\'s file that name, or name it in the definition with ExtendCfgInfo("opFile.value", ...).'
        if not self.keys.from_cmake:
            fix += "\nIf a CMakeLists.txt names the file, add 'from_cmake: true'."
        raise AscendError(f"the operator {operator_type} has no kernel: {path} is missing", self.at, fix)

    def require_wanted_keys(self, built_keys: Collection[str]) -> None:
        """A binary that has none of the wanted keys is left out, but some binary must have each key."""
        for key in self.keys.tiling_keys:
            if key.text not in built_keys:
                message = f"the kernel of '{self.name}' has no tiling key {key.text}"
                raise AscendError(message, key.at, "Remove that from 'tiling_keys'.")

    def api(self) -> str:
        """Tell which API to generate. If nothing says so, a hand-written API shows what it needs."""
        if chosen := self.keys.api or self.cmake.api:
            return chosen
        if not self.files.api_sources:
            return "generated"
        if any("aclnnInner" in code_of(self.plan, path) for path in self.files.api_sources):
            return "inner"
        return "none"


def users_layers(plan: Plan, generated_folders: tuple[str, ...], source: str = "") -> list[SettingsLayer]:
    """Return the layers that apply, with the generators' folders on the include path."""
    generated = SettingsLayer("needs", plan.target.at, {"include_dirs": generated_folders})
    return [*active_layers(plan.target, plan.config, source), generated]


def own_include_dirs(folder: str) -> list[str]:
    return [os.path.normpath(os.path.join(folder, name)) for name in ("op_host", "op_host/op_api", "op_api")]


def resolve_operator(plan: Plan, keys: OperatorKeys) -> Operator:
    folder = plan.target.get("operator_folder")
    patterns = (*keys.shared_sources, *keys.host_sources)
    generated_folders = tuple(sources.needed_folders(plan, keys.needs, patterns))

    # The shared code is compiled once, also where it lies in this folder.
    own_exclusions = [pattern for pattern in keys.host_sources if parts_of(pattern).is_exclusion]
    files = find_files(plan, folder, left_out=[*keys.shared_sources, *own_exclusions])
    for path in sources.find_sources(plan, keys.host_sources, generated_folders):
        if path not in (*files.definitions, *files.functions, *files.api_sources):
            files.functions.append(path)

    cmake = CMakeSettings()
    if keys.from_cmake:
        cmake = read_cmake_settings(plan, folder, keys.cmake_variables)
    return Operator(plan, folder, keys, files, cmake, generated_folders)
