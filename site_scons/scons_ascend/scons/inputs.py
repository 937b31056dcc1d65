"""Collecting all that this SCons process has looked at, for our targets and for those of other builders."""

from __future__ import annotations

import os
import sys

from scons_ascend.files.digests import Look, signature_of
from scons_ascend.files.looked_at import LookedAt
from scons_ascend.scons import node_access
from scons_ascend.scons.tool import current_session


def looked_at(root: str) -> LookedAt:
    looks: dict[str, Look] = {}
    also_read = {script.abspath for script in node_access.sconscripts()}
    also_read.update(_modules_under(root))
    for source in node_access.visited_sources():
        if status := node_access.first_status(source):
            looks[source.abspath] = (signature_of(status), None)
        else:
            also_read.add(source.abspath)
        # A Glob may have found the file, and would find a new one beside it.
        also_read.add(os.path.dirname(source.abspath))

    build_folder = ""
    if session := current_session():
        build_folder = os.path.join(root, session.workspace.layout.root)
        for tracker in session.trackers:
            for path in tracker.known_paths():
                looks.setdefault(_absolute(path, root), tracker.first_look(path))

    outputs = {node.abspath for node in node_access.all_paths(node_access.file_system()) if _is_built_file(node)}

    def is_input(path: str) -> bool:
        is_in_build_folder = build_folder and f"{path}/".startswith(f"{build_folder}/")
        return not is_in_build_folder and path not in outputs

    return LookedAt(
        looks={path: look for path, look in looks.items() if is_input(path)},
        also_read=list(filter(is_input, also_read - looks.keys())),
        build_folder=build_folder,
    )


def _absolute(path: str, root: str) -> str:
    """A '..' stays as it is, because the part before it may be a link."""
    if path == ".":
        return root
    return os.path.join(root, path)


def _is_built_file(node: node_access.Node) -> bool:
    return bool(node.has_builder()) and not node.isdir()


def _modules_under(root: str) -> list[str]:
    """Return the project's own Python files that the scripts have imported."""
    files = []
    for module in list(sys.modules.values()):
        file = os.path.abspath(getattr(module, "__file__", None) or "/")
        if file.startswith(f"{root}/") and "/site-packages/" not in file:
            files.append(file)
    return files
