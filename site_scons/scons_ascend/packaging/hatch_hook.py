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

        files = wheel_files.package_files(prefix)
        wheel_files.remove_editable_files(source_folder)
        if version == "editable":
            wheel_files.add_editable_files(source_folder, files)
        else:
            for name, file in files.items():
                build_data["force_include"][str(file)] = f"{package}/{name}"
            build_data["artifacts"].append(f"!{wheel_files.EDITABLE_LISTING}")
        build_data.update(pure_python=False, infer_tag=True)

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        if self.target_name == "wheel":
            self._staging.cleanup()

    def _source_folder(self, package: str) -> Path:
        """Find the Python package in the project, or end the run."""
        if package:
            for folder in (Path(self.root, package), Path(self.root, "src", package)):
                if folder.is_dir():
                    return folder
        message = "no Python package to put the libraries in"
        fix = 'Add package = "name" under [tool.hatch.build.hooks.scons-ascend]. It is sought here and in src.'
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
