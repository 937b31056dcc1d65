"""The commands through which setuptools runs the build. A project's own commands and extensions stay as they are."""

from __future__ import annotations

import atexit
import os
import shutil
from pathlib import Path
from typing import Any, ClassVar

from setuptools import Command

from scons_ascend.packaging.delivery import Destination
from scons_ascend.packaging.package_build import PackageBuild, editable_files, exit_on_error
from scons_ascend.packaging.source_files import source_files


def add_commands(distribution: Any, root: Path, table: object) -> None:
    with exit_on_error():
        build = PackageBuild(root, "tool.scons-ascend", table)
    atexit.register(build.clean_up)
    # This makes the wheel one for this platform.
    distribution.has_ext_modules = lambda: True

    # The project's 'cmdclass' may be read from its configuration later, so each class is extended when it is asked for.
    find_class = distribution.get_command_class

    def get_command_class(name: str) -> Any:
        if name in _OUR_COMMANDS:
            return type(name, (_OUR_COMMANDS[name],), {"package_build": build, "root": root})
        return _extended(find_class(name), name, build)

    distribution.get_command_class = get_command_class


def _extended(command: Any, name: str, build: PackageBuild) -> Any:
    if name == "build":
        # Ours comes first, so that the project's extensions can link what it builds.
        return type(name, (command,), {"sub_commands": [("build_ascend", None), *command.sub_commands]})
    if name == "install":
        return type(name, (command,), {"sub_commands": [*command.sub_commands, ("install_ascend", None)]})
    if name == "build_ext":

        def run(self: Any) -> None:
            if self.inplace:
                self.get_finalized_command("build_ascend").editable_mode = True
            self.run_command("build_ascend")
            command.run(self)

        return type(name, (command,), {"run": run})
    if name == "bdist_wheel":

        def get_tag(self: Any) -> tuple[str, str, str]:
            python, abi, platform = command.get_tag(self)
            return python, abi, build.platform_tag(platform)

        return type(name, (command,), {"get_tag": get_tag})
    return command


class _AscendCommand(Command):  # type: ignore[misc]
    user_options: ClassVar[list[Any]] = []
    package_build: PackageBuild
    root: Path

    def initialize_options(self) -> None:
        """There are none."""

    def finalize_options(self) -> None:
        """There are none."""

    def source_package(self) -> Destination:
        package = self.package_build.package.replace("/", ".")
        return self.package_build.source_package(self.get_finalized_command("build_py").get_package_dir(package))

    def delivered_paths(self, top: str) -> dict[str, str]:
        """Return where each built file goes below a folder of packages, by its name in the package."""
        build = self.package_build
        return {name: os.path.join(top, build.package, name) for name in build.delivery.contents}


class _Build(_AscendCommand):
    """setuptools' protocol for a part of 'build' names these methods."""

    description = "build with scons-ascend"
    editable_mode = False

    def run(self) -> None:
        with exit_on_error():
            sources = self.source_package()
            self.package_build.run()
            if self.editable_mode:
                self.package_build.install_in_place(sources)
            else:
                self.package_build.refuse_to_hide_sources(sources)

    def get_output_mapping(self) -> dict[str, str]:
        """A strict editable install links these files."""
        if not self.editable_mode:
            return {}
        sources = self.source_package()
        outputs = self.delivered_paths(self.get_finalized_command("build").build_lib)
        return {path: sources.path(name) for name, path in outputs.items()}

    def get_outputs(self) -> list[str]:
        return list(self.get_output_mapping())

    def get_source_files(self) -> list[str]:
        """setuptools asks this for a wheel too, and would then put the files that lie in a package into it."""
        if "sdist" not in self.distribution.commands:
            return []
        with exit_on_error():
            sources = self.source_package()
            copies = {os.path.relpath(sources.path(name), self.root) for name in editable_files(sources)}
            return [path for path in source_files(self.root) if path not in copies]


class _Install(_AscendCommand):
    """The files go straight to where the wheel is put together. In setuptools' build folder, old ones would linger."""

    description = "install what scons-ascend has built"

    def run(self) -> None:
        self.run_command("build_ascend")
        top = self._packages_folder()
        with exit_on_error():
            for name in editable_files(self.source_package()):
                Path(top, self.package_build.package, name).unlink(missing_ok=True)
            for name, path in self.delivered_paths(top).items():
                os.makedirs(os.path.dirname(path), exist_ok=True)
                shutil.copy(self.package_build.delivery.contents[name].source, path)

    def get_outputs(self) -> list[str]:
        return list(self.delivered_paths(self._packages_folder()).values())

    def _packages_folder(self) -> str:
        return str(self.get_finalized_command("install").install_lib)


_OUR_COMMANDS = {"build_ascend": _Build, "install_ascend": _Install}
