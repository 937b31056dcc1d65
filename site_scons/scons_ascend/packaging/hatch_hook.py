"""A Hatchling build hook, so that ``pip install .`` and ``pip install -e .`` run the build."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from hatchling.plugin import hookimpl

from scons_ascend import PACKAGE
from scons_ascend.errors import AscendError, Position
from scons_ascend.packaging.install import INDEX

_LOADER = "_ascend.py"
#: What an editable install put into the source tree, so that the next one can take it away.
_PLACED = ".ascend-files"


class Hook(BuildHookInterface[Any]):
    PLUGIN_NAME = "scons-ascend"

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if self.target_name != "wheel":
            return
        package = str(self.config.get("package", "")).replace(".", "/")
        folders = [folder for top in ("", "src") if (folder := Path(self.root, top, package)).is_dir()]
        if not package or not folders:
            fix = 'Add package = "name" under [tool.hatch.build.hooks.scons-ascend]. It is sought here and in src.'
            sys.exit(str(AscendError("no Python package to put the libraries in", Position("pyproject.toml"), fix)))
        self._staging = tempfile.TemporaryDirectory(prefix="scons-ascend-")
        words = ["-Q", "install", *map(str, self.config.get("arguments", ())), f"prefix={self._staging.name}"]
        if status := subprocess.run([sys.executable, "-m", "SCons", *words], cwd=self.root).returncode:
            sys.exit(status)
        files = _package_files(Path(self._staging.name))
        _take_away(folders[0])
        if version == "editable":
            for name, file in files.items():
                (folders[0] / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(file, folders[0] / name)
            (folders[0] / _PLACED).write_text(json.dumps(list(files)))
        else:
            build_data["force_include"].update({str(file): f"{package}/{name}" for name, file in files.items()})
            build_data["artifacts"].append(f"!{_PLACED}")
        build_data.update(pure_python=False, infer_tag=True)

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        if self.target_name == "wheel":
            self._staging.cleanup()


def _package_files(prefix: Path) -> dict[str, Path]:
    """Map an install to a package: modules at its top, and nothing that only a C++ build needs."""
    builds = json.loads((prefix / INDEX).read_text())
    files = {}
    for folder in (build["folder"] for build in builds):
        for file in sorted(path for path in (prefix / folder).rglob("*") if path.is_file()):
            name = str(file.relative_to(prefix / folder))
            if not name.startswith(("include/", "lib/cmake/", "share/scons-ascend/")) and not name.endswith(".a"):
                is_module = name.startswith("lib/") and file.name.count(".") > 1 and name.endswith(".so")
                files[os.path.join(folder, file.name if is_module else name)] = file
    loader = Path(PACKAGE, "packaging", "loader_template.py").read_text().replace("= []", f"= {builds!r}", 1)
    (prefix / _LOADER).write_text(loader)
    return {**files, _LOADER: prefix / _LOADER}


def _take_away(package: Path) -> None:
    if (package / _PLACED).is_file():
        for name in (*json.loads((package / _PLACED).read_text()), _PLACED):
            (package / name).unlink(missing_ok=True)


@hookimpl
def hatch_register_build_hook() -> type[Hook]:
    return Hook
