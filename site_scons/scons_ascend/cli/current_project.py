"""Finding the project that a command runs in, and reading it without SCons."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping

from scons_ascend.errors import AscendError, Position
from scons_ascend.manifest.variables import read_variables
from scons_ascend.model import Pattern
from scons_ascend.rules.registry import KINDS
from scons_ascend.workspace.workspace import Workspace

USUAL_MANIFEST = "ascend.yaml"
_SCONSTRUCT_NAMES = (
    "SConstruct",
    "Sconstruct",
    "sconstruct",
    "SConstruct.py",
    "Sconstruct.py",
    "sconstruct.py",
)


def require_root() -> str:
    """Return the nearest folder, from this one up, that has a SConstruct."""
    root = find_root(os.getcwd())
    if root is None:
        fix = "Run this inside a project. 'scons-ascend init' writes one."
        raise AscendError(f"there is no SConstruct in {os.getcwd()} or above it", fix=fix)
    return root


def root_or_current_folder() -> str:
    """This is for the commands that also work outside a project."""
    return find_root(os.getcwd()) or os.getcwd()


def open_workspace(root: str, words: Mapping[str, str], manifests: list[str] | None = None) -> Workspace:
    """Enter ``root`` and read the manifests, or else its ascend.yaml if it has one."""
    os.chdir(root)
    workspace = Workspace(root, read_variables(words, root, {}), KINDS, _print_notice)
    workspace.words = words
    if manifests is None:
        manifests = []
        if os.path.isfile(USUAL_MANIFEST):
            manifests.append(USUAL_MANIFEST)
    for path in manifests:
        workspace.add_manifest(Pattern(folder="", text=path, at=Position(path)))
    return workspace


def find_root(folder: str) -> str | None:
    """Return the nearest folder, from an absolute one up, that has a SConstruct."""
    while not _has_sconstruct(folder):
        if folder == "/":
            return None
        folder = os.path.dirname(folder)
    return folder


def _has_sconstruct(folder: str) -> bool:
    return any(os.path.isfile(os.path.join(folder, name)) for name in _SCONSTRUCT_NAMES)


def _print_notice(text: str) -> None:
    print(text, file=sys.stderr)
