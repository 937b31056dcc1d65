"""The toolchain files that describe one SoC."""

from __future__ import annotations

import glob
import os
from collections.abc import Iterable

from scons_ascend import shipped
from scons_ascend.manifest.yaml_tree import read_yaml
from scons_ascend.toolchain.inheritance import SUFFIXES, family_of
from scons_ascend.workspace.configuration import Configuration


def toolchain_files(config: Configuration) -> list[str]:
    """Return the file of the SoC's family, followed by the files that it extends."""
    unused = _all_files(config)
    files = []
    family = config.soc.family
    while path := _first_of_family(unused, family):
        unused.remove(path)
        files.append(path)
        family = _extended_family(path)
    return files


def toolchain_globs(config: Configuration, files: list[str]) -> list[str]:
    """Return globs for the files that would take the place of some, if the project had them."""
    found = []
    for folder in _project_folders(config):
        for path in files:
            stem = os.path.join(folder, family_of(path))
            found.append(f"{glob.escape(stem)}.y*ml")
    return found


def _project_folders(config: Configuration) -> list[str]:
    patterns = config.workspace.project.toolchains
    return [os.path.normpath(os.path.join(pattern.folder, pattern.text)) for pattern in patterns]


def _all_files(config: Configuration) -> list[str]:
    files = []
    for folder in (*_project_folders(config), shipped("toolchains")):
        for name in sorted(config.workspace.tracker.listing(folder)):
            if name.lower().endswith(SUFFIXES):
                files.append(os.path.join(folder, name))
    return files


def _first_of_family(paths: Iterable[str], family: str) -> str:
    for path in paths:
        if family_of(path) == family:
            return path
    return ""


def _extended_family(path: str) -> str:
    """Return the family that a file extends, or an empty text."""
    keys = read_yaml(path).value
    if "extends" not in keys:
        return ""
    _, value_node = keys["extends"]
    name: str = (value_node.value or "").strip()
    if name.endswith(SUFFIXES):
        return family_of(name)
    return name
