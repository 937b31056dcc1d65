"""A Hatchling build hook, so that ``pip install .`` and ``pip install -e .`` run the build."""

from __future__ import annotations

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from hatchling.plugin import hookimpl

from scons_ascend.errors import AscendError, Position
from scons_ascend.manifest.variables import FULL_PREFIX
from scons_ascend.packaging import wheel_files
from scons_ascend.packaging.delivery import Delivery, Destination


class Hook(BuildHookInterface[Any]):
    PLUGIN_NAME = "scons-ascend"

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if self.target_name != "wheel":
            return
        package = str(self.config.get("package", "")).replace(".", "/")
        source_folder = self._source_folder(package)
        self._staging = tempfile.TemporaryDirectory(prefix="scons-ascend-")
        prefix = Path(self._staging.name)
        self._install(prefix)

        try:
            delivery = wheel_files.package_files(prefix)
            sources = wheel_files.source_package(source_folder)
            if version == "editable":
                sources.update(delivery, earlier_names=list(sources.written))
            else:
                self._add_to_wheel(delivery, sources, package, build_data)
        except AscendError as error:
            sys.exit(str(error))
        except OSError as error:
            sys.exit(str(AscendError(f"cannot write into {source_folder}: {error.strerror}")))
        build_data.update(pure_python=False, infer_tag=True)

    def _add_to_wheel(self, delivery: Delivery, sources: Destination, package: str, build_data: dict[str, Any]) -> None:
        """The files of an editable install stay in the source tree, and out of the wheel."""
        # A built file would silently take the place of a source with its name.
        sources.refuse_others_files(sources.outdated(delivery), stale=set(sources.written))
        for name, content in delivery.contents.items():
            build_data["force_include"][content.source] = f"{package}/{name}"
        for name in (wheel_files.EDITABLE_LISTING, *filter(sources.is_ours, sources.written)):
            self.build_config.build_reserved_paths.add(f"{package}/{name}")

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        if self.target_name == "wheel":
            self._staging.cleanup()

    def _source_folder(self, package: str) -> Path:
        """Find the Python package in the project, or end the run."""
        if package:
            for folder in (Path(self.root, package), Path(self.root, "src", package)):
                if folder.is_dir():
                    return folder
            message = f"the Python package '{package}' has no folder, here or in src"
            fix = f"Create {package}/__init__.py, or correct 'package' under [tool.hatch.build.hooks.scons-ascend]."
        else:
            message = "no Python package to put the built files in"
            fix = 'Add package = "name" under [tool.hatch.build.hooks.scons-ascend].'
        sys.exit(str(AscendError(message, Position("pyproject.toml"), fix)))

    def _install(self, prefix: Path) -> None:
        """Run 'scons install', and end the run if that fails."""
        command = [sys.executable, "-m", "SCons", "-Q", "install"]
        command += [str(argument) for argument in self.config.get("arguments", ())]
        # A plain prefix= may be a variable of the project's own.
        command.append(f"{FULL_PREFIX}prefix={prefix}")
        status = subprocess.run(command, cwd=self.root).returncode
        if status != 0:
            sys.exit(status)


@hookimpl
def hatch_register_build_hook() -> type[Hook]:
    return Hook
