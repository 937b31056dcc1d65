"""Libraries and programs as kinds of target."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from scons_ascend.engine.target_kind import CHECK_KEYS, TargetKind, WriterLookup
from scons_ascend.manifest.project import mentions
from scons_ascend.model import Target, Toolchain
from scons_ascend.rules.library.products import ACL_OPTIONS_SUFFIX, install_dir, is_python_module, linked_files
from scons_ascend.workspace.configuration import Configuration
from scons_ascend.workspace.layout import OutputLayout

if TYPE_CHECKING:
    from scons_ascend.engine.plan import Plan
    from scons_ascend.manifest.schema import ValueType


class _LinkedKind(TargetKind):
    """What libraries and programs have in common."""

    def plan(self, plan: Plan) -> None:
        from scons_ascend.rules.library.planner import plan_library

        plan_library(plan)

    def products(self, target: Target, layout: OutputLayout, toolchain: Toolchain) -> tuple[str, ...]:
        return tuple(linked_files(target, layout).values())

    def installed_files(self, target: Target, config: Configuration) -> list[tuple[str, str]]:
        from scons_ascend.rules.library.installed_data import installed_data

        files = [(f"{install_dir(target)}/{os.path.basename(path)}", path) for path in config.products(target)]
        return files + installed_data(target, config)

    def packages(self, target: Target) -> Iterable[str]:
        names = [name.text for name in mentions(target, "uses")]
        if is_python_module(target):
            names.append("pybind11")
        return names

    def writer_lookup(self, config: Configuration) -> WriterLookup:
        """A target may also write a header for its ACL options, which is not among its products."""
        writers_of_product = super().writer_lookup(config)

        def writers(path: str) -> list[str]:
            folder, _, file = path.rpartition("/")
            if folder == config.layout.include and file.endswith(ACL_OPTIONS_SUFFIX):
                name = file.removesuffix(ACL_OPTIONS_SUFFIX)
                if config.workspace.project.kinds.get(name) == self.name:
                    return [name]
            return writers_of_product(path)

        return writers


class Library(_LinkedKind):
    name = "library"
    section = "libraries"
    method = "AscendLibrary"
    keys_outside_the_build = ("headers", "data")

    def keys(self) -> Mapping[str, ValueType]:
        from scons_ascend.rules.library.keys import LIBRARY_KEYS

        return LIBRARY_KEYS

    def installed_files(self, target: Target, config: Configuration) -> list[tuple[str, str]]:
        from scons_ascend.files.io import files_below
        from scons_ascend.rules.backends.choice import backend_for
        from scons_ascend.rules.library.installed_headers import installed_headers

        files = super().installed_files(target, config)
        files += installed_headers(target, config).items()
        for folder, installed_folder in backend_for(config).installed_header_dirs().items():
            files += files_below(folder, installed_folder).items()
        return files


class Program(_LinkedKind):
    name = "program"
    section = "programs"
    method = "AscendProgram"
    keys_outside_the_build = (*CHECK_KEYS, "data")

    def keys(self) -> Mapping[str, ValueType]:
        from scons_ascend.rules.library.keys import PROGRAM_KEYS

        return PROGRAM_KEYS

    def runnable(self, target: Target, layout: OutputLayout, toolchain: Toolchain) -> str:
        return linked_files(target, layout)["program"]


KINDS = [Library(), Program()]
