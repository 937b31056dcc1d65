"""The inputs of a kernel and of an AicoreLink that no pattern and no setting names."""

from __future__ import annotations

import glob
import os
from collections.abc import Sequence

from scons_ascend.engine.target_kind import OtherInputs
from scons_ascend.manifest.project import name_for_output
from scons_ascend.model import SettingsLayer, Target
from scons_ascend.rules.kernel.resolved import front_end_of
from scons_ascend.workspace.settings import Settings, merge


def front_end_inputs(layers: Sequence[SettingsLayer], sources: Sequence[str]) -> OtherInputs:
    mlir_flags: list[str] = []
    for layer in layers:
        if "mlir" in layer.values:
            mlir_flags += layer.values["mlir"].values.get("flags", ())
    return OtherInputs(globs=_importable_modules(layers, sources), flags=mlir_flags)


def linked_objects(image: Target) -> OtherInputs:
    objects = image.get("objects", ())
    return OtherInputs(files=objects, targets=[name_for_output(path) for path in objects])


def _importable_modules(layers: Sequence[SettingsLayer], sources: Sequence[str]) -> list[str]:
    """Only pyasc can tell which modules a Python kernel imports, so all in its folders count."""
    folders = {os.path.dirname(source) for source in sources if front_end_of(source) == "pyasc"}
    if not folders:
        return []
    for folder in merge(Settings, layers).include_dirs:
        # A placeholder stands for a folder outside the project's sources.
        if not folder.startswith("{"):
            folders.add(folder)
    return [os.path.normpath(os.path.join(glob.escape(folder), "**/*.py")) for folder in sorted(folders)]
