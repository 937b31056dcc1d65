"""One call in a SConscript: where it stands, and how its nodes and paths are spelled for the manifest's reader."""

from __future__ import annotations

import os
import sys
from collections import UserList
from typing import Any

from SCons.Util import flatten

from scons_ascend.errors import Position
from scons_ascend.manifest.project import REFERENCE_KEYS
from scons_ascend.rules.registry import KINDS
from scons_ascend.scons import node_access
from scons_ascend.scons.construction_variables import substituted
from scons_ascend.scons.session import Caller, Declaration, LazyNodes, Session
from scons_ascend.workspace.workspace import Workspace

#: The keys that take nodes as well as text. Only in the first group is $VAR substituted.
_SOURCE_KEYS = ("sources", "host_sources", "inputs", "each", "data")
_PATH_LIST_KEYS = ("include_dirs", "operators")
_SINGLE_PATH_KEYS = ("check", "precompiled_header")


class Call:
    def __init__(self, session: Session, env: Any) -> None:
        self.session = session
        self.env = env
        self.at = _place_in_script(session)
        self._script_folder = env.Dir(".")
        source_folder = session.relative(self._script_folder.srcnode().abspath)
        #: The folder that the call's paths start from, as a manifest's start from its own.
        self.folder = "" if source_folder == "." else source_folder

    def add(self, declaration: Declaration) -> list[str]:
        """Add targets to the project, as ones of this call's environment. Return their names."""
        return self.session.declare(declaration, Caller(self.env, self._script_folder, self.at))

    def declare(self, kind: str, name: object, keywords: dict[str, Any]) -> list[str]:
        """Declare one target, or its variants, with a manifest's keys."""
        from scons_ascend.manifest.reader import read_call, targets_of
        from scons_ascend.manifest.variants import Declaration as WrittenTarget

        written = read_call(KINDS[kind], name, self._as_manifest_values(keywords), self.at, self.folder)

        def add_targets(workspace: Workspace) -> list[str]:
            tracker, build_dir = workspace.tracker, workspace.layout.root
            targets = targets_of(WrittenTarget(written, tracker, build_dir), KINDS[kind], tracker, build_dir)
            for target in targets:
                workspace.project.add(target)
            return [target.name for target in targets]

        return self.add(add_targets)

    def sources(self, value: Any) -> list[Any]:
        """Flatten some sources, and substitute the variables in their names."""
        sources = []
        for item in flatten([value]):
            if not isinstance(item, str) or "$" not in item or self._is_file_name(item):
                sources.append(item)
            elif isinstance(expanded := substituted(self.env, item), str):
                # A variable that is not set is better reported by its name than as an empty path.
                sources.append(expanded or item)
            else:
                sources += self.sources(expanded)
        return sources

    def path(self, value: Any) -> Any:
        """Spell a node, or a path that starts with '#'. Anything else stays as it is."""
        if isinstance(value, str) and value.startswith("#"):
            value = self.env.Entry(value)
        if not node_access.is_path(value):
            return value
        # In a variant folder, only a file that a builder makes is really there.
        if not node_access.has_builder(value):
            value = value.srcnode()
        return self.spelled(value)

    def spelled(self, node: Any) -> str:
        """Spell a node's path from the call's folder, if it lies in the project."""
        path = self.session.relative(node.abspath)
        if os.path.isabs(path):
            return path
        return os.path.relpath(path, self.folder or ".")

    def _is_file_name(self, text: str) -> bool:
        return os.path.exists(os.path.join(self.session.root, self.folder, text))

    def _as_manifest_values(self, value: Any) -> Any:
        if isinstance(value, list | tuple):
            return [self._as_manifest_values(item) for item in value]
        if isinstance(value, dict):
            return {key: self._value_of_key(key, item) for key, item in value.items()}
        return value

    def _value_of_key(self, key: str, value: Any) -> Any:
        if value is None or key == "defines":
            return value
        if key in _SOURCE_KEYS:
            return [self.path(item) for item in self.sources(value)]
        if key in _PATH_LIST_KEYS:
            return [self.path(item) for item in flatten([value])]
        if key in _SINGLE_PATH_KEYS:
            first, *_ = flatten([value])
            return self.path(first)
        if key in REFERENCE_KEYS:
            return self._target_names(value)
        return self._as_manifest_values(value)

    def _target_names(self, value: Any) -> list[Any]:
        """What one of our methods returned stands for its targets, and any other node for its file."""
        if isinstance(value, LazyNodes) and value.names:
            return list(value.names)
        if node_access.is_path(value):
            return [self.session.relative(value.abspath)]
        if not isinstance(value, list | tuple | UserList):
            return [value]
        names = []
        for item in value:
            names += self._target_names(item)
        return names


def _place_in_script(session: Session) -> Position:
    """Find the line that made the call: the innermost one outside SCons and this package."""
    frame = sys._getframe()
    while frame.f_back and _is_library_module(frame.f_globals.get("__name__", "")):
        frame = frame.f_back
    file = os.path.normpath(os.path.join(session.root, frame.f_code.co_filename))
    return Position(session.relative(file), frame.f_lineno)


def _is_library_module(name: str) -> bool:
    # A SConscript itself runs under the name SCons.Script.
    return name.startswith(("SCons.", "scons_ascend.")) and name != "SCons.Script"
